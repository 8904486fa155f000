//! The admin key, and the secret that signs request ids.

use arc_swap::ArcSwapOption;
use askonce_core::names::Actor;
use askonce_store::{Database, StoreError};
use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use secrecy::{ExposeSecret, SecretString};

use crate::{Engine, Error, Result};

pub(crate) struct Keys {
    /// The same on every instance, so that any of them can check an id.
    pub signing: [u8; 32],
    admin_hash: ArcSwapOption<blake3::Hash>,
    admin: Actor,
}

impl Keys {
    pub async fn load(db: &Database) -> Result<Self, StoreError> {
        let secret = db.secret("signing", &rand::random::<[u8; 32]>()).await?;
        let signing = blake3::derive_key("askonce request ids", &secret);
        Ok(Self { signing, admin_hash: ArcSwapOption::empty(), admin: Actor::admin() })
    }
}

impl Engine {
    /// Takes the configured key, or else the one made at the first start, of which only a hash is kept.
    /// Returns a key that was made just now: this is the only time that it can be shown.
    pub async fn claim_admin_key(&self, configured: Option<&SecretString>) -> Result<Option<SecretString>> {
        let (hash, made) = match configured.map(|key| key.expose_secret().trim()) {
            Some("") => return Err(Error::invalid("admin_key", "`server.admin_key` is empty")),
            Some(key) => (blake3::hash(key.as_bytes()), None),
            None => {
                let key = format!("ak-{}", URL_SAFE_NO_PAD.encode(rand::random::<[u8; 24]>()));
                let fresh = blake3::hash(key.as_bytes());
                let stored = self.db.secret("admin_key_hash", fresh.as_bytes()).await?;
                let stored = blake3::Hash::from_slice(&stored)
                    .map_err(|cause| StoreError::Unreadable(cause.to_string()))?;
                (stored, (stored == fresh).then(|| key.into()))
            }
        };
        self.keys.admin_hash.store(Some(hash.into()));
        Ok(made)
    }

    pub fn authenticate(&self, bearer: &str) -> Option<Actor> {
        // `Hash` compares in constant time.
        let is_admin = self.keys.admin_hash.load().as_deref() == Some(&blake3::hash(bearer.as_bytes()));
        is_admin.then(|| self.keys.admin.clone())
    }
}
