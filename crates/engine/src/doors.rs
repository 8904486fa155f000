//! The two front doors. Each turns its request into a query for the one pipeline.

use std::sync::Arc;

use askonce_core::{
    chat::{Admission, ChatBody},
    digest::Digest,
    ids::IntentId,
    outcome::{Outcome, Purpose, Reason, Tier},
    question::{Question, QuestionKey},
    scope::{ExactKey, Scope, Sharing},
};
use askonce_providers::{JsonObject, Model};

use crate::{
    AskRequest, ChatRequest, Engine, Envelope, Error, RequestId, Response, Result, Timings,
    ledger::Payer,
    origin::{Origin, Outlet},
    pipeline::Query,
};

/// A chat request after admission.
pub(crate) enum Admitted {
    Query(Query),
    Bypass { reason: Reason, model: Arc<Model>, body: ChatBody },
}

impl Engine {
    pub async fn ask(&self, request: AskRequest) -> Result<Response> {
        let AskRequest { envelope, question, context, stream } = request;
        self.answer(Query { stream, ..self.admit_question(envelope, question, context)? }).await
    }

    pub async fn chat(&self, request: ChatRequest) -> Result<Response> {
        match self.admit_chat(&request.envelope, request.body)? {
            Admitted::Query(query) => self.answer(query).await,
            Admitted::Bypass { reason, model, body } => {
                self.bypass(request.envelope, reason, model, body).await
            }
        }
    }

    pub(crate) fn admit_question(
        &self,
        envelope: Envelope,
        question: Question,
        context: JsonObject,
    ) -> Result<Query> {
        let Envelope { kb, actor, control } = envelope;
        let sharing = Sharing { scope: Scope::of_ask(&context), takes_curated: true, exact_only: None };
        let origin = Origin::Ask { context };
        Ok(Query { kb: self.fleet.kb(&kb)?, actor, control, question, sharing, origin, stream: false })
    }

    pub(crate) fn admit_chat(&self, envelope: &Envelope, body: ChatBody) -> Result<Admitted> {
        let kb = self.fleet.kb(&envelope.kb)?;
        let name = body.model().ok_or_else(|| Error::invalid("model", "`model` is missing"))?;
        let model = self.catalog.get(name);
        let unknown = || Error::UnknownModel(name.to_owned());
        // A gateway with no model at all still serves its FAQs, under any name.
        if model.is_none() && self.catalog.default_model().is_some() {
            return Err(unknown());
        }
        Ok(match body.admit(model.map_or("", |model| model.fingerprint()))? {
            Admission::Shared(question, sharing) => {
                let (actor, control, stream) = (envelope.actor.clone(), envelope.control, body.streams());
                Admitted::Query(Query {
                    kb,
                    actor,
                    control,
                    question,
                    sharing,
                    origin: Origin::Chat(body),
                    stream,
                })
            }
            Admission::Bypass(reason) => {
                Admitted::Bypass { reason, model: Arc::clone(model.ok_or_else(unknown)?), body }
            }
        })
    }

    async fn bypass(
        &self,
        envelope: Envelope,
        reason: Reason,
        model: Arc<Model>,
        body: ChatBody,
    ) -> Result<Response> {
        if envelope.control.only_if_cached {
            return Err(Error::NotCached);
        }
        let kb = self.fleet.kb(&envelope.kb)?;
        let nothing = ExactKey { kb: kb.id, scope: Scope::CURATED, question: QuestionKey(Digest::default()) };
        let id = RequestId::sign(&self.keys.signing, nothing, IntentId(0));
        let payer = Payer { kb: envelope.kb, actor: envelope.actor, request: Some(id) };
        let (mut outlet, delivery) = Outlet::new(body.streams());
        let engine = self.clone();
        self.fills.spawn(async move {
            let produced = engine.forward(&model, &body, &payer, Purpose::Answer, &mut outlet).await;
            outlet.finish(produced);
        });
        let outcome = Outcome::new(Tier::Origin, reason);
        delivery.respond(id, outcome, kb.stamp().version, Timings::default()).await
    }
}
