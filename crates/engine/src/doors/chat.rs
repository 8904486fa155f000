//! `/v1/chat/completions`: decides whether a request may share answers, and with which others.

use std::sync::Arc;

use askonce_core::{
    cache_control::CacheControl,
    chat::{Admission, ChatBody},
    names::CustomerId,
    outcome::Reason,
    question::Question,
    scope::{Scope, Sharing},
};
use askonce_providers::JsonObject;

use crate::{
    ChatRequest, Engine, Envelope, Error, Response, Result,
    origin::Origin,
    pipeline::{Query, Spare},
    resident::ResidentKb,
};

/// A chat request after admission.
pub(crate) enum Admitted {
    Shared(Query),
    /// Its query has no real question or scope, and is only for going to the origin.
    Bypass(Reason, Query),
}

impl Engine {
    pub async fn chat(&self, ChatRequest { envelope, body }: ChatRequest) -> Result<Response> {
        let (kb, received) = (self.open_kb(&envelope)?, envelope.received);
        let caller = envelope.caller.clone();
        let answered = match envelope.deadline {
            None => self.chat_in_full(Arc::clone(&kb), envelope, body, None).await,
            Some(deadline) => {
                let (Admitted::Shared(plain) | Admitted::Bypass(_, plain)) =
                    self.admit_chat(&kb, envelope.clone(), body.clone())?;
                let kb = Arc::clone(&kb);
                let work = |engine: Self, spare| async move {
                    engine.chat_in_full(kb, envelope, body, Some(spare)).await
                };
                Box::pin(self.by_deadline(deadline, plain, work)).await
            }
        };
        self.counted(&kb, &caller, received, answered)
    }

    async fn chat_in_full(
        &self,
        kb: Arc<ResidentKb>,
        envelope: Envelope,
        mut body: ChatBody,
        spare: Option<Spare>,
    ) -> Result<Response> {
        let is_personal = kb.settings.per_customer || !kb.settings.vary_by_profile.is_empty();
        let customer = body.user().filter(|_| is_personal).map(str::parse::<CustomerId>).transpose();
        let customer = customer.map_err(|fault| Error::invalid("user", fault))?;
        let (mut attributes, mut withheld) = (JsonObject::new(), None);
        if let Some(customer) = customer.as_ref().filter(|_| !kb.settings.vary_by_profile.is_empty()) {
            match Box::pin(self.varied_profile(&kb, customer)).await {
                Ok(profile) => attributes = profile,
                Err(_) => withheld = Some(Reason::StoreUnavailable),
            }
        }
        if !attributes.is_empty() {
            attributes.sort_keys();
            body.add_profile(&attributes);
        }
        let personalised = |query: Query| {
            let mut query = Query { attributes: attributes.clone(), withheld, spare: spare.clone(), ..query };
            if kb.settings.per_customer {
                self.keep_apart(&mut query, customer.as_ref());
            }
            query
        };

        let query = match self.admit_chat(&kb, envelope, body)? {
            Admitted::Shared(query) => personalised(query),
            Admitted::Bypass(reason, query) => return Box::pin(self.bypass(query, reason)).await,
        };
        if let Origin::Chat(body) = &query.origin
            && query.forced_to_origin().is_none()
            && let Some(first_turn) = body.as_first_turn(&query.question)
        {
            // It only reads: an answer that is made with the history stays with that history.
            let control = CacheControl { only_if_cached: true, ..query.control };
            let envelope = Envelope { control, ..query.envelope() };
            if let Admitted::Shared(first_turn) = self.admit_chat(&kb, envelope, first_turn)?
                && let Ok(hit) =
                    Box::pin(self.answer(Query { spare: None, ..personalised(first_turn) })).await
            {
                return Ok(hit);
            }
        }
        self.answer(query).await
    }

    pub(crate) fn admit_chat(
        &self,
        kb: &Arc<ResidentKb>,
        envelope: Envelope,
        body: ChatBody,
    ) -> Result<Admitted> {
        let name = body.model().ok_or_else(|| Error::invalid("model", "`model` is missing"))?;
        let model = self.catalog.get(name);
        // A gateway with no model at all still serves its FAQs, under any name.
        if model.is_none() && self.catalog.default_model().is_some() {
            return Err(Error::UnknownModel(name.to_owned()));
        }
        let admission = body.admit(model.map_or("", |model| model.fingerprint()))?;
        let query = |question, sharing, body: ChatBody| Query {
            stream: body.streams(),
            ..Query::new(Arc::clone(kb), envelope, question, sharing, Origin::Chat(body))
        };
        Ok(match admission {
            Admission::Shared(question, sharing) => Admitted::Shared(query(question, sharing, body)),
            Admission::Bypass(reason) => {
                // It sets the language of a fallback text.
                let last_said = body.said_by_user().iter().rev().find_map(|text| Question::new(text).ok());
                let question = last_said.map_or_else(|| Question::new(reason.word()), Ok);
                let question = question.map_err(|fault| Error::invalid("messages", fault))?;
                let sharing =
                    Sharing { scope: Scope::CURATED, takes_curated: false, exact_only: Some(reason) };
                Admitted::Bypass(reason, Query { withheld: Some(reason), ..query(question, sharing, body) })
            }
        })
    }
}
