//! Who may share an answer.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    digest::{Digest, Digester},
    ids::KbId,
    outcome::Reason,
    question::QuestionKey,
};

/// All that must be equal, within one knowledge base, for two requests to share an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scope(pub Digest);

impl Scope {
    /// Where FAQs live. Every request that expects plain text reads it beside its own scope.
    pub const CURATED: Self = Self(Digest([0; 16]));

    /// The scope of `/v1/ask`. All of the context reaches the origin, so all of it counts.
    pub fn of_ask(context: &Map<String, Value>) -> Self {
        Self(Digester::new("ask").fields(context.iter()).finish())
    }
}

/// One question in one scope of one knowledge base: the key of every exact tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExactKey {
    pub kb: KbId,
    pub scope: Scope,
    pub question: QuestionKey,
}

/// How far a request's answer may travel, and which answers it may be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sharing {
    pub scope: Scope,
    /// An FAQ's text would serve this request.
    pub takes_curated: bool,
    /// Why only the very same question may share the answer, if so.
    pub exact_only: Option<Reason>,
}
