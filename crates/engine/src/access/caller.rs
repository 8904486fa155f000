//! Whoever makes a request, and what they may do.

use std::sync::{Arc, LazyLock};

use askonce_core::{
    access::{Grant, Permission, Role},
    digest::Digest,
    ids::{KbId, KeyId, TokenId},
    names::{Actor, ChannelName, CustomerId, KbName},
    time::Moment,
};
use askonce_providers::JsonObject;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    ledger::Payer,
    snapshots::Key,
};

/// The id of the admin key, which has no row, and of the gateway's own work.
pub(super) const UNLISTED: KeyId = KeyId(0);

/// A key, or a visitor with a token that a key has minted.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(super) key: Arc<Key>,
    pub(crate) visitor: Option<Arc<Visitor>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Visitor {
    pub token: TokenId,
    pub kb: KbName,
    pub(super) kb_id: KbId,
    pub customer: Option<CustomerId>,
    pub context: JsonObject,
}

pub(super) fn unlisted_key(name: Actor, hash: blake3::Hash) -> Arc<Key> {
    Arc::new(Key { id: UNLISTED, name, hash, grant: Grant::everything(), made: Moment::default() })
}

impl Caller {
    /// The gateway itself, for what it does unasked.
    pub(crate) fn gateway() -> Self {
        static KEY: LazyLock<Arc<Key>> = LazyLock::new(|| unlisted_key(Actor::gateway(), [0; 32].into()));
        Self { key: Arc::clone(&KEY), visitor: None }
    }

    /// A help desk that the config names. It has what a server's key for one knowledge base has.
    pub(crate) fn channel(name: &ChannelName, kb: KbName) -> Self {
        let grant = Grant { role: Role::Server, kbs: Some(vec![kb]), ..Grant::everything() };
        let (name, made) = (Actor::of_channel(name), Moment::default());
        let id = KeyId(Digest::of(name.as_str()).short());
        Self { key: Arc::new(Key { id, name, hash: [0; 32].into(), grant, made }), visitor: None }
    }

    pub fn actor(&self) -> &Actor {
        &self.key.name
    }

    pub fn grant(&self) -> &Grant {
        &self.key.grant
    }

    /// For the calls that it causes in a knowledge base.
    pub(crate) fn payer(&self, kb: &KbName) -> Payer {
        let Key { name, grant, .. } = &*self.key;
        Payer { kb: kb.clone(), actor: name.clone(), budget: grant.budget, request: None, trace: None }
    }

    /// The knowledge base that a visitor is fixed to.
    pub fn fixed_kb(&self) -> Option<&KbName> {
        self.visitor.as_ref().map(|visitor| &visitor.kb)
    }

    /// Whom it speaks for: a visitor's own customer, or the one that a server has `named`.
    pub(crate) fn customer(&self, named: Option<CustomerId>) -> Result<Option<CustomerId>> {
        match &self.visitor {
            Some(visitor) if named.is_some() && named != visitor.customer => {
                Err(Error::Forbidden("a visitor's token is not for this `customer_id`".into()))
            }
            Some(visitor) => Ok(visitor.customer.clone()),
            // The answer may be made from that customer's own data.
            None if named.is_some() => self.require(Permission::Serve).map(|()| named),
            None => Ok(None),
        }
    }

    /// Whether its "wrong" is final.
    pub(crate) fn is_operator(&self) -> bool {
        self.visitor.is_none() && matches!(self.key.grant.role, Role::Admin | Role::Editor)
    }

    /// Differs between any two keys or tokens, and is no secret.
    pub fn identity(&self) -> [u8; 16] {
        let token = self.visitor.as_ref().map_or(0, |visitor| visitor.token.0);
        (i128::from(self.key.id.0) << 64 | i128::from(token.cast_unsigned())).to_le_bytes()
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
