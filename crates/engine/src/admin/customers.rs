//! Customers' profiles, which a front end's server keeps.

use askonce_core::names::CustomerId;
use askonce_providers::JsonObject;

use super::handle::{KbHandle, may};
use crate::error::Result;

impl KbHandle<may::Serve> {
    pub async fn customer(&self, id: &CustomerId) -> Result<JsonObject> {
        self.admin.customers.profile(&*self.kb()?, id).await
    }

    pub async fn put_customer(&self, id: &CustomerId, profile: &JsonObject) -> Result<()> {
        self.admin.customers.save(self.caller.actor(), &*self.kb()?, id, profile).await
    }

    pub async fn delete_customer(&self, id: &CustomerId) -> Result<()> {
        self.admin.customers.delete(self.caller.actor(), &*self.kb()?, id).await
    }
}
