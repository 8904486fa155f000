//! Who is calling, what they may do, and how often. It alone makes a [`Caller`], and knows no routes or pages.
//!
//! Only hashes of keys are stored, and every instance holds them all, so no check here waits for the network.

mod caller;
mod limits;
#[cfg(test)]
mod tests;
pub(crate) mod tokens;

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use askonce_core::{ids::KeyId, names::Actor};
use askonce_store::StoreError;
use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use secrecy::{ExposeSecret, SecretString};

pub use self::caller::Caller;
use self::caller::{UNLISTED, unlisted_key};
pub(crate) use self::limits::Limits;
use crate::{
    clock::Clock,
    error::Result,
    secrets::SecretKey,
    snapshots::{Key, Snapshots},
    storage::Storage,
};

pub struct Access {
    pub(crate) limits: Arc<Limits>,
    storage: Arc<Storage>,
    snapshots: Arc<Snapshots>,
    token_secret: SecretKey,
    clock: Clock,
    admin: ArcSwapOption<Key>,
}

pub(crate) fn new_key() -> String {
    format!("ak-{}", URL_SAFE_NO_PAD.encode(rand::random::<[u8; 24]>()))
}

impl Access {
    pub(crate) fn new(
        limits: Arc<Limits>,
        storage: Arc<Storage>,
        snapshots: Arc<Snapshots>,
        token_secret: SecretKey,
        clock: Clock,
    ) -> Self {
        Self { limits, storage, snapshots, token_secret, clock, admin: ArcSwapOption::empty() }
    }

    /// Takes the configured key, or else the one made at the first start, of which only a hash is kept.
    /// Returns a key that was made just now: this is the only time that it can be shown.
    pub async fn claim_admin_key(&self, configured: Option<&SecretString>) -> Result<Option<SecretString>> {
        let (hash, made) = match configured {
            Some(key) => (blake3::hash(key.expose_secret().as_bytes()), None),
            None => {
                let key = new_key();
                let fresh = blake3::hash(key.as_bytes());
                let stored = self.storage.db.secret("admin_key_hash", fresh.as_bytes()).await?;
                let stored = blake3::Hash::from_slice(&stored)
                    .map_err(|cause| StoreError::Unreadable(cause.to_string()))?;
                (stored, (stored == fresh).then(|| key.into()))
            }
        };
        self.admin.store(Some(unlisted_key(Actor::admin(), hash)));
        Ok(made)
    }

    /// `bearer` is a key or a visitor's token.
    pub fn authenticate(&self, bearer: &str) -> Option<Caller> {
        // `Hash` compares in constant time.
        let hash = blake3::hash(bearer.as_bytes());
        let admin = self.admin.load().as_ref().filter(|admin| admin.hash == hash).cloned();
        match admin.or_else(|| self.snapshots.controls().keys_by_hash.get(&hash).cloned()) {
            Some(key) => (self.clock.now() < key.grant.end()).then_some(Caller { key, visitor: None }),
            None => self.visitor(bearer),
        }
    }

    /// The gateway itself, for what the program does at its own start.
    pub fn gateway(&self) -> Caller {
        Caller::gateway()
    }

    pub fn count_request(&self, caller: &Caller) -> Result<()> {
        self.limits.count_request(caller)
    }

    fn key_by_id(&self, id: KeyId) -> Option<Arc<Key>> {
        if id == UNLISTED {
            self.admin.load_full()
        } else {
            self.snapshots.controls().keys_by_id.get(&id).cloned()
        }
    }
}
