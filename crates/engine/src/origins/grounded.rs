//! Has a model answer from the knowledge base: with sources, by naming an FAQ, or by saying that it cannot.

use std::{sync::Arc, time::Duration};

use askonce_core::{
    answer::{Answer, AnswerKind},
    outcome::{Purpose, Reason},
};
use askonce_providers::{Chunk, Failure, Incomplete};

use super::{
    Origins,
    fallback::{fallback, no_answer_text},
    markers::{MarkerReader, Reading, ReplyKind},
    outlet::Outlet,
    produced::{Produced, Shortfall},
    prompt,
};
use crate::{
    error::{Error, Result},
    models::{Called, Order},
    query::Query,
    response::Event,
    retriever::Retrieved,
};

impl Origins {
    pub(super) async fn answer_from_knowledge(
        &self,
        query: &Query,
        order: Order<'_>,
        outlet: &mut Outlet,
    ) -> Result<Produced> {
        // An answer made from words alone is not kept, so it is made only for someone who waits.
        if query.lacks_vector && order.purpose != Purpose::Answer {
            return Ok(fallback(query, Reason::RetrievalFailed, None));
        }
        let lacks_vectors = self.retriever.embeddings.is_reembedding(query.kb.id);
        let mut retrieved = match Box::pin(self.retriever.retrieve(query)).await {
            Ok(retrieved) => retrieved,
            // One that skipped the semantic tier meets the embedder only here.
            Err(Error::Embedder(_)) if !query.lacks_vector => {
                return Box::pin(self.answer_from_knowledge(&query.without_vector(), order, outlet)).await;
            }
            Err(error) => {
                tracing::warn!(%error, kb = %query.kb.name, "retrieval failed");
                return Ok(fallback(query, Reason::RetrievalFailed, None));
            }
        };
        let Some(model) = query.model() else {
            return Ok(fallback(query, Reason::NoOrigin, Some(&retrieved)));
        };
        // The answer may lie in what is not indexed yet.
        let is_partial = lacks_vectors || retrieved.is_partial;
        if !is_partial && retrieved.is_irrelevant(query) {
            let answer = Answer::new(AnswerKind::NoAnswer, no_answer_text(query, ""));
            let produced =
                Produced::new(query, answer, Some(Duration::MAX), self.grounds_in(query, &retrieved), &[]);
            return Ok(Produced { is_unasked: true, ..produced });
        }

        self.retriever.rerank(query, order.payer.clone(), &mut retrieved).await;
        let (request, streams, mut reader) =
            (prompt::request(query, &retrieved), outlet.streams(), MarkerReader::default());
        let relay = &mut |chunk: Chunk, downgrade| show(outlet, reader.push(&chunk.text), downgrade);
        let failure = match self
            .models
            .generate(model, &request, order, if streams { Some(relay) } else { None })
            .await
        {
            Ok(called) if called.reply.complete_text().is_ok() => {
                if !streams {
                    reader.push(&called.reply.content);
                }
                let (last, reading) = reader.finish();
                show(outlet, &last, called.downgrade);
                match self.interpret(query, &retrieved, reading, &called) {
                    Some(produced)
                        if is_partial
                            && produced.answer.kind == AnswerKind::NoAnswer
                            && !outlet.has_begun() =>
                    {
                        let reason =
                            if query.lacks_vector { Reason::RetrievalFailed } else { Reason::Reembedding };
                        return Ok(fallback(query, reason, Some(&retrieved)));
                    }
                    Some(produced) => {
                        let lifetime = produced.lifetime.filter(|_| !is_partial);
                        return Ok(Produced {
                            lifetime,
                            shortfall: called.downgrade.map(Shortfall::of),
                            ..produced
                        });
                    }
                    None => Error::Interrupted,
                }
            }
            Ok(called)
                if matches!(
                    called.reply.complete_text(),
                    Err(Incomplete::ContentFilter | Incomplete::Refusal)
                ) && !outlet.has_begun() =>
            {
                return Ok(filtered(query));
            }
            Ok(_) => Error::Interrupted,
            Err(failure) => failure,
        };
        match failure {
            _ if outlet.has_begun() => Err(failure),
            Error::Provider(failure) if failure.is_filtered() => Ok(filtered(query)),
            Error::Provider(Failure::Status { status: 400, .. }) => Err(failure),
            Error::Unavailable { reason, .. } => Ok(fallback(query, reason, Some(&retrieved))),
            _ => {
                tracing::warn!(%failure, kb = %query.kb.name, model = model.name(), "the model gave no complete answer");
                Ok(fallback(query, Reason::OriginFailed, Some(&retrieved)))
            }
        }
    }

    /// `None` for a reply that says nothing, or names an FAQ that it was not shown.
    fn interpret(
        &self,
        query: &Query,
        retrieved: &Retrieved,
        reading: Reading,
        called: &Called,
    ) -> Option<Produced> {
        let Reading { kind, cited, text, is_shown } = reading;
        let (cost, lifetime, grounds) = (called.cost, Some(Duration::MAX), self.grounds_in(query, retrieved));
        let answer = match kind {
            ReplyKind::Faq(number) => {
                let faq = retrieved.faq(number)?;
                return Some(Produced {
                    faq: Some(faq.intent),
                    cost,
                    lifetime,
                    grounds,
                    ..Produced::unkept(Arc::clone(&faq.answer))
                });
            }
            ReplyKind::NoAnswer => {
                let text = if is_shown { &text } else { no_answer_text(query, &text) };
                Answer {
                    suggestions: retrieved.suggestions(query),
                    ..Answer::new(AnswerKind::NoAnswer, text)
                }
            }
            _ if text.is_empty() => return None,
            ReplyKind::SmallTalk => Answer::new(AnswerKind::Generated, text),
            ReplyKind::Answer => {
                Answer { sources: retrieved.sources(&cited), ..Answer::new(AnswerKind::Generated, text) }
            }
        };
        let answer = Answer { model: Some(called.model.clone()), cost, ..answer };
        Some(Produced::new(query, answer, lifetime, grounds, &retrieved.texts(query)))
    }
}

/// Not the fallback text, which may well say to try again later.
fn filtered(query: &Query) -> Produced {
    let answer = Answer::new(AnswerKind::Fallback, no_answer_text(query, ""));
    Produced { shortfall: Some(Shortfall::of(Reason::ContentFilter)), ..Produced::unkept(Arc::new(answer)) }
}

fn show(outlet: &mut Outlet, text: &str, downgrade: Option<Reason>) {
    if outlet.streams() && !text.is_empty() {
        outlet.send(Event::Text(text.to_owned()), downgrade);
    }
}
