//! `/v1/ask`: works out who is asking what, in which conversation.

use std::sync::Arc;

use askonce_core::{
    access::Permission,
    names::CustomerId,
    outcome::Reason,
    question::Question,
    scope::{Scope, Sharing},
    settings::Settings,
};
use askonce_providers::JsonObject;

use crate::{
    AskRequest, Body, Caller, Engine, Envelope, Error, Response, Result,
    origin::Origin,
    pipeline::{Query, Spare},
    resident::ResidentKb,
};

impl Engine {
    pub async fn ask(&self, request: AskRequest) -> Result<Response> {
        let (kb, received) = (self.open_kb(&request.envelope)?, request.envelope.received);
        let caller = request.envelope.caller.clone();
        let answered = match request.envelope.deadline {
            None => self.ask_in_full(Arc::clone(&kb), request, None).await,
            Some(deadline) => {
                let plain = Query::of_ask(
                    Arc::clone(&kb),
                    request.envelope.clone(),
                    request.question.clone(),
                    JsonObject::new(),
                );
                let kb = Arc::clone(&kb);
                let work =
                    |engine: Self, spare| async move { engine.ask_in_full(kb, request, Some(spare)).await };
                Box::pin(self.by_deadline(deadline, plain, work)).await
            }
        };
        self.counted(&kb, &caller, received, answered)
    }

    async fn ask_in_full(
        &self,
        kb: Arc<ResidentKb>,
        request: AskRequest,
        spare: Option<Spare>,
    ) -> Result<Response> {
        let AskRequest { envelope, question, context, customer, conversation, stream } = request;
        let customer = customer_of(&envelope.caller, customer)?;
        let mut context = varied_context(&kb.settings, &envelope.caller, context);
        let mut withheld = None;
        if let Some(customer) = customer.as_ref().filter(|_| !kb.settings.vary_by_profile.is_empty()) {
            // Boxed, like all below that waits, so that a memory hit carries none of its state.
            match Box::pin(self.varied_profile(&kb, customer)).await {
                Ok(attributes) => context.extend(attributes),
                Err(_) => withheld = Some(Reason::StoreUnavailable),
            }
        }
        let mut query = Query { stream, spare, withheld, ..Query::of_ask(kb, envelope, question, context) };
        if query.kb.settings.per_customer {
            self.keep_apart(&mut query, customer.as_ref());
        }
        let Some(conversation) = conversation else { return self.answer(query).await };

        query.repeats = false;
        let turn = Box::pin(self.open_turn(&mut query, customer.as_ref(), &conversation)).await?;
        self.bring_up_to_date(&mut query)?;
        let mut response = self.answer(query).await?;
        match &mut response.body {
            Body::Whole(answer) => Box::pin(turn.close(answer)).await,
            Body::Live(events) => events.turn = Some(Box::new(turn)),
            Body::Completion(_) => {}
        }
        Ok(response)
    }
}

impl Query {
    /// `context` holds only what answers vary by.
    pub(crate) fn of_ask(
        kb: Arc<ResidentKb>,
        envelope: Envelope,
        question: Question,
        context: JsonObject,
    ) -> Self {
        let sharing = Sharing { scope: Scope::of_ask(&context), takes_curated: true, exact_only: None };
        Self { attributes: context, ..Self::new(kb, envelope, question, sharing, Origin::Ask) }
    }
}

fn customer_of(caller: &Caller, named: Option<CustomerId>) -> Result<Option<CustomerId>> {
    match &caller.visitor {
        Some(visitor) if named.is_some() && named != visitor.customer => {
            Err(Error::Forbidden("a visitor's token is not for this `customer_id`".into()))
        }
        Some(visitor) => Ok(visitor.customer.clone()),
        // The answer may be made from that customer's own data.
        None if named.is_some() => caller.require(Permission::Serve).map(|()| named),
        None => Ok(None),
    }
}

/// A request cannot claim an attribute of the profile, nor a visitor one that the token has.
fn varied_context(settings: &Settings, caller: &Caller, mut context: JsonObject) -> JsonObject {
    // It tells an answering service whom to answer for.
    if !caller.may(Permission::Serve) {
        context.remove(Engine::CUSTOMER_ATTRIBUTE);
    }
    if let Some(visitor) = &caller.visitor {
        if settings.vary_by_context.is_none() {
            context.clear();
        }
        context.extend(visitor.context.clone());
    }
    let is_named = |name: &String| settings.vary_by_context.as_ref().is_none_or(|named| named.contains(name));
    context.retain(|name, _| is_named(name) && !settings.vary_by_profile.contains(name));
    context
}
