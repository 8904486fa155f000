//! What runs on a miss: the forwarded chat request, our retrieval and a model, or the tenant's own service.

mod fallback;
mod forward;
mod grounded;
mod markers;
mod outlet;
mod prompt;
mod retrieval;
mod service;

use std::{sync::Arc, time::Duration};

use askonce_core::{
    answer::Answer,
    chat::ChatBody,
    digest::{Digest, Digester},
    ids::IntentId,
    money::Money,
    outcome::{Purpose, Reason},
};
use askonce_providers::{JsonObject, Model};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

pub(crate) use self::{outlet::Outlet, prompt::two_messages};
use crate::{Engine, Error, Result, ledger::Payer, pipeline::Query, resident::ResidentKb};

#[derive(Clone)]
pub(crate) enum Origin {
    Ask { context: JsonObject },
    Chat(ChatBody),
}

/// How a scope's origin is asked with no request at hand. Stored as JSON.
#[derive(Serialize, Deserialize)]
#[serde(tag = "door", rename_all = "snake_case")]
pub(crate) enum Recipe {
    Ask {
        context: JsonObject,
    },
    Chat {
        body: JsonObject,
    },
    /// Its bodies are never stored, so only a live request can ask it.
    Live,
}

/// What an origin gave.
#[derive(Clone)]
pub(crate) struct Produced {
    pub answer: Arc<Answer>,
    /// How long it may be kept, if at all.
    pub lifetime: Option<Duration>,
    pub grounds: Digest,
    /// The FAQ that the model named.
    pub faq: Option<IntentId>,
    pub cost: Money,
    /// The provider's own JSON, for a chat client that does not stream.
    pub completion: Option<Bytes>,
    /// Why it is a fallback, if it is.
    pub fallback: Option<Reason>,
}

impl Produced {
    fn new(answer: Arc<Answer>, lifetime: Option<Duration>, grounds: Digest) -> Self {
        Self { cost: answer.cost, answer, lifetime, grounds, faq: None, completion: None, fallback: None }
    }
}

impl Origin {
    pub fn asking(&self, question: &str) -> Option<Self> {
        match self {
            Self::Ask { .. } => Some(self.clone()),
            Self::Chat(body) => body.is_replayable().then(|| Self::Chat(body.asking(question))),
        }
    }

    pub fn is_replayable(&self) -> bool {
        !matches!(self, Self::Chat(body) if !body.is_replayable())
    }

    pub fn recipe(&self) -> Recipe {
        match self.asking("") {
            Some(Self::Ask { context }) => Recipe::Ask { context },
            Some(Self::Chat(body)) => Recipe::Chat { body: body.fields().clone() },
            None => Recipe::Live,
        }
    }

    /// Whether it is shown the nearest FAQs, and so can name one itself.
    pub fn reads_faqs(&self, kb: &ResidentKb) -> bool {
        matches!(self, Self::Ask { .. }) && kb.settings.origin_url.is_none()
    }
}

impl Engine {
    /// Pieces of a streamed answer go to `outlet` as they come. Its end is the caller's to send.
    pub(crate) async fn consult(
        &self,
        query: &Query,
        payer: &Payer,
        purpose: Purpose,
        outlet: &mut Outlet,
    ) -> Result<Produced> {
        match (&query.origin, &query.kb.settings.origin_url) {
            (Origin::Chat(body), _) => {
                let name = body.model().unwrap_or_default();
                let model = self.catalog.get(name).ok_or_else(|| Error::UnknownModel(name.to_owned()))?;
                self.forward(model, body, payer, purpose, outlet).await
            }
            (Origin::Ask { context }, Some(url)) => {
                Ok(self.ask_service(query, url, context, payer, purpose).await)
            }
            (Origin::Ask { context }, None) => {
                self.answer_from_knowledge(query, context, payer, purpose, outlet).await
            }
        }
    }

    /// The `grounds` that [`Self::consult`] would give now, found without asking the origin.
    pub(crate) async fn grounds(&self, query: &Query) -> Result<Digest> {
        Ok(match (&query.origin, &query.kb.settings.origin_url) {
            (Origin::Chat(_), _) => Digest::default(),
            (Origin::Ask { .. }, Some(url)) => Digest::of(url),
            (Origin::Ask { .. }, None) => self.grounds_in(&query.kb, &self.retrieve(query).await?),
        })
    }

    fn grounds_in(&self, kb: &ResidentKb, retrieved: &retrieval::Retrieved) -> Digest {
        let mut grounds = Digester::new("grounds");
        grounds
            .part(prompt::instructions(&kb.settings))
            .part(self.model_of(kb).map_or("", |model| model.fingerprint()));
        retrieved.digest_into(&mut grounds);
        grounds.finish()
    }

    /// The model that answers `/v1/ask` for this knowledge base.
    pub(crate) fn model_of(&self, kb: &ResidentKb) -> Option<&Arc<Model>> {
        kb.settings.model.as_deref().and_then(|name| self.catalog.get(name)).or(self.catalog.default_model())
    }

    pub(crate) fn has_origin(&self, kb: &ResidentKb) -> bool {
        kb.settings.origin_url.is_some() || self.model_of(kb).is_some()
    }
}
