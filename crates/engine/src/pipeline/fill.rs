//! A miss: asks the origin in a task that outlives the client, and goes down to the last rungs if it fails.

use std::sync::Arc;

use askonce_core::{
    answer::AnswerKind,
    ids::IntentId,
    outcome::{CacheStatus, Outcome, Purpose, Reason, Tier},
};
use askonce_store::{Intent, now, random_id};

use super::{
    Query,
    flights::{Landing, Leader},
    leases::Lease,
    record::Placement,
};
use crate::{
    Engine, Error, Response, Result, Timings,
    origin::{Origin, Outlet, Produced, Shortfall},
};

/// What a question holds that others are waiting on, in this process and in the fleet.
#[derive(Default)]
pub(super) struct Lead {
    pub flight: Option<Leader>,
    pub lease: Option<Lease>,
}

impl Lead {
    pub async fn land(self, engine: &Engine, landing: Landing) {
        if let Some((lease, redis)) = self.lease.zip(engine.redis.as_ref()) {
            lease.end(redis, &landing).await;
        }
        if let Some(flight) = self.flight {
            flight.land(landing);
        }
    }
}

impl Engine {
    /// For a request that the cache has no part in.
    pub(crate) async fn bypass(&self, query: Query, reason: Reason) -> Result<Response> {
        if query.control.only_if_cached {
            return Err(Error::NotCached);
        }
        let placement = Placement::New { matched: None, leaving: None, was_unanswered: false };
        self.fill(query, reason, placement, Lead::default(), Timings::default()).await
    }

    pub(super) async fn fill(
        &self,
        mut query: Query,
        reason: Reason,
        placement: Placement,
        lead: Lead,
        timings: Timings,
    ) -> Result<Response> {
        self.count_miss(&query.payer.caller).await?;
        let outcome = Outcome::new(Tier::Origin, reason);
        if outcome.status() == CacheStatus::Miss && query.purpose == Purpose::Answer {
            query.kb.traffic.note_miss(reason);
        }
        let intent = match &placement {
            Placement::New { .. } => IntentId(random_id()),
            Placement::Replacing(intent) => intent.id,
            Placement::Beside { hit, .. } => hit.copy.intent,
        };
        let (id, version) = (self.sign(&query, intent), query.kb.stamp().version);
        query.payer.request = Some(id);
        let (mut outlet, delivery) = Outlet::new(query.stream);
        let engine = self.clone();
        self.fills.spawn(async move {
            // What has just failed the lookup would fail retrieval too, and hold the question up again.
            let cannot_retrieve = matches!(reason, Reason::StoreUnavailable | Reason::EmbedderUnavailable);
            let mut produced = if cannot_retrieve && query.origin.reads_faqs(&query.kb) {
                Ok(engine.fallback(&query, Reason::RetrievalFailed, None))
            } else {
                engine.consult(&query, query.purpose, &mut outlet).await
            };
            let landing = match &produced {
                // Neither an outage nor a gap in the knowledge.
                Ok(Produced { shortfall: Some(Shortfall { reason: Reason::ContentFilter, .. }), .. }) => {
                    Landing::Unshared
                }
                Ok(whole) if whole.answer.kind != AnswerKind::Fallback || !engine.has_origin(&query.kb) => {
                    let copy = engine.record(&query, whole, intent, placement, reason).await;
                    copy.map_or(Landing::Unshared, |copy| Landing::Shared {
                        copy,
                        tier: Tier::Coalesced,
                        reason: Reason::JoinedFill,
                    })
                }
                Err(Error::Provider(failure)) if failure.is_clients_fault() => Landing::Unshared,
                _ => {
                    let old = if let Placement::Replacing(old) = &placement { Some(old) } else { None };
                    produced = engine.last_resort(&query, old, produced);
                    Landing::Abandoned
                }
            };
            lead.land(&engine, landing).await;
            // Last, so that a client that has its whole answer finds it stored.
            outlet.finish(produced);
        });
        let response = delivery.respond(id, outcome, version, timings).await?;
        Ok(Response {
            outcome: Outcome { stale: response.outcome.stale || !self.fleet.has_lease(), ..response.outcome },
            ..response
        })
    }

    pub(super) fn leave_spare(&self, query: &Query, lead: &Lead, old: &Intent) {
        lead.flight.iter().for_each(|flight| flight.offer(old));
        query.spare.iter().for_each(|spare| drop(spare.set(old.clone())));
    }

    /// The ladder's last rungs, for a miss that no model answered: a stale answer, then the fallback text.
    pub(crate) fn last_resort(
        &self,
        query: &Query,
        old: Option<&Intent>,
        failed: Result<Produced>,
    ) -> Result<Produced> {
        let reason = match &failed {
            Ok(Produced { shortfall: Some(shortfall), .. }) => shortfall.reason,
            Err(Error::Unavailable { reason, .. }) => *reason,
            _ => return failed,
        };
        if let Some(old) = old.filter(|old| query.may_downgrade && self.is_stale_candidate(query, old)) {
            let shortfall = Shortfall { reason, age: Some(now().since(old.made.at)) };
            return Ok(Produced { shortfall: Some(shortfall), ..Produced::unkept(Arc::clone(&old.answer)) });
        }
        match (failed, &query.origin) {
            (Err(Error::Unavailable { failure: Some(failure), .. }), Origin::Chat(_))
                if !query.may_downgrade =>
            {
                Err(failure.into())
            }
            (Err(error), Origin::Chat(body)) if !query.may_downgrade || !body.expects_plain_text() => {
                Err(error)
            }
            (Err(_), _) => Ok(self.fallback(query, reason, None)),
            (fallback, _) => fallback,
        }
    }
}
