//! The one way that every cacheable question takes, from either door.

mod fill;
mod flights;
mod freshness;
mod leases;
mod lookup;
mod no_answers;
mod query;
mod record;
mod refresh;
mod repeat;
mod warm_up;

use std::{sync::Arc, time::Duration};

use askonce_core::{
    answer::{Answer, AnswerKind},
    cache_control::CacheControl,
    digest::Digest,
    ids::IntentId,
    outcome::{Outcome, Purpose, Reason, Tier},
    question::QuestionKey,
    scope::{ExactKey, Scope},
};
use askonce_store::now;

pub use self::repeat::Repeat;
use self::{
    fill::Lead,
    flights::{Landing, Seat},
    leases::Turn,
    record::Placement,
};
pub(crate) use self::{
    flights::Flights,
    freshness::Freshness,
    lookup::{Found, Hit, Lookup},
    query::{Query, Spare},
    refresh::Refreshes,
};
use crate::{
    Body, Engine, Error, RequestId, Response, Result, Timings, copies::AnswerCopy, resident::ResidentKb,
};

/// How often a question waits for another's fill before it goes its own way.
const MOST_WAITS: usize = 3;

impl Engine {
    pub(crate) async fn answer(&self, mut query: Query) -> Result<Response> {
        if let Some(response) = self.answer_from_memory(&query) {
            return Ok(response);
        }
        query.repeats = false;
        query.screen();
        // Boxed, so that a memory hit does not carry the state of a miss.
        Box::pin(self.answer_from_afar(query, true)).await
    }

    fn answer_from_memory(&self, query: &Query) -> Option<Response> {
        if query.forced_to_origin().is_some() {
            return None;
        }
        let began = now();
        if let Some(faq) = query.literal() {
            let response =
                self.respond(query, Outcome::new(Tier::Memory, Reason::FaqLiteral), faq.intent, &faq.answer);
            let repeat = Repeat::of(query, faq.intent, &faq.answer, query.kb.faqs.next_turning_point(began));
            return Some(Response { repeat: repeat.filter(|_| !response.outcome.stale), ..response });
        }
        let copy = self.copies.in_memory(query.key()).filter(|copy| self.may_reuse(query, copy))?;
        self.draw_audit_of_copy(query, &copy);
        let response = self.serve(query, &copy, Tier::Memory, Reason::SameQuestion, Timings::default());
        let repeat = Repeat::of(query, copy.intent, &copy.answer, copy.until.min(copy.due));
        // A repeat draws no audit.
        let is_settled = || !response.outcome.stale && !copy.degraded && !self.awaits_audit(query, &copy);
        Some(Response { repeat: repeat.filter(|_| is_settled()), ..response })
    }

    /// Identical questions under way at once share one lookup, and one fill if it comes to that.
    async fn answer_from_afar(&self, mut query: Query, may_redirect: bool) -> Result<Response> {
        let mut lead = Lead::default();
        let mut shares = query.control == CacheControl::default()
            && !query.kb.settings.shadow
            && (query.withheld.is_none() || query.coalesces);
        for _ in 0..if shares { MOST_WAITS } else { 0 } {
            let flight = match self.flights.board(query.key(), query.kb.stamp()) {
                Seat::Leader(won) => {
                    lead.flight = Some(won);
                    break;
                }
                Seat::Passenger(flight) => flight,
            };
            let _waiter = self.flights.waiter();
            let landing = flight.landing(query.spare.as_ref()).await;
            self.bring_up_to_date(&mut query)?;
            match landing {
                Landing::Shared { copy, tier, reason } if query.accepts(&copy) => {
                    return Ok(self.serve(&query, &copy, tier, reason, Timings::default()));
                }
                Landing::Unshared => shares = false,
                Landing::Shared { .. } | Landing::Abandoned => {}
            }
            if let Some(response) = self.answer_from_memory(&query) {
                return Ok(response);
            }
            if !shares {
                break;
            }
        }

        let Lookup { found, matched, timings, was_unanswered } = self.look_up_currently(&mut query).await?;
        let forced = query.forced_to_origin();
        let (reason, placement) = match (found, forced) {
            (Found::Hit(hit), None) => {
                self.promote_hit(&query, &hit).await;
                lead.land(
                    self,
                    Landing::Shared { copy: Arc::clone(&hit.copy), tier: hit.tier, reason: hit.reason },
                )
                .await;
                self.draw_audit(&query, &hit, matched);
                return Ok(self.serve(&query, &hit.copy, hit.tier, hit.reason, timings));
            }
            _ if query.control.only_if_cached => return Err(Error::NotCached),
            (Found::Hit(hit), Some(forced)) => (forced, Placement::Beside { hit, matched }),
            (Found::Void { intent, reason }, _) if intent.question.key() == query.question.key() => {
                self.leave_spare(&query, &lead, &intent);
                (reason, Placement::Replacing(intent))
            }
            (Found::Void { intent, reason }, _) => match query.asking(&intent.question) {
                // The refill asks the canonical question, or one wrong match would overwrite everybody's answer.
                Some(mut canonical) if may_redirect && forced.is_none() && canonical.literal().is_none() => {
                    drop(lead);
                    canonical.screen();
                    let response = Box::pin(self.answer_from_afar(canonical, false)).await?;
                    // That an FAQ answers the canonical question says nothing of this one.
                    if matches!(&response.body, Body::Whole(answer) if answer.kind == AnswerKind::Curated) {
                        return Box::pin(self.answer_from_afar(query, false)).await;
                    }
                    return Ok(Response { id: self.sign(&query, intent.id), ..response });
                }
                _ => (reason, Placement::New { matched, leaving: Some(intent.id), was_unanswered }),
            },
            (Found::Outside(faq), _) => {
                (Reason::NothingStored, Placement::New { matched, leaving: Some(faq), was_unanswered })
            }
            (Found::Nothing(reason), _) => {
                (reason, Placement::New { matched, leaving: None, was_unanswered })
            }
        };
        if shares {
            match self.take_turn(&query).await {
                Turn::Ours(lease) => {
                    lead.lease = lease;
                    self.bring_up_to_date(&mut query)?;
                }
                Turn::Served(copy) => {
                    self.bring_up_to_date(&mut query)?;
                    if query.accepts(&copy) {
                        let (tier, reason) = (Tier::Coalesced, Reason::JoinedFill);
                        lead.land(self, Landing::Shared { copy: Arc::clone(&copy), tier, reason }).await;
                        return Ok(self.serve(&query, &copy, tier, reason, timings));
                    }
                    if may_redirect {
                        // The knowledge base changed during the wait, so all that was looked up is in doubt.
                        drop(lead);
                        return Box::pin(self.answer_from_afar(query, false)).await;
                    }
                }
            }
        }
        self.fill(query, forced.unwrap_or(reason), placement, lead, timings).await
    }

    /// A change that has returned during a slow lookup counts for it too.
    async fn look_up_currently(&self, query: &mut Query) -> Result<Lookup> {
        let mut lookups = 0;
        loop {
            let (before, lookup) = (query.kb.stamp(), self.look_up(query).await);
            self.bring_up_to_date(query)?;
            let stands =
                |copy: &AnswerCopy| query.kb.fence.admits(copy.stamp, query.question.key(), copy.intent);
            lookups += 1;
            match &lookup.found {
                Found::Hit(hit) if before != query.kb.stamp() && !stands(&hit.copy) => {}
                _ => return Ok(lookup),
            }
            if lookups == MOST_WAITS {
                return Ok(Lookup { found: Found::Nothing(Reason::Voided), ..lookup });
            }
        }
    }

    /// After a wait, during which the knowledge base and its rules may have changed.
    pub(crate) fn bring_up_to_date(&self, query: &mut Query) -> Result<()> {
        let current = self.fleet.current(&query.kb).ok_or_else(|| Error::UnknownKb(query.kb.name.clone()))?;
        if std::mem::replace(&mut query.kb, current).stamp().revision != query.kb.stamp().revision {
            query.screen();
        }
        Ok(())
    }

    /// A smaller model's answer is reused only for as long as the larger one would not be asked anyway.
    fn may_reuse(&self, query: &Query, copy: &AnswerCopy) -> bool {
        let is_sparing =
            || self.model_for(query).is_some_and(|model| self.is_sparing(&query.kb, &query.payer, model));
        query.withheld.is_none() && query.accepts(copy) && (!copy.degraded || is_sparing())
    }

    /// Copies a hit to the tiers in front of the one that had it.
    async fn promote_hit(&self, query: &Query, hit: &Hit) {
        match hit.is_copied {
            _ if query.control.no_store || query.withheld.is_some() => {}
            false => self.copies.keep(query.key(), &hit.copy).await,
            true => self.copies.keep_in_memory(query.key(), &hit.copy),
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
        let (now, confidence) = (now(), copy.by_meaning.as_ref().map(|hit| hit.confidence));
        let outcome = Outcome { tier, reason, confidence, stale: copy.due <= now, degraded: copy.degraded };
        let response = Response {
            age: copy.age(now),
            timings,
            ..self.respond(query, outcome, copy.intent, &copy.answer)
        };
        if outcome.stale {
            self.refresh_later(query, copy);
        }
        response
    }

    fn respond(&self, query: &Query, outcome: Outcome, intent: IntentId, answer: &Arc<Answer>) -> Response {
        if query.purpose == Purpose::Answer {
            self.ledger.hits.count(&query.payer, outcome.tier, intent, answer, query.received.elapsed());
        }
        Response {
            id: self.sign(query, intent),
            outcome: Outcome { stale: outcome.stale || !self.fleet.has_lease(), ..outcome },
            kb_version: query.kb.stamp().version,
            age: Duration::ZERO,
            timings: Timings::default(),
            body: Body::Whole(Arc::clone(answer)),
            repeat: None,
        }
    }

    fn sign(&self, query: &Query, intent: IntentId) -> RequestId {
        // Even a private question's digest stays out of logs: a short number could be guessed from it.
        if query.withheld == Some(Reason::Private) || query.sharing.scope == Scope::CURATED {
            return self.sign_unstored(&query.kb);
        }
        RequestId::sign(&self.keys.signing, query.key(), intent)
    }

    /// For an answer that feedback can do nothing about.
    pub(crate) fn sign_unstored(&self, kb: &ResidentKb) -> RequestId {
        let nothing = ExactKey { kb: kb.id, scope: Scope::CURATED, question: QuestionKey(Digest::default()) };
        RequestId::sign(&self.keys.signing, nothing, IntentId(0))
    }
}
