//! Customers' profiles, and what is kept for one customer alone.

use askonce_core::{
    ids::{IntentId, KbId},
    names::CustomerKey,
};
use serde_json::{Map, Value};

use crate::{
    Database, KbTransaction, Result,
    sql::{Json, sql},
};

impl Database {
    pub async fn profile(&self, kb: KbId, customer: CustomerKey) -> Result<Option<Map<String, Value>>> {
        let select = sql!("SELECT profile FROM customers WHERE kb_id = $1 AND customer = $2", kb, customer);
        Ok(self.reader().first(select).await?.map(|Json(profile)| profile))
    }

    /// Those of `intents` that are kept for no single customer, in order of their ids.
    pub async fn shared_intents(&self, intents: &[IntentId]) -> Result<Vec<IntentId>> {
        let select = sql!("SELECT id FROM intents WHERE customer IS NULL AND id IN");
        let mut shared: Vec<IntentId> =
            self.reader().all_among(select, intents.iter().map(|&id| id.into()).collect()).await?;
        shared.sort_unstable();
        Ok(shared)
    }
}

impl KbTransaction {
    /// Returns whether it differs from the stored one.
    pub async fn save_profile(
        &mut self,
        customer: CustomerKey,
        profile: &Map<String, Value>,
    ) -> Result<bool> {
        let upsert = "INSERT INTO customers (kb_id, customer, profile) VALUES ($1, $2, $3)
                      ON CONFLICT (kb_id, customer) DO UPDATE SET profile = $3 WHERE customers.profile <> $3";
        Ok(self.transaction.run(sql!(upsert, self.kb, customer, Json(profile))).await? > 0)
    }

    /// Returns the intents that were kept for them.
    pub async fn delete_customer(&mut self, customer: CustomerKey) -> Result<Vec<IntentId>> {
        for table in ["customers", "handoffs"] {
            let delete = format!("DELETE FROM {table} WHERE kb_id = $1 AND customer = $2");
            self.transaction.run(sql!(delete, self.kb, customer)).await?;
        }
        let answers = "DELETE FROM intents WHERE kb_id = $1 AND customer = $2 RETURNING id";
        self.transaction.all(sql!(answers, self.kb, customer)).await
    }
}
