//! Lets a door serve a memory hit again to the very same request, without reading that request again.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use askonce_core::{
    answer::Answer, fence::Stamp, ids::IntentId, outcome::Tier, scope::ExactKey, time::Moment,
};
use askonce_store::now;

use super::Query;
use crate::{Caller, Engine, RequestId, ledger::Payer};

/// Then the request takes the whole way once more, which renews its age.
const LONGEST: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub struct Repeat {
    payer: Payer,
    stamp: Stamp,
    key: ExactKey,
    intent: IntentId,
    answer: Arc<Answer>,
    until: Moment,
}

impl Repeat {
    /// `until` is when the answer may cease to hold with no change to its knowledge base.
    pub(super) fn of(
        query: &Query,
        intent: IntentId,
        answer: &Arc<Answer>,
        until: Moment,
    ) -> Option<Box<Self>> {
        (query.repeats && query.control.accepts_age(Duration::MAX)).then(|| {
            let (payer, stamp, key) = (query.payer(), query.kb.stamp(), query.key());
            Box::new(Self {
                payer,
                stamp,
                key,
                intent,
                answer: Arc::clone(answer),
                until: until.min(now() + LONGEST),
            })
        })
    }
}

impl Engine {
    /// Counts the hit and gives its id, unless anything has changed: the knowledge base, the key, or the lease.
    pub fn repeat(&self, repeat: &Repeat, caller: &Caller, received: Instant) -> Option<RequestId> {
        let Repeat { payer, stamp, key, intent, answer, until } = repeat;
        let kb = self.fleet.kb(&payer.kb).ok().filter(|kb| kb.id == key.kb && kb.stamp() == *stamp)?;
        if !caller.has_same_key(&payer.caller) || now() >= *until || !self.fleet.has_lease() {
            return None;
        }
        let took = received.elapsed();
        self.ledger.hits.count(payer, Tier::Memory, *intent, answer, took);
        kb.traffic.count(Tier::Memory);
        self.metrics.time_tier(Tier::Memory, took);
        Some(RequestId::sign(&self.keys.signing, *key, *intent))
    }
}
