//! Asks a knowledge base's own answering service.

use std::time::Duration;

use askonce_core::{
    answer::{Answer, AnswerKind, Source},
    breaker::Health,
    digest::Digest,
    money::Money,
    outcome::{Purpose, Reason},
};
use askonce_providers::{Failure, ServiceReply, traced};

use super::{Produced, fallback::no_answer_text};
use crate::{Engine, Error, pipeline::Query, protection::Order};

const DEADLINE: Duration = Duration::from_secs(60);

/// What the ledger calls a service that names no model.
const UNNAMED_MODEL: &str = "origin_url";

impl Engine {
    pub(super) async fn ask_service(&self, query: &Query, url: &str, order: Order<'_>) -> Produced {
        let (reply, cost) = match self.call_service(query, url, order).await {
            Ok(replied) => replied,
            Err(reason) => return self.fallback(query, reason, self.retrieve(query).await.ok().as_ref()),
        };
        let answer = if reply.no_answer {
            Answer::new(AnswerKind::NoAnswer, no_answer_text(query, &reply.answer))
        } else {
            Answer::new(AnswerKind::Generated, reply.answer)
        };
        let sources = reply.sources.into_iter().map(Source::Foreign).collect();
        let lifetime = reply.cacheable.then(|| reply.ttl.unwrap_or(Duration::MAX));
        Produced::new(
            query,
            Answer { model: reply.model, sources, cost, ..answer },
            lifetime,
            Digest::of(url),
            &[],
        )
    }

    async fn call_service(
        &self,
        query: &Query,
        url: &str,
        order: Order<'_>,
    ) -> Result<(ServiceReply, Money), Reason> {
        let (Order { payer, purpose, .. }, protection) = (order, &self.protection);
        match self.pressure(payer).await {
            Ok(Some(reason)) if purpose != Purpose::Answer => return Err(reason),
            Err(Error::Unavailable { reason, .. }) => return Err(reason),
            _ => {}
        }
        let ticket =
            query.kb.traffic.service.enter(protection.forced_breaker(None), &protection.config).await?;
        let mut entry = payer.open(purpose, UNNAMED_MODEL, None);
        // To the service, a warm-up is one more refresh.
        let purpose = if purpose == Purpose::WarmUp { Purpose::Refresh } else { purpose }.word();
        let replied = match url.parse() {
            Ok(url) => {
                let call =
                    self.service.ask(&url, query.question.text(), &query.attributes, purpose, DEADLINE);
                traced(entry.traceparent(), call).await
            }
            Err(cause) => Err(Failure::Unreachable(format!("`origin_url` is no URL: {cause}"))),
        };
        ticket.report(match &replied {
            Ok(_) => Health::Good,
            Err(failure) if failure.is_clients_fault() => Health::Unknown,
            Err(_) => Health::Bad,
        });
        if let Ok(ServiceReply { model: Some(name), tokens, .. }) = &replied {
            entry.call.model = name.chars().filter(|c| !c.is_control()).take(200).collect();
            // Without its tokens, the call's cost is unknown rather than nothing.
            entry.call.prices = tokens.and(self.catalog.get(name)).and_then(|model| model.prices());
        }
        let cost = self.settle_entry(entry, replied.as_ref().map(|reply| reply.tokens.unwrap_or_default()));
        self.publish_spend(payer).await;
        replied.map(|reply| (reply, cost)).map_err(|failure| {
            tracing::warn!(%failure, kb = %query.kb.name, "the answering service failed");
            Reason::OriginFailed
        })
    }
}
