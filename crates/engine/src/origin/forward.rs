//! Calls a model, puts the call in the ledger, and relays a chat request's reply as it came.

use std::{sync::Arc, time::Duration};

use askonce_core::{
    answer::{Answer, AnswerKind},
    chat::ChatBody,
    digest::Digest,
    money::Money,
    outcome::{CallOutcome, Purpose},
};
use askonce_providers::{Chunk, Failure, JsonObject, Model, Reply};
use bytes::Bytes;

use super::{Outlet, Produced};
use crate::{
    Engine, Event, Result,
    ledger::{Payer, outcome_of},
};

pub(crate) struct Called {
    pub reply: Reply,
    pub cost: Money,
    /// The provider's JSON, unless it streamed.
    pub body: Option<Bytes>,
}

impl Engine {
    pub(crate) async fn forward(
        &self,
        model: &Model,
        body: &ChatBody,
        payer: &Payer,
        purpose: Purpose,
        outlet: &mut Outlet,
    ) -> Result<Produced> {
        let fields = body.fields().clone();
        let called = if outlet.streams() {
            // Chunks with only a role wait for the first token, so that a failure before it keeps its status.
            let mut held = vec![];
            let relay = |chunk: Chunk| {
                let is_due = chunk.has_output || outlet.has_begun();
                held.push(Event::Chunk(chunk));
                if is_due {
                    held.drain(..).for_each(|event| outlet.send(event));
                }
            };
            let called = self.call_streaming(model, fields, payer, purpose, relay).await?;
            held.into_iter().for_each(|event| outlet.send(event));
            called
        } else {
            self.call(model, fields, payer, purpose).await?
        };

        let Called { reply, cost, body } = called;
        let lifetime = reply.complete_text().is_ok().then_some(Duration::MAX);
        let is_marked = |marker: &String| !marker.is_empty() && reply.content.contains(marker);
        let has_no_answer = self.cache.no_answer_markers.iter().any(is_marked);
        let kind = if has_no_answer { AnswerKind::NoAnswer } else { AnswerKind::Generated };
        let answer =
            Answer { model: Some(model.name().to_owned()), cost, ..Answer::new(kind, reply.content) };
        Ok(Produced { completion: body, ..Produced::new(Arc::new(answer), lifetime, Digest::default()) })
    }

    pub(crate) async fn call(
        &self,
        model: &Model,
        body: JsonObject,
        payer: &Payer,
        purpose: Purpose,
    ) -> Result<Called, Failure> {
        let entry = payer.open(purpose, model.name(), model.prices());
        let completion = model.complete(body).await;
        let cost = self.ledger.settle(entry, completion.as_ref().map(|completion| completion.reply.tokens));
        completion.map(|completion| Called { reply: completion.reply, cost, body: Some(completion.body) })
    }

    /// Reads to the end whatever becomes of the client, since the usage comes last.
    pub(super) async fn call_streaming(
        &self,
        model: &Model,
        body: JsonObject,
        payer: &Payer,
        purpose: Purpose,
        mut on_chunk: impl FnMut(Chunk),
    ) -> Result<Called, Failure> {
        let entry = payer.open(purpose, model.name(), model.prices());
        let mut stream = match model.stream(body).await {
            Ok(stream) => stream,
            Err(failure) => {
                self.ledger.settle(entry, Err(&failure));
                return Err(failure);
            }
        };
        let ended = loop {
            match stream.next().await {
                Ok(Some(chunk)) => on_chunk(chunk),
                Ok(None) => break Ok(()),
                Err(failure) => break Err(failure),
            }
        };
        let reply = stream.reply();
        let cost = self.ledger.close(
            entry,
            reply.tokens,
            ended.as_ref().map_or_else(outcome_of, |()| CallOutcome::Ok),
        );
        ended.map(|()| Called { reply, cost, body: None })
    }
}
