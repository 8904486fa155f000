//! The keys that every instance derives alike from one stored secret.

use askonce_store::{Database, StoreError};

pub(crate) type SecretKey = [u8; 32];

pub(crate) struct Secrets {
    pub request_ids: SecretKey,
    pub tokens: SecretKey,
    /// Hashes customers' ids, which are never stored as they are.
    pub customers: SecretKey,
}

impl Secrets {
    pub async fn load(db: &Database) -> Result<Self, StoreError> {
        let secret = db.secret("signing", &rand::random::<[u8; 32]>()).await?;
        Ok(Self {
            request_ids: blake3::derive_key("askonce request ids", &secret),
            tokens: blake3::derive_key("askonce tokens", &secret),
            customers: blake3::derive_key("askonce customers", &secret),
        })
    }
}
