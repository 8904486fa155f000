//! The cost report, of the knowledge bases that the caller may see.

use super::handle::{GatewayHandle, may};
use crate::{
    error::Result,
    ledger::{UsageQuery, UsageReport},
};

impl GatewayHandle<may::ReadReports> {
    pub async fn usage(&self, query: &UsageQuery) -> Result<UsageReport> {
        query.kb.iter().try_for_each(|kb| self.caller.require_kb(kb))?;
        Ok(self.admin.ledger.report(query, |kb| self.caller.covers(kb)).await?)
    }
}
