//! What runs on a miss: the forwarded chat request, our retrieval and a model, or the tenant's own service.

mod fallback;
mod forward;
mod grounded;
mod markers;
mod outlet;
mod prompt;
mod recipe;
mod retrieval;
mod service;

use std::{sync::Arc, time::Duration};

use askonce_core::{
    answer::Answer,
    chat::ChatBody,
    digest::{Digest, Digester},
    ids::IntentId,
    money::Money,
    outcome::Purpose,
    time::Moment,
};
use askonce_providers::Model;
use askonce_store::now;
use bytes::Bytes;

pub(crate) use self::{
    outlet::{Outlet, Shortfall},
    prompt::two_messages,
};
use crate::{Engine, Result, pipeline::Query, protection::Order, resident::ResidentKb};

#[derive(Clone)]
pub(crate) enum Origin {
    Ask,
    Chat(ChatBody),
}

/// What an origin gave.
#[derive(Clone)]
pub(crate) struct Produced {
    pub answer: Arc<Answer>,
    /// How long it may be kept, if at all.
    pub lifetime: Option<Duration>,
    pub grounds: Digest,
    pub begun: Moment,
    /// The FAQ that the model named.
    pub faq: Option<IntentId>,
    pub cost: Money,
    /// The provider's own JSON, for a chat client that does not stream.
    pub completion: Option<Bytes>,
    pub shortfall: Option<Shortfall>,
    /// Retrieval found nothing to ask a model about.
    pub is_unasked: bool,
}

impl Produced {
    pub fn unkept(answer: Arc<Answer>) -> Self {
        let (lifetime, grounds, begun) = (None, Digest::default(), now());
        Self {
            cost: answer.cost,
            answer,
            lifetime,
            grounds,
            begun,
            faq: None,
            completion: None,
            shortfall: None,
            is_unasked: false,
        }
    }

    /// It is not kept after all if it holds a customer's details. `public` are the operator's own texts.
    fn new(
        query: &Query,
        answer: Answer,
        lifetime: Option<Duration>,
        grounds: Digest,
        public: &[&str],
    ) -> Self {
        let is_private = |text: &str| query.kb.rules.detector.answer_is_private(text, public);
        let own_words = [&query.kb.settings.no_answer_text, &query.kb.settings.fallback_text];
        let is_operators = own_words.iter().any(|text| text.as_ref() == Some(&answer.text));
        let lifetime = lifetime.filter(|_| is_operators || !is_private(&answer.text));
        Self { lifetime, grounds, ..Self::unkept(Arc::new(answer)) }
    }
}

impl Origin {
    pub fn asking(&self, question: &str) -> Option<Self> {
        match self {
            Self::Ask => Some(Self::Ask),
            Self::Chat(body) => body.is_replayable().then(|| Self::Chat(body.asking(question))),
        }
    }

    pub fn is_replayable(&self) -> bool {
        !matches!(self, Self::Chat(body) if !body.is_replayable())
    }

    /// Whether it is shown the nearest FAQs, and so can name one itself.
    pub fn reads_faqs(&self, kb: &ResidentKb) -> bool {
        matches!(self, Self::Ask) && kb.settings.origin_url.is_none()
    }
}

impl Engine {
    /// Pieces of a streamed answer go to `outlet` as they come. Its end is the caller's to send.
    pub(crate) async fn consult(
        &self,
        query: &Query,
        purpose: Purpose,
        outlet: &mut Outlet,
    ) -> Result<Produced> {
        let order = Order {
            payer: &query.payer,
            purpose,
            may_downgrade: query.may_downgrade && purpose == Purpose::Answer,
        };
        let begun = now();
        let produced = match (&query.origin, &query.kb.settings.origin_url) {
            (Origin::Chat(body), _) => self.forward(query, body, order, outlet).await?,
            (Origin::Ask, Some(url)) => self.ask_service(query, url, order).await,
            (Origin::Ask, None) => self.answer_from_knowledge(query, order, outlet).await?,
        };
        Ok(Produced { begun, ..produced })
    }

    /// The `grounds` that [`Self::consult`] would give now, found without asking the origin.
    pub(crate) async fn grounds(&self, query: &Query) -> Result<Digest> {
        Ok(match (&query.origin, &query.kb.settings.origin_url) {
            (Origin::Chat(_), _) => Digest::default(),
            (Origin::Ask, Some(url)) => Digest::of(url),
            (Origin::Ask, None) => self.grounds_in(&query.kb, &self.retrieve(query).await?),
        })
    }

    fn grounds_in(&self, kb: &ResidentKb, retrieved: &retrieval::Retrieved) -> Digest {
        let mut grounds = Digester::new("grounds");
        grounds
            .part(prompt::instructions(&kb.settings))
            .part(self.model_of(kb).map_or("", |it| it.fingerprint()));
        retrieved.digest_into(&mut grounds);
        grounds.finish()
    }

    /// The model that answers `/v1/ask` for this knowledge base.
    pub(crate) fn model_of(&self, kb: &ResidentKb) -> Option<&Arc<Model>> {
        kb.settings.model.as_deref().and_then(|name| self.catalog.get(name)).or(self.catalog.default_model())
    }

    pub(crate) fn model_for(&self, query: &Query) -> Option<&Arc<Model>> {
        match &query.origin {
            Origin::Chat(body) => self.catalog.get(body.model()?),
            Origin::Ask => self.model_of(&query.kb),
        }
    }

    pub(crate) fn has_origin(&self, kb: &ResidentKb) -> bool {
        kb.settings.origin_url.is_some() || self.model_of(kb).is_some()
    }
}
