//! `/v1/ask`: works out who is asking what, in which conversation.

use std::sync::Arc;

use askonce_core::{access::Permission, names::CustomerId, settings::Settings};
use askonce_providers::JsonObject;

use super::Endpoints;
use crate::{
    access::Caller,
    error::{Error, Result},
    pipeline::{Delivery, StaleFallback},
    query::{Asker, CUSTOMER_ID},
    request::AskRequest,
    response::{Body, Response},
    snapshots::Snapshot,
};

impl Endpoints {
    pub async fn ask(self: &Arc<Self>, request: AskRequest) -> Result<Response> {
        let kb = self.open_kb(&request.metadata)?;
        let count = self.counter(&kb, &request.metadata);
        let Some(deadline) = request.metadata.deadline else {
            return self.ask_in_full(kb, request, None).await.inspect(count);
        };
        let plain = self.queries.ask(
            Arc::clone(&kb),
            request.metadata.clone(),
            request.question.clone(),
            Asker::default(),
        );
        let this = Arc::clone(self);
        let work = |stale| async move { this.ask_in_full(kb, request, Some(stale)).await };
        Box::pin(self.pipeline.by_deadline(deadline, &plain, work)).await.inspect(count)
    }

    async fn ask_in_full(
        &self,
        kb: Arc<Snapshot>,
        request: AskRequest,
        stale: Option<StaleFallback>,
    ) -> Result<Response> {
        let AskRequest { metadata, question, context, customer, conversation, stream } = request;
        let customer = customer_of(&metadata.caller, customer)?;
        let context = varied_context(&kb.settings, &metadata.caller, context);
        let asker = self.customers.asker(&kb, customer.as_ref(), context).await;
        let delivery = Delivery { stream, stale, repeats: metadata.repeats && conversation.is_none() };
        let query = self.queries.ask(kb, metadata, question, asker);
        let Some(conversation) = conversation else { return self.pipeline.answer(query, &delivery).await };

        // Boxed, like all below that waits, so that a memory hit carries none of its state.
        let conversations = Arc::clone(&self.customers.conversations);
        let (query, turn) =
            Box::pin(conversations.open_turn(query, customer.as_ref(), &conversation)).await?;
        let mut response = self.pipeline.answer(query.up_to_date(&self.snapshots)?, &delivery).await?;
        let close = |answer: Arc<_>| Box::pin(async move { conversations.close_turn(turn, &answer).await });
        match &mut response.body {
            Body::Whole(answer) => close(Arc::clone(answer)).await,
            Body::Live(events) => events.on_done = Some(Box::new(|answer| close(answer))),
            Body::Completion(_) => {}
        }
        Ok(response)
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
        context.remove(CUSTOMER_ID);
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
