//! The front doors. Each turns its request into a query for the one pipeline.

mod ask;
mod chat;
mod embeddings;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use askonce_core::outcome::{Outcome, Reason, Tier};
use tokio::time::timeout_at;

pub(crate) use self::chat::Admitted;
use crate::{
    Body, Caller, Engine, Envelope, Error, Response, Result, Timings,
    origin::Produced,
    pipeline::{Query, Spare},
    resident::ResidentKb,
};

/// Left for the answer to reach a client that has set a deadline.
const DELIVERY_TIME: Duration = Duration::from_millis(10);

impl Engine {
    fn open_kb(&self, envelope: &Envelope) -> Result<Arc<ResidentKb>> {
        envelope.caller.require_kb(&envelope.kb)?;
        self.fleet.kb(&envelope.kb)
    }

    /// Gives the best that there is at the deadline, while `work` goes on. `query` is only for that case.
    async fn by_deadline<F>(
        &self,
        deadline: Duration,
        query: Query,
        work: impl FnOnce(Self, Spare) -> F,
    ) -> Result<Response>
    where
        F: Future<Output = Result<Response>> + Send + 'static,
    {
        let spare = Arc::new(OnceLock::new());
        let answered = self.fills.spawn(work(self.clone(), Arc::clone(&spare)));
        let deadline = query.received + deadline.saturating_sub(DELIVERY_TIME).max(deadline / 2);
        if let Ok(answered) = timeout_at(deadline.into(), answered).await {
            return answered.unwrap_or(Err(Error::Interrupted));
        }
        let Produced { answer, shortfall, .. } =
            self.last_resort(&query, spare.get(), Err(Error::unavailable(Reason::Deadline)))?;
        let mut response = Response {
            id: self.sign_unstored(&query.kb),
            outcome: Outcome {
                stale: !self.fleet.has_lease(),
                ..Outcome::new(Tier::Origin, Reason::Deadline)
            },
            kb_version: query.kb.stamp().version,
            age: Duration::ZERO,
            timings: Timings::default(),
            body: Body::Whole(answer),
            repeat: None,
        };
        shortfall.inspect(|shortfall| shortfall.mark(&mut response));
        Ok(response)
    }

    /// Every answer of either door ends here, and is counted once.
    fn counted(
        &self,
        kb: &ResidentKb,
        caller: &Caller,
        received: std::time::Instant,
        answered: Result<Response>,
    ) -> Result<Response> {
        if let Ok(Response { outcome, .. }) = &answered {
            kb.traffic.count(outcome.tier);
            if outcome.tier == Tier::Origin {
                self.ledger.hits.count_miss(&kb.name, caller);
            }
            self.metrics.time_answer(*outcome, received.elapsed());
        }
        answered
    }
}
