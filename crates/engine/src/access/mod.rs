//! Who is calling, what they may do, and how often. No check here waits for the network.

mod keys;
mod limits;
mod tokens;

use std::sync::{Arc, LazyLock};

use askonce_core::{
    access::{Grant, Permission, Role},
    ids::KeyId,
    names::{Actor, KbName},
    time::Moment,
};

use self::tokens::Visitor;
pub(crate) use self::{keys::Keys, limits::Limits};
pub use self::{
    keys::{KeySummary, MadeKey, NewKey},
    tokens::{TokenRequest, VisitorToken},
};
use crate::{Error, Result};

/// The id of the admin key, which has no row, and of the gateway's own work.
const UNLISTED: KeyId = KeyId(0);

#[derive(Debug)]
struct Key {
    id: KeyId,
    name: Actor,
    hash: blake3::Hash,
    grant: Grant,
    made: Moment,
}

/// A key, or a visitor with a token that a key has minted.
#[derive(Clone, Debug)]
pub struct Caller {
    key: Arc<Key>,
    pub(crate) visitor: Option<Arc<Visitor>>,
}

impl Key {
    fn unlisted(name: Actor, hash: blake3::Hash) -> Arc<Self> {
        Arc::new(Self { id: UNLISTED, name, hash, grant: Grant::everything(), made: Moment::default() })
    }
}

impl Caller {
    /// The gateway itself, for what it does unasked.
    pub fn gateway() -> Self {
        static KEY: LazyLock<Arc<Key>> = LazyLock::new(|| Key::unlisted(Actor::gateway(), [0; 32].into()));
        Self { key: Arc::clone(&KEY), visitor: None }
    }

    pub fn actor(&self) -> &Actor {
        &self.key.name
    }

    pub fn grant(&self) -> &Grant {
        &self.key.grant
    }

    /// The knowledge base that a visitor is fixed to.
    pub fn fixed_kb(&self) -> Option<&KbName> {
        self.visitor.as_ref().map(|visitor| &visitor.kb)
    }

    /// Whether its "wrong" is final.
    pub(crate) fn is_operator(&self) -> bool {
        self.visitor.is_none() && matches!(self.key.grant.role, Role::Admin | Role::Editor)
    }

    /// False also once the key has been changed, as it is then made anew.
    pub(crate) fn has_same_key(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.key, &other.key)
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.key.grant.allows(permission) && (self.visitor.is_none() || permission == Permission::Ask)
    }

    pub fn covers(&self, kb: &KbName) -> bool {
        self.key.grant.covers(kb) && self.fixed_kb().is_none_or(|own| own == kb)
    }

    pub fn require(&self, permission: Permission) -> Result<()> {
        if self.may(permission) {
            return Ok(());
        }
        let who = if self.visitor.is_some() { "a visitor's token" } else { "this key" };
        Err(Error::Forbidden(format!("{who} lacks the permission {}", serde_json::json!(permission))))
    }

    /// Refuses alike whether the knowledge base exists or not.
    pub fn require_kb(&self, kb: &KbName) -> Result<()> {
        if self.covers(kb) {
            Ok(())
        } else {
            Err(Error::Forbidden(format!("this key is not for the knowledge base `{kb}`")))
        }
    }
}
