//! A question, with all that is needed to answer it.

use std::{
    sync::{Arc, OnceLock},
    time::Instant,
};

use askonce_core::{
    cache_control::CacheControl,
    fence::Stamp,
    ids::IntentId,
    names::CustomerKey,
    outcome::{Purpose, Reason},
    question::Question,
    scope::{ExactKey, Sharing},
    settings::Keeping,
};
use askonce_providers::JsonObject;
use askonce_store::{Intent, now};
use serde_json::Value;

use crate::{
    Engine, Envelope,
    copies::AnswerCopy,
    ledger::Payer,
    origin::Origin,
    resident::{ResidentFaq, ResidentKb},
};

/// Where a lookup leaves an expired answer, for a client whose deadline may come before the new one.
pub(crate) type Spare = Arc<OnceLock<Intent>>;

#[derive(Clone)]
pub(crate) struct Query {
    /// As it stood before anything was looked up. Whatever this query stores carries its stamp.
    pub kb: Arc<ResidentKb>,
    /// The stamp that the question arrived under, whatever it has waited through since.
    pub arrived: Stamp,
    pub payer: Payer,
    pub received: Instant,
    pub control: CacheControl,
    pub question: Question,
    /// What answers vary by, from the context and the profile. All of it is in the scope.
    pub attributes: JsonObject,
    pub sharing: Sharing,
    pub origin: Origin,
    pub purpose: Purpose,
    pub stream: bool,
    pub may_downgrade: bool,
    /// Its door would like a [`super::Repeat`], and nothing but the answer comes of asking it.
    pub repeats: bool,
    /// Why only FAQs may answer it from the cache, and nothing of it is stored.
    pub withheld: Option<Reason>,
    /// Set if it is withheld, and yet shared with those who ask the same at once.
    pub coalesces: bool,
    /// Set if its answer is kept for this customer alone.
    pub customer: Option<CustomerKey>,
    pub spare: Option<Spare>,
}

impl Query {
    pub fn new(
        kb: Arc<ResidentKb>,
        envelope: Envelope,
        question: Question,
        sharing: Sharing,
        origin: Origin,
    ) -> Self {
        let Envelope { kb: name, caller, mut control, received, may_downgrade, repeats, trace, deadline: _ } =
            envelope;
        if caller.visitor.is_some() {
            control = CacheControl::default();
        }
        Self {
            arrived: kb.stamp(),
            kb,
            payer: Payer { kb: name, caller, request: None, trace },
            received,
            control,
            question,
            attributes: JsonObject::new(),
            sharing,
            origin,
            purpose: Purpose::Answer,
            stream: false,
            may_downgrade,
            repeats,
            withheld: None,
            coalesces: false,
            customer: None,
            spare: None,
        }
    }

    pub fn envelope(&self) -> Envelope {
        let Self { payer, control, received, may_downgrade, .. } = self;
        let (Payer { kb, caller, trace, .. }, deadline) = (payer.clone(), None);
        Envelope {
            kb,
            caller,
            control: *control,
            received: *received,
            deadline,
            may_downgrade: *may_downgrade,
            repeats: self.repeats,
            trace,
        }
    }

    pub fn key(&self) -> ExactKey {
        ExactKey { kb: self.kb.id, scope: self.sharing.scope, question: self.question.key() }
    }

    pub fn payer(&self) -> Payer {
        self.payer.clone()
    }

    pub fn literal(&self) -> Option<&Arc<ResidentFaq>> {
        self.faq_with(&self.question)
    }

    pub fn faq_with(&self, question: &Question) -> Option<&Arc<ResidentFaq>> {
        let faq = self.kb.faqs.literal(question.key())?;
        (self.sharing.takes_curated && faq.holds_for(&self.attributes)).then_some(faq)
    }

    /// False for an FAQ that is for other customers or another time.
    pub fn may_be_given(&self, intent: IntentId) -> bool {
        self.kb.faqs.get(intent).is_none_or(|faq| faq.holds_for(&self.attributes))
    }

    /// The database can be ahead of this instance, which then does not know for whom and when the FAQ holds.
    pub fn is_behind(&self, intent: &Intent) -> bool {
        intent.faq.is_some() && intent.made.stamp.revision > self.kb.stamp().revision
    }

    pub fn accepts(&self, copy: &AnswerCopy) -> bool {
        let now = now();
        copy.stands(&self.kb, self.key(), now)
            && self.control.accepts_age(copy.age(now))
            && (self.may_downgrade || !copy.degraded)
    }

    /// Why the origin is asked even if the cache has the answer.
    pub fn forced_to_origin(&self) -> Option<Reason> {
        let shadow = self.kb.settings.shadow.then_some(Reason::Shadow);
        shadow.or(self.control.no_cache.then_some(Reason::NoCache))
    }

    /// Withholds what is private or of a topic that is not stored. No copy exists of either, so a memory hit
    /// is spared this.
    pub fn screen(&mut self) {
        let detector = &self.kb.rules.detector;
        let is_private = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| detector.is_private(&value.to_string()), |it| detector.is_private(it))
        };
        let is_own_id = |name: &String| self.customer.is_some() && name == Engine::CUSTOMER_ATTRIBUTE;
        // An attribute that an operator has named, such as a product's number, is known to be nobody's own.
        let is_named = |name: &String| {
            self.kb.settings.vary_by_context.is_some() || self.kb.settings.vary_by_profile.contains(name)
        };
        let has_details = match &self.origin {
            Origin::Chat(body) => body.said_by_user().iter().any(|text| detector.is_private(text)),
            Origin::Ask => self.attributes.iter().any(|(name, value)| {
                !is_own_id(name)
                    && !is_named(name)
                    && is_private(value)
                    && detector.answer_is_private(&format!("{name}: {value}").replace(['_', '"'], " "), &[])
            }),
        };
        if has_details || detector.is_private(self.question.text()) {
            self.withheld = Some(Reason::Private);
        } else if let Some(topic) =
            self.kb.topic(&self.question).filter(|topic| topic.cache != Keeping::Store)
        {
            self.coalesces = self.withheld.is_none() && topic.cache == Keeping::Coalesce;
            self.withheld.get_or_insert(Reason::UncachedTopic);
        }
    }

    /// The same request with another question, if its origin can be asked one.
    pub fn asking(&self, question: &Question) -> Option<Self> {
        if self.customer.is_some() && question.key() == self.question.key() {
            return Some(self.clone());
        }
        Some(Self {
            origin: self.origin.asking(question.text())?,
            question: question.clone(),
            ..self.clone()
        })
    }
}
