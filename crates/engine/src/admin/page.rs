//! A part of a long list.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Error, Result};

const LONGEST_PAGE: u32 = 1_000;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Page {
    pub limit: u32,
    pub offset: u32,
}

impl Page {
    pub(crate) fn checked_limit(self) -> Result<u32> {
        let too_long = || Error::invalid("limit", format!("`limit` may be at most {LONGEST_PAGE}"));
        (self.limit <= LONGEST_PAGE).then_some(self.limit).ok_or_else(too_long)
    }
}

impl Default for Page {
    fn default() -> Self {
        Self { limit: 100, offset: 0 }
    }
}
