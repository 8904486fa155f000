//! Visitors' tokens and the console's sessions. They are signed, so only a revoked one needs a row.

use std::{sync::Arc, time::Duration};

use askonce_core::{
    access::Permission,
    ids::{KeyId, TokenId},
    names::{CustomerId, KbName},
    time::{Moment, Span},
};
use askonce_providers::JsonObject;
use askonce_store::random_id;
use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Access,
    caller::{Caller, Visitor},
};
use crate::{
    error::{Error, Result},
    ledger::Time,
    snapshots::Key,
    storage::Storage,
};

const PREFIX: &str = "vt-";
const USUAL_LIFE: Duration = Duration::from_secs(3600);
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 3600);
const SESSION_LIFE: Duration = Duration::from_secs(12 * 3600);
const LARGEST_CONTEXT: usize = 2_000;
/// By one key within a day. Every instance holds the deny-list, and no key may use up another's room in it.
const MOST_REVOKED: u32 = 5_000;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TokenRequest {
    pub kb: Option<KbName>,
    pub customer_id: Option<CustomerId>,
    /// Facts that go with each of the visitor's questions, and that the visitor cannot change.
    pub context: JsonObject,
    /// An hour if absent, and a day at most.
    pub ttl: Option<Span>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct VisitorToken {
    pub token: String,
    /// What revokes it.
    pub id: TokenId,
    pub expires_at: Time,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    key: KeyId,
    expires: Moment,
    holder: Holder,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Holder {
    Visitor(Visitor),
    Session(TokenId),
}

impl Access {
    pub fn mint_token(&self, caller: &Caller, request: TokenRequest) -> Result<VisitorToken> {
        let TokenRequest { kb, customer_id: customer, context, ttl } = request;
        let (kb, life) = (kb.unwrap_or_default(), ttl.map_or(USUAL_LIFE, |ttl| ttl.0));
        caller.require(Permission::Serve)?;
        caller.require_kb(&kb)?;
        if life.is_zero() || life > LONGEST_LIFE {
            return Err(Error::invalid("ttl", "`ttl` must be longer than zero and at most 24h"));
        }
        if serde_json::json!(context).to_string().len() > LARGEST_CONTEXT {
            return Err(Error::invalid(
                "context",
                format!("a token's `context` may have at most {LARGEST_CONTEXT} bytes"),
            ));
        }
        let (id, expires) = (TokenId(random_id()), (self.clock.now() + life).min(caller.grant().end()));
        let holder =
            Holder::Visitor(Visitor { token: id, kb_id: self.snapshots.get(&kb)?.id, kb, customer, context });
        Ok(VisitorToken { token: self.seal(&caller.key, expires, holder), id, expires_at: expires.into() })
    }

    /// Whoever knows a token's id has seen the token. No token outlives its row in the deny-list.
    pub async fn revoke_token(&self, caller: &Caller, id: TokenId) -> Result<()> {
        let (by, expires) = (caller.key.id, self.clock.now() + LONGEST_LIFE);
        let revoke = |storage: Arc<Storage>| async move {
            storage.db.revoke_token(id, expires, by, MOST_REVOKED).await
        };
        if self.snapshots.change_controls(revoke).await? {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "this key has revoked {MOST_REVOKED} tokens within a day; revoke the key that minted them instead"
        )))
    }

    /// For a cookie. It opens only the console, and only while `caller`'s key stands.
    pub fn open_session(&self, caller: &Caller) -> String {
        self.seal(&caller.key, self.clock.now() + SESSION_LIFE, Holder::Session(TokenId(random_id())))
    }

    pub fn session(&self, cookie: &str) -> Option<(Caller, TokenId)> {
        match self.unseal(cookie)? {
            (key, Holder::Session(id)) if !self.is_revoked(id) => Some((Caller { key, visitor: None }, id)),
            _ => None,
        }
    }

    /// What a session's forms must send back, and another site cannot know.
    pub fn form_secret(&self, session: TokenId) -> blake3::Hash {
        blake3::keyed_hash(&self.token_secret, format!("form {session}").as_bytes())
    }

    pub(super) fn visitor(&self, token: &str) -> Option<Caller> {
        let (key, Holder::Visitor(visitor)) = self.unseal(token)? else { return None };
        let stands =
            !self.is_revoked(visitor.token) && self.snapshots.get(&visitor.kb).ok()?.id == visitor.kb_id;
        stands.then(|| Caller { key, visitor: Some(Arc::new(visitor)) })
    }

    fn is_revoked(&self, token: TokenId) -> bool {
        self.snapshots.controls().revoked.contains(&token)
    }

    fn seal(&self, key: &Key, expires: Moment, holder: Holder) -> String {
        let claims = serde_json::json!(Claims { key: key.id, expires, holder }).to_string();
        let signature = self.signature(key, claims.as_bytes());
        [PREFIX, &URL_SAFE_NO_PAD.encode([signature.as_bytes(), claims.as_bytes()].concat())].concat()
    }

    fn unseal(&self, token: &str) -> Option<(Arc<Key>, Holder)> {
        let bytes = URL_SAFE_NO_PAD.decode(token.strip_prefix(PREFIX)?).ok()?;
        let (signature, signed) = bytes.split_first_chunk::<32>()?;
        let claims: Claims = serde_json::from_slice(signed).ok()?;
        let key = self.key_by_id(claims.key)?;
        let is_live = self.clock.now() < claims.expires.min(key.grant.end());
        (self.signature(&key, signed) == *signature && is_live).then_some((key, claims.holder))
    }

    /// Covers the key's hash, so that a new admin key ends what the old one made.
    fn signature(&self, key: &Key, claims: &[u8]) -> blake3::Hash {
        blake3::Hasher::new_keyed(&self.token_secret).update(key.hash.as_bytes()).update(claims).finalize()
    }
}
