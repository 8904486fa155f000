//! Who is looking at a page, and at which knowledge base.

use askonce_core::{access::Permission, ids::TokenId, names::KbName};
use askonce_engine::{Caller, Engine, KbSummary};
use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, header, request::Parts},
};

use crate::{Problem, Result, cookies, fields::Fields, link::Link, look::Look};

pub struct Visit {
    pub engine: Engine,
    pub caller: Caller,
    /// Absent for a bearer key, which can therefore read pages but send no form.
    pub session: Option<TokenId>,
    pub kb: KbName,
    pub look: Look,
    pub query: Fields,
}

impl Visit {
    pub fn t<Text>(&self, english: Text, chinese: Text) -> Text {
        self.look.language.t(english, chinese)
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.caller.may(permission)
    }

    /// Every page and action of a knowledge base begins with this.
    pub fn require(&self, permission: Permission) -> Result<KbSummary> {
        self.caller.require(permission)?;
        self.caller.require_kb(&self.kb)?;
        Ok(self.engine.kb(&self.caller, &self.kb)?)
    }

    /// Stays with the knowledge base.
    pub fn link(&self, path: &str) -> Link {
        Link::to(path).with("kb", &self.kb)
    }

    pub fn form_secret(&self) -> Option<blake3::Hash> {
        self.session.map(|session| self.engine.form_secret(session))
    }
}

/// Servers' keys and visitors' tokens have no page here.
pub fn has_pages(caller: &Caller) -> bool {
    caller.may(Permission::ReadContent)
}

fn identify(engine: &Engine, request: &HeaderMap) -> Option<(Caller, Option<TokenId>)> {
    if let Some((caller, session)) = cookies::SESSION.read(request).and_then(|cookie| engine.session(cookie))
    {
        return Some((caller, Some(session)));
    }
    let key = request.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")?;
    Some((engine.authenticate(key)?, None))
}

fn first_kb(engine: &Engine, caller: &Caller) -> KbName {
    let usual = KbName::default();
    if caller.covers(&usual) {
        return usual;
    }
    let named = caller.grant().kbs.iter().flatten();
    named.clone().find(|kb| engine.kb(caller, kb).is_ok()).or(named.last()).cloned().unwrap_or(usual)
}

impl FromRequestParts<Engine> for Visit {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, engine: &Engine) -> Result<Self> {
        let known = identify(engine, &request.headers).filter(|(caller, _)| has_pages(caller));
        let (caller, session) = known.ok_or(Problem::SignedOut)?;
        let query = Fields::decode(request.uri.query().unwrap_or_default().as_bytes());
        let kb = query.optional("kb")?.unwrap_or_else(|| first_kb(engine, &caller));
        Ok(Self { engine: engine.clone(), caller, session, kb, look: Look::of(request), query })
    }
}
