//! Keys. Only their hashes are stored, and every instance holds them all.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use arc_swap::{ArcSwap, ArcSwapOption};
use askonce_core::{
    access::{Grant, GrantChange},
    ids::{KeyId, TokenId},
    names::{Actor, KbName},
    patch::Patch,
};
use askonce_store::{Database, StoreError, StoredKey, now, random_id};
use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use super::{Caller, Key, UNLISTED};
use crate::{Engine, Error, Result, ledger::Time};

const MOST_KEYS: usize = 10_000;

pub(crate) struct Keys {
    /// These three are the same on every instance. This one signs request ids.
    pub signing: [u8; 32],
    pub tokens: [u8; 32],
    pub customers: [u8; 32],
    admin: ArcSwapOption<Key>,
    listed: ArcSwap<Listed>,
}

#[derive(Default)]
struct Listed {
    by_hash: HashMap<blake3::Hash, Arc<Key>>,
    by_id: HashMap<KeyId, Arc<Key>>,
    revoked: HashSet<TokenId>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NewKey {
    pub name: Actor,
    #[serde(flatten)]
    pub grant: Grant,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct KeySummary {
    pub name: Actor,
    #[serde(flatten)]
    pub grant: Grant,
    pub created_at: Time,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MadeKey {
    /// Shown this once.
    pub key: String,
    #[serde(flatten)]
    pub summary: KeySummary,
}

fn new_secret() -> String {
    format!("ak-{}", URL_SAFE_NO_PAD.encode(rand::random::<[u8; 24]>()))
}

impl Keys {
    pub async fn load(db: &Database) -> Result<Self, StoreError> {
        let secret = db.secret("signing", &rand::random::<[u8; 32]>()).await?;
        Ok(Self {
            signing: blake3::derive_key("askonce request ids", &secret),
            tokens: blake3::derive_key("askonce tokens", &secret),
            customers: blake3::derive_key("askonce customers", &secret),
            admin: ArcSwapOption::empty(),
            listed: ArcSwap::default(),
        })
    }

    pub fn replace(&self, keys: Vec<StoredKey>, revoked: Vec<TokenId>) {
        let mut listed = Listed { revoked: revoked.into_iter().collect(), ..Listed::default() };
        for StoredKey { id, name, hash, grant, made } in keys {
            let Ok(hash) = blake3::Hash::from_slice(&hash) else { continue };
            let key = Arc::new(Key { id, name, hash, grant, made });
            listed.by_id.insert(id, Arc::clone(&key));
            listed.by_hash.insert(hash, key);
        }
        self.listed.store(Arc::new(listed));
    }

    pub(super) fn by_id(&self, id: KeyId) -> Option<Arc<Key>> {
        if id == UNLISTED { self.admin.load_full() } else { self.listed.load().by_id.get(&id).cloned() }
    }

    pub(super) fn is_revoked(&self, token: TokenId) -> bool {
        self.listed.load().revoked.contains(&token)
    }
}

impl Engine {
    /// Takes the configured key, or else the one made at the first start, of which only a hash is kept.
    /// Returns a key that was made just now: this is the only time that it can be shown.
    pub async fn claim_admin_key(&self, configured: Option<&SecretString>) -> Result<Option<SecretString>> {
        let (hash, made) = match configured {
            Some(key) => (blake3::hash(key.expose_secret().as_bytes()), None),
            None => {
                let key = new_secret();
                let fresh = blake3::hash(key.as_bytes());
                let stored = self.db.secret("admin_key_hash", fresh.as_bytes()).await?;
                let stored = blake3::Hash::from_slice(&stored)
                    .map_err(|cause| StoreError::Unreadable(cause.to_string()))?;
                (stored, (stored == fresh).then(|| key.into()))
            }
        };
        self.keys.admin.store(Some(Key::unlisted(Actor::admin(), hash)));
        Ok(made)
    }

    /// `bearer` is a key or a visitor's token.
    pub fn authenticate(&self, bearer: &str) -> Option<Caller> {
        // `Hash` compares in constant time.
        let hash = blake3::hash(bearer.as_bytes());
        let admin = self.keys.admin.load().as_ref().filter(|admin| admin.hash == hash).cloned();
        match admin.or_else(|| self.keys.listed.load().by_hash.get(&hash).cloned()) {
            Some(key) => (now() < key.grant.end()).then_some(Caller { key, visitor: None }),
            None => self.visitor(bearer),
        }
    }

    /// Whom to charge for embedding an operator's content.
    pub(crate) fn caller_named(&self, actor: &Actor) -> Caller {
        let (admin, listed) = (self.keys.admin.load_full(), self.keys.listed.load());
        let key = admin.iter().chain(listed.by_id.values()).find(|key| key.name == *actor);
        key.map_or_else(Caller::gateway, |key| Caller { key: Arc::clone(key), visitor: None })
    }

    pub fn keys(&self) -> Vec<KeySummary> {
        let summary = |key: &Arc<Key>| KeySummary {
            name: key.name.clone(),
            grant: key.grant.clone(),
            created_at: key.made.into(),
        };
        let mut keys: Vec<_> = self.keys.listed.load().by_id.values().map(summary).collect();
        keys.sort_by(|left, right| left.name.cmp(&right.name));
        keys
    }

    pub async fn create_key(&self, NewKey { name, grant }: NewKey) -> Result<MadeKey> {
        if [Actor::admin(), Actor::gateway()].contains(&name) {
            return Err(Error::invalid("name", format!("the name `{name}` is the gateway's own")));
        }
        if self.keys.listed.load().by_id.len() >= MOST_KEYS {
            return Err(Error::Conflict(format!("there are {MOST_KEYS} keys already")));
        }
        self.check_kbs(grant.kbs.as_deref())?;
        let (key, made) = (new_secret(), now());
        let hash = blake3::hash(key.as_bytes()).as_bytes().to_vec();
        let stored =
            StoredKey { id: KeyId(random_id()), name: name.clone(), hash, grant: grant.clone(), made };
        if !self.change_controls(|engine| async move { engine.db.add_key(&stored).await }).await? {
            return Err(Error::Conflict(format!("a key named `{name}` exists already")));
        }
        Ok(MadeKey { key, summary: KeySummary { name, grant, created_at: made.into() } })
    }

    pub fn key(&self, name: &Actor) -> Result<KeySummary> {
        self.keys().into_iter().find(|key| key.name == *name).ok_or(Error::NotFound("key"))
    }

    pub async fn change_key(&self, name: Actor, change: GrantChange) -> Result<KeySummary> {
        // A key whose knowledge bases were all deleted may stay as it is.
        if let Patch::Set(kbs) = &change.kbs
            && *kbs != self.key(&name)?.grant.kbs
        {
            self.check_kbs(kbs.as_deref())?;
        }
        let changed = name.clone();
        self.change_controls(|engine| async move { engine.db.change_grant(&changed, change).await }).await?;
        self.key(&name)
    }

    /// The tokens and sessions that it made end with it.
    pub async fn revoke_key(&self, name: Actor) -> Result<()> {
        let existed = self.change_controls(|engine| async move { engine.db.delete_key(&name).await }).await?;
        existed.then_some(()).ok_or(Error::NotFound("key"))
    }

    fn check_kbs(&self, kbs: Option<&[KbName]>) -> Result<()> {
        if kbs.is_some_and(<[_]>::is_empty) {
            return Err(Error::invalid("kbs", "`kbs` must name a knowledge base, or be null for all"));
        }
        kbs.into_iter().flatten().try_for_each(|kb| self.fleet.kb(kb).map(drop))
    }
}
