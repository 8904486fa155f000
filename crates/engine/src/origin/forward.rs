//! Forwards a chat request, and relays the reply as it came.

use std::time::Duration;

use askonce_core::{
    answer::{Answer, AnswerKind},
    chat::ChatBody,
    digest::Digest,
};

use super::{Outlet, Produced, Shortfall};
use crate::{
    Engine, Error, Event, Result,
    pipeline::Query,
    protection::{Called, Order},
};

impl Engine {
    pub(super) async fn forward(
        &self,
        query: &Query,
        body: &ChatBody,
        order: Order<'_>,
        outlet: &mut Outlet,
    ) -> Result<Produced> {
        let model = self
            .model_for(query)
            .ok_or_else(|| Error::UnknownModel(body.model().unwrap_or_default().to_owned()))?;
        let streams = outlet.streams();
        let relay = &mut |chunk, downgrade| outlet.send(Event::Chunk(chunk), downgrade);
        let called =
            self.generate(model, body.fields(), order, if streams { Some(relay) } else { None }).await?;

        let Called { reply, cost, body: completion, model, downgrade } = called;
        let lifetime = reply.complete_text().is_ok().then_some(Duration::MAX);
        let is_marked = |marker: &String| !marker.is_empty() && reply.content.contains(marker);
        let kind = if self.cache.no_answer_markers.iter().any(is_marked) {
            AnswerKind::NoAnswer
        } else {
            AnswerKind::Generated
        };
        let answer = Answer { model: Some(model), cost, ..Answer::new(kind, reply.content) };
        let produced = Produced::new(query, answer, lifetime, Digest::default(), &[]);
        Ok(Produced { completion, shortfall: downgrade.map(Shortfall::of), ..produced })
    }
}
