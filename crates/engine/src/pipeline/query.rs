//! A question that may be cached, with all that is needed to answer it.

use std::sync::Arc;

use askonce_core::{
    cache_control::CacheControl,
    names::Actor,
    outcome::Reason,
    question::Question,
    scope::{ExactKey, Sharing},
};
use askonce_store::now;

use crate::{
    copies::AnswerCopy,
    ledger::Payer,
    origin::Origin,
    resident::{ResidentFaq, ResidentKb},
};

#[derive(Clone)]
pub(crate) struct Query {
    /// As it stood before anything was looked up. Whatever this query stores carries its stamp.
    pub kb: Arc<ResidentKb>,
    pub actor: Actor,
    pub control: CacheControl,
    pub question: Question,
    pub sharing: Sharing,
    pub origin: Origin,
    pub stream: bool,
}

impl Query {
    pub fn key(&self) -> ExactKey {
        ExactKey { kb: self.kb.id, scope: self.sharing.scope, question: self.question.key() }
    }

    pub fn payer(&self) -> Payer {
        Payer { kb: self.kb.name.clone(), actor: self.actor.clone(), request: None }
    }

    pub fn literal(&self) -> Option<&Arc<ResidentFaq>> {
        self.kb.faqs.literal(self.question.key()).filter(|_| self.sharing.takes_curated)
    }

    pub fn accepts(&self, copy: &AnswerCopy) -> bool {
        let now = now();
        copy.stands(&self.kb, self.key(), now) && self.control.accepts_age(copy.age(now))
    }

    /// Why the origin is asked even if the cache has the answer.
    pub fn forced_to_origin(&self) -> Option<Reason> {
        let shadow = self.kb.settings.shadow.then_some(Reason::Shadow);
        shadow.or(self.control.no_cache.then_some(Reason::NoCache))
    }

    /// The same request with another question, if its origin can be asked one.
    pub fn asking(&self, question: &Question) -> Option<Self> {
        Some(Self {
            origin: self.origin.asking(question.text())?,
            question: question.clone(),
            ..self.clone()
        })
    }
}
