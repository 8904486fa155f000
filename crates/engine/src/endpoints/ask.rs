//! `/v1/ask`: works out who is asking what, in which conversation.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use askonce_core::{
    access::Permission,
    answer::Answer,
    names::{ConversationId, CustomerId},
    settings::Settings,
    text::person::mentions_person,
};
use askonce_providers::JsonObject;
use futures_util::future::BoxFuture;

use super::{Endpoints, person::wants_person};
use crate::{
    access::Caller,
    customers::OpenTurn,
    error::Result,
    pipeline::{Delivery, StaleFallback},
    query::{Asker, CUSTOMER_ID, Query},
    request::AskRequest,
    response::{Body, Response},
    snapshots::Snapshot,
};

/// Between a question's work and its deadline.
struct Race {
    stale: StaleFallback,
    /// Set by whichever has a reply first, as a conversation must hold what the customer was told.
    is_told: Arc<AtomicBool>,
}

impl Endpoints {
    pub fn ask(self: &Arc<Self>, request: AskRequest) -> BoxFuture<'_, Result<Response>> {
        Box::pin(self.ask_in_time(request))
    }

    async fn ask_in_time(self: &Arc<Self>, request: AskRequest) -> Result<Response> {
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
        let (this, is_told) = (Arc::clone(self), Arc::new(AtomicBool::new(false)));
        let (conversation, customer) =
            (request.conversation.clone(), request.metadata.caller.customer(request.customer.clone())?);
        let work = |stale| {
            let race = Race { stale, is_told: Arc::clone(&is_told) };
            async move { this.ask_in_full(kb, request, Some(race)).await }
        };
        let mut response =
            Box::pin(self.pipeline.by_deadline(deadline, &plain, work)).await.inspect(count)?;
        if !is_told.swap(true, Relaxed) {
            let (query, turn) = self.open_turn(plain, customer, conversation, true).await?;
            self.close_turn(&mut response, turn, &query, false).await;
        }
        Ok(response)
    }

    async fn ask_in_full(
        &self,
        kb: Arc<Snapshot>,
        request: AskRequest,
        race: Option<Race>,
    ) -> Result<Response> {
        let AskRequest { metadata, question, context, customer, conversation, stream } = request;
        let customer = metadata.caller.customer(customer)?;
        let context = varied_context(&kb.settings, &metadata.caller, context);
        let asker = self.customers.asker(&kb, customer.as_ref(), context).await;
        let stale = race.as_ref().map(|race| Arc::clone(&race.stale));
        let delivery = Delivery { stream, stale, repeats: metadata.repeats };
        let query = self.queries.ask(kb, metadata, question, asker);
        let (is_requested, asked) = (wants_person(&query), Arc::clone(&query));
        let (query, turn) = self.open_turn(query, customer, conversation, is_requested).await?;
        let mut response = match is_requested.then(|| self.pass_to_person(&query)).flatten() {
            Some(response) => response,
            None => self.pipeline.answer(query, &delivery).await?,
        };
        if let Some(turn) = &turn {
            // Any other turn needs its conversation: to be understood, or to go to a person.
            let is_plain = |it: &Answer| turn.stands_alone && it.kind.is_answer() && !it.is_handoff();
            response.repeat.take_if(|repeat| !is_plain(&repeat.answer));
            response.repeat.iter_mut().for_each(|repeat| repeat.said = Some(Arc::clone(&turn.said)));
        }
        if race.is_none_or(|race| !race.is_told.swap(true, Relaxed)) {
            self.close_turn(&mut response, turn, &asked, is_requested).await;
        }
        Ok(response)
    }

    async fn open_turn(
        &self,
        query: Arc<Query>,
        customer: Option<CustomerId>,
        conversation: Option<ConversationId>,
        is_whole: bool,
    ) -> Result<(Arc<Query>, Option<Box<OpenTurn>>)> {
        let Some(id) = conversation else { return Ok((query, None)) };
        let conversations = &self.customers.conversations;
        let conversation = conversations.of(&query.kb, &query.metadata.caller, customer, id);
        // Boxed, like all below that waits, so that a memory hit carries none of its state.
        let (query, turn) = Box::pin(conversations.open_turn(query, conversation, is_whole)).await?;
        Ok((query.up_to_date(&self.snapshots)?, Some(Box::new(turn))))
    }

    /// Once the answer is whole. It may then get the action `handoff`.
    async fn close_turn(
        &self,
        response: &mut Response,
        turn: Option<Box<OpenTurn>>,
        asked: &Query,
        is_requested: bool,
    ) {
        if turn.is_none() && matches!(&response.body, Body::Whole(answer) if answer.kind.is_answer()) {
            return;
        }
        let (listens, said) = (asked.kb.settings.handoff_rules().on_request, asked.question.clone());
        let (id, handoffs) = (response.id, Arc::clone(&self.customers.handoffs));
        let close = move |answer: Arc<Answer>| {
            // A wish for a person in words that no rule knows gets no answer either.
            let is_meant = listens && !answer.kind.is_answer() && mentions_person(said.text());
            let answer = if is_meant { Arc::new(Answer::clone(&answer).handing_off()) } else { answer };
            Box::pin(async move {
                let Some(turn) = turn else { return answer };
                handoffs.close_turn(*turn, id, answer, is_requested || is_meant).await
            })
        };
        match &mut response.body {
            Body::Whole(answer) => *answer = close(Arc::clone(answer)).await,
            Body::Live(events) => events.on_done = Some(Box::new(|answer| close(answer))),
            Body::Completion(_) => {}
        }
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
