//! The one way that every cacheable question takes, from either door.

mod fill;
mod flights;
mod freshness;
mod lookup;
mod query;

use std::{sync::Arc, time::Duration};

use askonce_core::{
    answer::Answer,
    cache_control::CacheControl,
    ids::IntentId,
    outcome::{Outcome, Reason, Tier},
};
use askonce_store::now;

use self::{
    fill::Placement,
    flights::{Landing, Seat},
};
pub(crate) use self::{
    flights::Flights,
    freshness::Freshness,
    lookup::{Found, Hit, Lookup},
    query::Query,
};
use crate::{Body, Engine, Error, RequestId, Response, Result, Timings, copies::AnswerCopy};

/// How often a question joins another's flight before it goes its own way.
const MOST_WAITS: usize = 3;

impl Engine {
    pub(crate) async fn answer(&self, query: Query) -> Result<Response> {
        match self.answer_from_memory(&query) {
            Some(response) => Ok(response),
            // Boxed, so that a memory hit does not carry the state of a miss.
            None => Box::pin(self.answer_from_afar(query, true)).await,
        }
    }

    fn answer_from_memory(&self, query: &Query) -> Option<Response> {
        if query.forced_to_origin().is_some() {
            return None;
        }
        if let Some(faq) = query.literal() {
            let outcome = Outcome::new(Tier::Memory, Reason::FaqLiteral);
            return Some(self.respond(query, outcome, faq.intent, &faq.answer));
        }
        let copy = self.copies.in_memory(query.key()).filter(|copy| query.accepts(copy))?;
        self.draw_audit_of_copy(query, &copy);
        Some(self.serve(query, &copy, Tier::Memory, Reason::SameQuestion, Timings::default()))
    }

    /// Identical questions under way at once share one lookup, and one fill if it comes to that.
    async fn answer_from_afar(&self, mut query: Query, may_redirect: bool) -> Result<Response> {
        let mut leader = None;
        let can_share = query.control == CacheControl::default() && !query.kb.settings.shadow;
        for _ in 0..if can_share { MOST_WAITS } else { 0 } {
            let flight = match self.flights.board(query.key(), query.kb.stamp()) {
                Seat::Leader(won) => {
                    leader = Some(won);
                    break;
                }
                Seat::Passenger(flight) => flight,
            };
            let landing = flight.landing().await;
            // The knowledge base may have changed during the wait.
            query.kb = self.fleet.kb(&query.kb.name)?;
            match landing {
                Landing::Shared { copy, tier, reason } if query.accepts(&copy) => {
                    return Ok(self.serve(&query, &copy, tier, reason, Timings::default()));
                }
                Landing::Unshared => break,
                Landing::Shared { .. } | Landing::Abandoned => {}
            }
            if let Some(response) = self.answer_from_memory(&query) {
                return Ok(response);
            }
        }

        let Lookup { found, matched, timings } = self.look_up(&query).await;
        let forced = query.forced_to_origin();
        let (reason, placement) = match (found, forced) {
            (Found::Hit(hit), None) => {
                self.promote_hit(&query, &hit).await;
                if let Some(leader) = leader {
                    leader.land(Landing::Shared {
                        copy: Arc::clone(&hit.copy),
                        tier: hit.tier,
                        reason: hit.reason,
                    });
                }
                self.draw_audit(&query, &hit, matched);
                return Ok(self.serve(&query, &hit.copy, hit.tier, hit.reason, timings));
            }
            _ if query.control.only_if_cached => return Err(Error::NotCached),
            (Found::Hit(hit), Some(forced)) => (forced, Placement::Beside { hit, matched }),
            (Found::Void { intent, reason }, _) if intent.question.key() == query.question.key() => {
                (reason, Placement::Replacing(intent))
            }
            (Found::Void { intent, reason }, _) => match query.asking(&intent.question) {
                // The refill asks the canonical question, or one wrong match would overwrite everybody's answer.
                Some(canonical) if may_redirect && forced.is_none() => {
                    drop(leader);
                    let response = Box::pin(self.answer_from_afar(canonical, false)).await?;
                    return Ok(Response { id: self.sign(&query, intent.id), ..response });
                }
                _ => (reason, Placement::New { matched, leaving: Some(intent.id) }),
            },
            (Found::Nothing(reason), _) => (reason, Placement::New { matched, leaving: None }),
        };
        self.fill(query, forced.unwrap_or(reason), placement, leader, timings).await
    }

    /// Copies a hit to the tiers in front of the one that had it.
    async fn promote_hit(&self, query: &Query, hit: &Hit) {
        match hit.intent {
            _ if query.control.no_store => {}
            Some(_) => self.copies.keep(query.key(), &hit.copy).await,
            None => self.copies.keep_in_memory(query.key(), &hit.copy),
        }
    }

    fn serve(
        &self,
        query: &Query,
        copy: &AnswerCopy,
        tier: Tier,
        reason: Reason,
        timings: Timings,
    ) -> Response {
        let confidence = copy.by_meaning.as_ref().map(|hit| hit.confidence);
        let outcome = Outcome { confidence, ..Outcome::new(tier, reason) };
        Response { age: copy.age(now()), timings, ..self.respond(query, outcome, copy.intent, &copy.answer) }
    }

    fn respond(&self, query: &Query, outcome: Outcome, intent: IntentId, answer: &Arc<Answer>) -> Response {
        self.ledger.count_hit(&query.kb.name, &query.actor, outcome.tier, intent, answer);
        Response {
            id: self.sign(query, intent),
            outcome: Outcome { stale: !self.fleet.has_lease(), ..outcome },
            kb_version: query.kb.stamp().version,
            age: Duration::ZERO,
            timings: Timings::default(),
            body: Body::Whole(Arc::clone(answer)),
        }
    }

    fn sign(&self, query: &Query, intent: IntentId) -> RequestId {
        RequestId::sign(&self.keys.signing, query.key(), intent)
    }
}
