//! Makes responses, gives them their ids, and counts them.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use askonce_core::{
    answer::Answer,
    ids::IntentId,
    names::KbName,
    outcome::{Outcome, Purpose, Reason, Tier},
};

use super::lookup::Hit;
use crate::{
    access::Caller,
    answers::AnswerCopy,
    clock::Clock,
    ledger::Ledger,
    metrics::Metrics,
    origins::{Produced, Shortfall},
    query::Query,
    request_id::RequestId,
    response::{Body, Repeat, Response, Timings},
    secrets::SecretKey,
    snapshots::{Snapshot, Snapshots},
};

/// Then a repeated request takes the whole way once more, which renews its age.
const LONGEST_REPEAT: Duration = Duration::from_secs(1);

pub(crate) struct Responder {
    pub signing: SecretKey,
    pub metrics: Arc<Metrics>,
    pub ledger: Arc<Ledger>,
    pub snapshots: Arc<Snapshots>,
    pub clock: Clock,
}

impl Responder {
    pub(super) fn id(&self, query: &Query, intent: IntentId) -> RequestId {
        RequestId::sign(
            &self.signing,
            query.kb.id,
            query.policy().is_identified.then(|| (query.key(), intent)),
        )
    }

    pub(super) fn of_hit(
        &self,
        query: &Query,
        Hit { copy, tier, reason, .. }: &Hit,
        timings: Timings,
    ) -> Response {
        if query.purpose == Purpose::Answer {
            let (actor, took) = (query.metadata.caller.actor(), query.metadata.received.elapsed());
            self.ledger.hits.count(&self.account(&query.kb), actor, *tier, copy.intent, &copy.answer, took);
        }
        // What memory holds was screened when it was stored, or is an operator's own phrasing.
        let id = match tier {
            Tier::Memory if query.asker.withheld != Some(Reason::Private) => {
                RequestId::sign(&self.signing, query.kb.id, Some((query.key(), copy.intent)))
            }
            _ => self.id(query, copy.intent),
        };
        let (now, confidence) = (self.clock.now(), copy.by_meaning.as_ref().map(|hit| hit.confidence));
        let outcome = Outcome {
            tier: *tier,
            reason: *reason,
            confidence,
            stale: copy.due <= now,
            degraded: copy.degraded,
        };
        Response {
            age: copy.age(now),
            ..self.response(query, id, outcome, timings, Body::Whole(query.cited(&copy.answer)))
        }
    }

    pub fn of_request_for_person(&self, query: &Query, answer: Answer) -> Response {
        let (id, outcome) = (
            RequestId::sign(&self.signing, query.kb.id, None),
            Outcome::new(Tier::Memory, Reason::PersonRequested),
        );
        self.response(query, id, outcome, Timings::default(), Body::Whole(Arc::new(answer)))
    }

    pub(super) fn at_deadline(&self, query: &Query, best: Produced) -> Response {
        let (id, outcome) =
            (RequestId::sign(&self.signing, query.kb.id, None), Outcome::new(Tier::Origin, Reason::Deadline));
        Shortfall::mark(
            best.shortfall,
            self.response(query, id, outcome, Timings::default(), Body::Whole(best.answer)),
        )
    }

    /// An instance that may have missed a change marks all that it serves.
    pub(super) fn response(
        &self,
        query: &Query,
        id: RequestId,
        outcome: Outcome,
        timings: Timings,
        body: Body,
    ) -> Response {
        let outcome = Outcome { stale: outcome.stale || !self.snapshots.has_lease(), ..outcome };
        Response {
            id,
            outcome,
            kb_version: query.kb.stamp().version,
            age: Duration::ZERO,
            timings,
            body,
            repeat: None,
        }
    }

    /// Lets an endpoint serve a memory hit again to the same request, without reading that request again.
    pub(super) fn repeat_of(&self, query: &Query, copy: &AnswerCopy) -> Option<Box<Repeat>> {
        query.metadata.control.max_age.is_none().then(|| {
            Box::new(Repeat {
                kb: query.kb.name.clone(),
                caller: query.metadata.caller.clone(),
                stamp: query.kb.stamp(),
                catalog: Arc::downgrade(&query.catalog),
                key: query.key(),
                intent: copy.intent,
                answer: Arc::clone(&copy.answer),
                until: copy.until.min(copy.due).min(self.clock.now() + LONGEST_REPEAT),
                is_for_anyone: !query.kb.settings.varies_by_customer()
                    && query.metadata.caller.visitor.is_none(),
                said: None,
            })
        })
    }

    /// `None` if anything has changed: the knowledge base, the key, or the lease.
    pub fn kb_if_unchanged(&self, repeat: &Repeat, caller: &Caller) -> Option<Arc<Snapshot>> {
        let kb = self
            .snapshots
            .get(&repeat.kb)
            .ok()
            .filter(|kb| kb.id == repeat.key.kb && kb.stamp() == repeat.stamp);
        kb.filter(|_| {
            caller.has_same_key(&repeat.caller)
                && self.clock.now() < repeat.until
                && self.snapshots.has_lease()
        })
    }

    /// Counts the hit and gives its id.
    pub fn repeat(&self, kb: &Snapshot, repeat: &Repeat, received: Instant) -> RequestId {
        let (Repeat { caller, key, intent, answer, .. }, took) = (repeat, received.elapsed());
        self.ledger.hits.count(&kb.name, caller.actor(), Tier::Memory, *intent, answer, took);
        kb.traffic.count(Tier::Memory);
        self.metrics.time_tier(Tier::Memory, took);
        RequestId::sign(&self.signing, kb.id, Some((*key, *intent)))
    }

    /// Every answer to a client ends here, and is counted once.
    pub fn count(&self, kb: &Snapshot, caller: &Caller, received: Instant, outcome: Outcome) {
        kb.traffic.count(outcome.tier);
        if outcome.tier == Tier::Origin {
            self.ledger.hits.count_miss(&self.account(kb), caller.actor());
        }
        self.metrics.time_answer(outcome, received.elapsed());
    }

    /// The name to count under. Another knowledge base may have taken this one's while the request was under way.
    fn account(&self, kb: &Snapshot) -> KbName {
        match self.snapshots.get(&kb.name) {
            Ok(current) if current.id != kb.id => kb.name.of_predecessors(),
            _ => kb.name.clone(),
        }
    }
}
