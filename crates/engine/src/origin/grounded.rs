//! Has a model answer from the knowledge base: with sources, by naming an FAQ, or by saying that it cannot.

use std::{sync::Arc, time::Duration};

use askonce_core::{
    answer::{Answer, AnswerKind},
    outcome::{Purpose, Reason},
};
use askonce_providers::{Chunk, Failure, JsonObject};

use super::{
    Outlet, Produced,
    fallback::no_answer_text,
    forward::Called,
    markers::{MarkerReader, Reading, Verdict},
    prompt,
    retrieval::Retrieved,
};
use crate::{Engine, Error, Event, Result, ledger::Payer, pipeline::Query};

impl Engine {
    pub(super) async fn answer_from_knowledge(
        &self,
        query: &Query,
        context: &JsonObject,
        payer: &Payer,
        purpose: Purpose,
        outlet: &mut Outlet,
    ) -> Result<Produced> {
        let is_partial = self.upkeep.is_reembedding(query.kb.id);
        let retrieved = match self.retrieve(query).await {
            Ok(retrieved) => retrieved,
            Err(error) => {
                tracing::warn!(%error, kb = %query.kb.name, "retrieval failed");
                return Ok(self.fallback(query, Reason::RetrievalFailed, None));
            }
        };
        let Some(model) = self.model_of(&query.kb) else {
            return Ok(self.fallback(query, Reason::NoOrigin, Some(&retrieved)));
        };

        let request = prompt::request(query, context, &retrieved);
        let mut reader = MarkerReader::default();
        let called = if outlet.streams() {
            let relay = |chunk: Chunk| show(outlet, reader.push(&chunk.text));
            self.call_streaming(model, request, payer, purpose, relay).await
        } else {
            self.call(model, request, payer, purpose)
                .await
                .inspect(|called| show(outlet, reader.push(&called.reply.content)))
        };
        let failure = match called {
            Ok(called) if called.reply.complete_text().is_ok() => {
                let (last, reading) = reader.finish();
                show(outlet, &last);
                match self.interpret(query, model.name(), &retrieved, reading, &called) {
                    // The answer may lie in what has no vector yet.
                    Some(produced)
                        if is_partial
                            && produced.answer.kind == AnswerKind::NoAnswer
                            && !outlet.has_begun() =>
                    {
                        return Ok(self.fallback(query, Reason::Reembedding, Some(&retrieved)));
                    }
                    Some(produced) => {
                        return Ok(Produced {
                            lifetime: produced.lifetime.filter(|_| !is_partial),
                            ..produced
                        });
                    }
                    None => Error::Interrupted,
                }
            }
            Ok(_) => Error::Interrupted,
            Err(failure) => failure.into(),
        };
        tracing::warn!(%failure, kb = %query.kb.name, model = model.name(), "the model gave no complete answer");
        if outlet.has_begun() || matches!(failure, Error::Provider(Failure::Status { status: 400, .. })) {
            return Err(failure);
        }
        Ok(self.fallback(query, Reason::OriginFailed, Some(&retrieved)))
    }

    /// `None` for a reply that says nothing, or names an FAQ that it was not shown.
    fn interpret(
        &self,
        query: &Query,
        model: &str,
        retrieved: &Retrieved,
        reading: Reading,
        called: &Called,
    ) -> Option<Produced> {
        let Reading { verdict, cited, text, is_shown } = reading;
        let (cost, lifetime, grounds) =
            (called.cost, Some(Duration::MAX), self.grounds_in(&query.kb, retrieved));
        let answer = match verdict {
            Verdict::Faq(number) => {
                let faq = retrieved.faq(number)?;
                return Some(Produced {
                    faq: Some(faq.intent),
                    cost,
                    ..Produced::new(Arc::clone(&faq.answer), lifetime, grounds)
                });
            }
            Verdict::NoAnswer => {
                let text = if is_shown { &text } else { no_answer_text(query, &text) };
                Answer { suggestions: retrieved.suggestions(), ..Answer::new(AnswerKind::NoAnswer, text) }
            }
            _ if text.is_empty() => return None,
            Verdict::SmallTalk => Answer::new(AnswerKind::Generated, text),
            Verdict::Answer => {
                Answer { sources: retrieved.sources(&cited), ..Answer::new(AnswerKind::Generated, text) }
            }
        };
        Some(Produced::new(
            Arc::new(Answer { model: Some(model.to_owned()), cost, ..answer }),
            lifetime,
            grounds,
        ))
    }
}

fn show(outlet: &mut Outlet, text: &str) {
    if outlet.streams() && !text.is_empty() {
        outlet.send(Event::Text(text.to_owned()));
    }
}
