//! A question's way, whichever endpoint it came by. [`Pipeline::answer`] and the three functions below it have its
//! steps in order.
//!
//! It knows no SQL, no Redis command and no wire format.

mod fill;
mod fill_lock;
pub(crate) mod lookup;
mod plan;
mod refresh;
mod responder;
mod single_flight;
#[cfg(test)]
mod tests;
mod trial;
mod verify;
pub(crate) mod warm_up;

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use askonce_core::{
    answer::AnswerKind,
    cache_control::CacheControl,
    ids::IntentId,
    outcome::{Purpose, Reason, Tier},
};
use futures_util::{TryFutureExt, future::BoxFuture};
use tokio::{runtime::Handle, time::timeout_at};
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

pub(crate) use self::{
    fill::Filler,
    fill_lock::FillLocks,
    refresh::Refresher,
    responder::Responder,
    single_flight::{SingleFlight, StaleFallback},
    trial::Trials,
    verify::VerifiedTier,
};
use self::{
    fill::Waiters,
    fill_lock::Turn,
    lookup::{Found, Hit, Lookup, Tiers},
    plan::Plan,
    single_flight::{FillResult, MOST_WAITS, Role},
};
use crate::{
    answers::Answers,
    error::{Error, Result},
    learner::Learner,
    matcher::Match,
    metrics::Metrics,
    query::Query,
    response::{Body, Response, Timings},
    snapshots::Snapshots,
};

/// Left for the answer to reach a client that has set a deadline.
const DELIVERY_TIME: Duration = Duration::from_millis(10);

pub(crate) struct Pipeline {
    pub metrics: Arc<Metrics>,
    pub snapshots: Arc<Snapshots>,
    pub answers: Arc<Answers>,
    pub learner: Arc<Learner>,
    pub tiers: Arc<Tiers>,
    pub verified: Option<VerifiedTier>,
    pub single_flight: SingleFlight,
    pub fill_locks: FillLocks,
    pub filler: Arc<Filler>,
    pub trials: Arc<Trials>,
    pub refresher: Arc<Refresher>,
    pub responder: Arc<Responder>,
    pub tasks: TaskTracker,
    pub background: Handle,
}

/// How the client wants its answer.
#[derive(Clone, Default)]
pub(crate) struct Delivery {
    pub stream: bool,
    /// It would like a `Repeat` of a memory hit, and nothing but the answer comes of its request.
    pub repeats: bool,
    /// Set if it has a deadline.
    pub stale: Option<StaleFallback>,
}

/// A step either answers the question, or hands this on.
type Step<T> = Result<ControlFlow<Response, T>>;

impl Pipeline {
    pub async fn answer(self: &Arc<Self>, query: Arc<Query>, delivery: &Delivery) -> Result<Response> {
        // 1. Memory.
        match self.answer_from_memory(&query, delivery.repeats) {
            Some(response) => Ok(response),
            // Boxed, so that a memory hit does not carry the state of a miss.
            None => Box::pin(self.answer_past_memory(query, delivery, true)).await,
        }
    }

    async fn answer_past_memory(
        self: &Arc<Self>,
        query: Arc<Query>,
        delivery: &Delivery,
        may_restart: bool,
    ) -> Result<Response> {
        // 2. Decide the policy, and if that allows, wait for the same question where it is under way in this process.
        let waiters = Waiters { is_shared: query.policy().coalesces, ..Waiters::default() };
        let (query, waiters) = match self.join_or_lead(query, waiters, delivery).await? {
            ControlFlow::Break(response) => return Ok(response),
            ControlFlow::Continue(led) => led,
        };
        // 3. The exact tier, then the semantic one.
        let copies = self.tiers.look_up_copies(&query).await;
        self.answer_past_copies((query, copies), waiters, delivery.clone(), may_restart).await
    }

    /// With no copy found, the rest is slow, and moves to threads on which no hit queues behind it.
    fn answer_past_copies(
        self: &Arc<Self>,
        (query, copies): (Arc<Query>, Lookup),
        waiters: Waiters,
        delivery: Delivery,
        may_restart: bool,
    ) -> BoxFuture<'static, Result<Response>> {
        let stays = matches!(copies.found, Found::Hit(_)) || Handle::current().id() == self.background.id();
        let this = Arc::clone(self);
        let rest = Box::pin(async move {
            let looked_up = this.tiers.look_up_currently(query, Some(copies)).await?;
            this.answer_past_lookup(looked_up, waiters, &delivery, may_restart).await
        });
        if stays {
            return rest;
        }
        Box::pin(
            AbortOnDropHandle::new(self.background.spawn(rest)).unwrap_or_else(|_| Err(Error::Interrupted)),
        )
    }

    async fn answer_past_lookup(
        self: &Arc<Self>,
        looked_up: (Arc<Query>, Lookup),
        mut waiters: Waiters,
        delivery: &Delivery,
        may_restart: bool,
    ) -> Result<Response> {
        if let (query, Lookup { matched: Some(matched), .. }) = &looked_up {
            self.tiers.matcher.note_asked(query, matched);
        }
        // 4. The verifier, if the vote was unsure.
        let (query, lookup) = match &self.verified {
            Some(tier) => Box::pin(tier.reconsider(&self.tiers, looked_up, waiters.flight.as_ref())).await?,
            None => looked_up,
        };
        let miss = match Plan::of(&query, lookup, may_restart)? {
            Plan::Serve { hit, matched, timings } => {
                return Ok(self.serve_found(&query, hit, matched.map(|it| *it), timings, waiters).await);
            }
            Plan::Refill { canonical, intent } => {
                drop(waiters);
                return self.refill(query, canonical, intent, delivery).await;
            }
            Plan::Fill(miss) => miss,
        };
        waiters.offer_stale(&miss, delivery.stale.as_ref());
        // 5. Wait for the same question, if it is under way in another instance.
        let (query, theirs) = self.lock_or_wait(query, &mut waiters).await?;
        match theirs {
            Some(hit) if self.answers.accepts(&query, &hit.copy) => {
                waiters.end(FillResult::Shared(hit.clone())).await;
                return Ok(self.serve(&query, &hit, miss.timings));
            }
            // The knowledge base changed during the wait, so all that was looked up is in doubt.
            Some(_) if may_restart => {
                drop(waiters);
                return Box::pin(self.answer_past_memory(query, delivery, false)).await;
            }
            _ => {}
        }
        // 6. The origin. Its answer is recorded, stored and handed to the learner.
        waiters.trial = self.trials.follow(&query);
        self.filler.fill(query, miss, waiters, delivery.stream).await
    }

    /// For a replay, which reads the lookup first, and whose questions come one at a time.
    pub async fn answer_looked_up(self: &Arc<Self>, query: Arc<Query>, lookup: Lookup) -> Result<Response> {
        Box::pin(self.answer_past_lookup((query, lookup), Waiters::default(), &Delivery::default(), true))
            .await
    }

    /// Gives the best that there is at the deadline, while `work` goes on. `query` is only for that case.
    pub async fn by_deadline<F>(
        &self,
        deadline: Duration,
        query: &Query,
        work: impl FnOnce(StaleFallback) -> F,
    ) -> Result<Response>
    where
        F: Future<Output = Result<Response>> + Send + 'static,
    {
        let stale = StaleFallback::default();
        let answered = self.tasks.spawn(work(Arc::clone(&stale)));
        let deadline = query.metadata.received + deadline.saturating_sub(DELIVERY_TIME).max(deadline / 2);
        if let Ok(answered) = timeout_at(deadline.into(), answered).await {
            return answered.unwrap_or(Err(Error::Interrupted));
        }
        let best = self.filler.last_resort(query, stale.get(), Err(Error::unavailable(Reason::Deadline)))?;
        Ok(self.responder.at_deadline(query, best))
    }

    fn answer_from_memory(self: &Arc<Self>, query: &Arc<Query>, repeats: bool) -> Option<Response> {
        let hit = self.tiers.in_memory(query)?;
        let audit_is_open = self.learner.draw_audit(query, &hit.copy, None, None);
        let response = self.serve(query, &hit, Timings::default());
        // A repeat draws no audit.
        let is_settled = repeats && !audit_is_open && !response.outcome.stale && !hit.copy.degraded;
        Some(Response {
            repeat: is_settled.then(|| self.responder.repeat_of(query, &hit.copy)).flatten(),
            ..response
        })
    }

    async fn join_or_lead(
        self: &Arc<Self>,
        mut query: Arc<Query>,
        mut waiters: Waiters,
        delivery: &Delivery,
    ) -> Step<(Arc<Query>, Waiters)> {
        for _ in 0..MOST_WAITS {
            if !waiters.is_shared {
                break;
            }
            let waiter = match self.single_flight.join(query.key(), query.kb.stamp()) {
                Role::Waiter(waiter) => waiter,
                Role::Owner(flight) => {
                    waiters.flight = Some(flight);
                    break;
                }
            };
            let _waiting = self.metrics.waiting();
            let result = waiter.result(delivery.stale.as_ref()).await;
            query = query.up_to_date(&self.snapshots)?;
            match result {
                FillResult::Shared(hit) if self.answers.accepts(&query, &hit.copy) => {
                    return Ok(ControlFlow::Break(self.serve(&query, &hit, Timings::default())));
                }
                FillResult::Unshared => waiters.is_shared = false,
                FillResult::Shared(_) | FillResult::Abandoned => {}
            }
            if let Some(response) = self.answer_from_memory(&query, false) {
                return Ok(ControlFlow::Break(response));
            }
        }
        Ok(ControlFlow::Continue((query, waiters)))
    }

    async fn refill(
        self: &Arc<Self>,
        query: Arc<Query>,
        canonical: Arc<Query>,
        intent: IntentId,
        delivery: &Delivery,
    ) -> Result<Response> {
        let response = Box::pin(self.answer_past_memory(canonical, delivery, false)).await?;
        // That an FAQ answers the canonical question says nothing of this one.
        if matches!(&response.body, Body::Whole(answer) if answer.kind == AnswerKind::Curated) {
            return Box::pin(self.answer_past_memory(query, delivery, false)).await;
        }
        Ok(Response { id: self.responder.id(&query, intent), ..response })
    }

    /// Returns another instance's answer, if one came of the wait.
    async fn lock_or_wait(
        &self,
        query: Arc<Query>,
        waiters: &mut Waiters,
    ) -> Result<(Arc<Query>, Option<Hit>)> {
        if !waiters.is_shared {
            return Ok((query, None));
        }
        let stored_meanwhile = self.tiers.in_exact(&query);
        let theirs = match self.fill_locks.take_turn(query.key(), query.kb.stamp(), stored_meanwhile).await {
            Turn::Served(copy) => Some(Hit::of(copy, Tier::Coalesced, Reason::JoinedFill)),
            Turn::Ours(lock) => {
                waiters.lock = lock;
                None
            }
        };
        Ok((query.up_to_date(&self.snapshots)?, theirs))
    }

    /// Copies the hit to the tiers in front of the one that had it, and shares it with those who wait.
    async fn serve_found(
        self: &Arc<Self>,
        query: &Arc<Query>,
        hit: Hit,
        matched: Option<Match>,
        timings: Timings,
        waiters: Waiters,
    ) -> Response {
        if hit.is_copied {
            self.answers.keep_in_memory(query, &hit.copy);
        } else {
            self.answers.keep(query, &hit.copy).await;
        }
        waiters.end(FillResult::Shared(Hit::of(Arc::clone(&hit.copy), hit.tier, hit.reason))).await;
        match matched {
            Some(matched) if hit.tier == Tier::Verified => self.learner.learn_from_pick(query, matched),
            _ => drop(self.learner.draw_audit(query, &hit.copy, hit.intent.as_deref(), matched)),
        }
        self.serve(query, &hit, timings)
    }

    fn serve(self: &Arc<Self>, query: &Arc<Query>, hit: &Hit, timings: Timings) -> Response {
        self.refresher.refresh_if_due(query, &hit.copy);
        if hit.copy.degraded && query.kb.traffic.takes_refill_turn(query.key()) && query.policy().may_store()
        {
            let (this, query) =
                (Arc::clone(self), query.in_background(Purpose::WarmUp, CacheControl::default()));
            self.tasks.spawn(async move { drop(this.answer(query, &Delivery::default()).await) });
        }
        self.responder.of_hit(query, hit, timings)
    }
}
