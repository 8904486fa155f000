//! Asks a knowledge base's own answering service.

use std::{sync::Arc, time::Duration};

use askonce_core::{
    answer::{Answer, AnswerKind, Source},
    digest::Digest,
    outcome::{Purpose, Reason},
};
use askonce_providers::{Failure, JsonObject};

use super::{Produced, fallback::no_answer_text};
use crate::{Engine, ledger::Payer, pipeline::Query};

const DEADLINE: Duration = Duration::from_secs(60);

/// What the ledger calls a service that names no model.
const UNNAMED_MODEL: &str = "origin_url";

impl Engine {
    pub(super) async fn ask_service(
        &self,
        query: &Query,
        url: &str,
        context: &JsonObject,
        payer: &Payer,
        purpose: Purpose,
    ) -> Produced {
        let mut entry = payer.open(purpose, UNNAMED_MODEL, None);
        let replied = match url.parse() {
            Ok(url) => self.service.ask(&url, query.question.text(), context, purpose.word(), DEADLINE).await,
            Err(cause) => Err(Failure::Unreachable(format!("`origin_url` is no URL: {cause}"))),
        };
        if let Ok(reply) = &replied
            && let Some(name) = &reply.model
        {
            // Without its tokens, the call's cost is unknown rather than nothing.
            entry.made_by(name, reply.tokens.and(self.catalog.get(name)).and_then(|model| model.prices()));
        }
        let cost = self.ledger.settle(entry, replied.as_ref().map(|reply| reply.tokens.unwrap_or_default()));
        let reply = match replied {
            Ok(reply) => reply,
            Err(failure) => {
                tracing::warn!(%failure, kb = %query.kb.name, "the answering service failed");
                return self.fallback(query, Reason::OriginFailed, self.retrieve(query).await.ok().as_ref());
            }
        };
        let answer = if reply.no_answer {
            Answer::new(AnswerKind::NoAnswer, no_answer_text(query, &reply.answer))
        } else {
            Answer::new(AnswerKind::Generated, reply.answer)
        };
        let sources = reply.sources.into_iter().map(Source::Foreign).collect();
        let lifetime = reply.cacheable.then(|| reply.ttl.unwrap_or(Duration::MAX));
        Produced::new(
            Arc::new(Answer { model: reply.model, sources, cost, ..answer }),
            lifetime,
            Digest::of(url),
        )
    }
}
