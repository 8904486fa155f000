//! A miss: asks the origin in a task that outlives the client, then stores its answer and hands it to the learner.

use std::{sync::Arc, time::Instant};

use askonce_core::{
    answer::AnswerKind,
    ids::IntentId,
    outcome::{CacheStatus, Outcome, Purpose, Reason, Tier},
    refresh::Doublings,
};
use askonce_store::{Intent, Made, NoAnswer, Placed, random_id};
use tokio::sync::oneshot;
use tokio_util::task::TaskTracker;

use super::{
    fill_lock::{FillLock, RESULT_LIFETIME},
    lookup::Hit,
    responder::Responder,
    single_flight::{FillResult, Flight, StaleFallback},
};
use crate::{
    access::Limits,
    answers::{AnswerCopy, Answers},
    clock::Clock,
    error::{Error, Result},
    learner::Learner,
    ledger::Payer,
    matcher::{Match, Standings},
    origins::{Origins, Outlet, Produced, Shortfall, fallback, offer_choices},
    query::{Endpoint, Query, policy::Stores, recipe::Recipe},
    response::{Response, Timings},
    storage::Storage,
};

pub(crate) struct Filler {
    pub storage: Arc<Storage>,
    pub limits: Arc<Limits>,
    pub origins: Arc<Origins>,
    pub answers: Arc<Answers>,
    pub learner: Arc<Learner>,
    pub responder: Arc<Responder>,
    pub tasks: TaskTracker,
    pub clock: Clock,
}

pub(super) struct Miss {
    pub reason: Reason,
    pub placement: Placement,
    pub timings: Timings,
}

/// Where the origin's answer belongs.
pub(super) enum Placement {
    /// In an intent of its own, until learning finds it a better one. The question may be `leaving` one.
    New { matched: Option<Standings>, leaving: Option<IntentId>, was_unanswered: bool },
    /// The question is this intent's canonical one.
    Replacing(Intent),
    /// The cache had an answer, and the origin was asked all the same.
    Beside { hit: Hit, matched: Option<Box<Match>> },
}

impl Placement {
    /// Drawn anew for a new one.
    pub fn intent(&self) -> IntentId {
        match self {
            Self::New { .. } => IntentId(random_id()),
            Self::Replacing(intent) => intent.id,
            Self::Beside { hit, .. } => hit.copy.intent,
        }
    }
}

/// Those who may be waiting for this question's answer, in this process and in the fleet.
#[derive(Default)]
pub(super) struct Waiters {
    /// False once it is known that its answer will be its own.
    pub is_shared: bool,
    pub flight: Option<Flight>,
    pub lock: Option<FillLock>,
    /// Is sent the origin's answer, to try a template on.
    pub trial: Option<oneshot::Sender<Produced>>,
}

impl Waiters {
    /// Leaves the answer that is being replaced for those whose deadline may come first.
    pub fn offer_stale(&self, miss: &Miss, own: Option<&StaleFallback>) {
        if let Placement::Replacing(old) = &miss.placement {
            self.flight.iter().for_each(|flight| flight.offer(old));
            own.iter().for_each(|own| drop(own.set(old.clone())));
        }
    }

    pub async fn end(self, result: FillResult) {
        if let Some(lock) = self.lock {
            lock.end(&result).await;
        }
        if let Some(flight) = self.flight {
            flight.end(result);
        }
    }
}

impl Filler {
    pub(super) async fn fill(
        self: &Arc<Self>,
        query: Arc<Query>,
        miss: Miss,
        mut waiters: Waiters,
        stream: bool,
    ) -> Result<Response> {
        let Miss { reason, placement, timings } = miss;
        // One that went to the verifier was counted there.
        if timings.verified.is_none() && query.purpose != Purpose::WarmUp {
            self.limits.count_miss(&query.metadata.caller).await?;
        }
        let outcome = Outcome::new(Tier::Origin, reason);
        if outcome.status() == CacheStatus::Miss && query.purpose == Purpose::Answer {
            query.kb.traffic.note_miss(reason);
        }
        let intent = placement.intent();
        let (id, started) = (self.responder.id(&query, intent), Instant::now());
        let (mut outlet, head) = Outlet::new(stream);
        let (filler, asked, payer) =
            (Arc::clone(self), Arc::clone(&query), Payer { request: Some(id), ..query.payer() });
        self.tasks.spawn(async move {
            // What has just failed the lookup would fail retrieval too, and hold the question up again.
            let produced = if reason == Reason::StoreUnavailable && asked.is_grounded() {
                Ok(fallback(&asked, Reason::RetrievalFailed, None))
            } else {
                let lacks_vector = reason == Reason::EmbedderUnavailable;
                let query = if lacks_vector { Arc::new(asked.without_vector()) } else { Arc::clone(&asked) };
                filler.origins.consult(&query, &payer, asked.purpose, &mut outlet).await
            };
            // What follows is boxed, so that an open stream does not carry its state.
            let produced = match (produced, &placement) {
                (Ok(produced), Placement::New { matched: Some(matched), .. }) => {
                    Ok(Box::pin(filler.with_choices(&asked, produced, matched)).await)
                }
                (produced, _) => produced,
            };
            let (produced, result) =
                Box::pin(filler.conclude(&asked, produced, intent, placement, reason)).await;
            if let Some((trial, produced)) = waiters.trial.take().zip(produced.as_ref().ok()) {
                let _ = trial.send(produced.without_completion());
            }
            waiters.end(result).await;
            // Last, so that a client that has its whole answer finds it stored.
            outlet.finish(produced);
        });
        let (body, shortfall) = head.await.unwrap_or(Err(Error::Interrupted))?;
        let timings = Timings { origin: Some(started.elapsed()), ..timings };
        Ok(Shortfall::mark(shortfall, self.responder.response(&query, id, outcome, timings, body)))
    }

    /// The ladder's last rungs, for a miss that no model answered: a stale answer, then the fallback text.
    pub(super) fn last_resort(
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
        let may_downgrade = query.metadata.may_downgrade;
        if let Some(old) = old.filter(|old| may_downgrade && self.answers.is_stale_fallback(query, old)) {
            let shortfall = Shortfall { reason, age: Some(self.clock.now().since(old.made.at)) };
            return Ok(Produced { shortfall: Some(shortfall), ..Produced::unkept(Arc::clone(&old.answer)) });
        }
        match (failed, &query.endpoint) {
            (Err(Error::Unavailable { failure: Some(failure), .. }), Endpoint::Chat(_)) if !may_downgrade => {
                Err(failure.into())
            }
            (Err(error), Endpoint::Chat(body)) if !may_downgrade || !body.expects_plain_text() => Err(error),
            (Err(_), _) => Ok(fallback(query, reason, None)),
            (fallback, _) => fallback,
        }
    }

    /// With no origin to ask, the FAQs that the vote was unsure of are offered to the customer.
    async fn with_choices(&self, query: &Query, produced: Produced, matched: &Standings) -> Produced {
        if produced.shortfall.is_none_or(|shortfall| shortfall.reason != Reason::NoOrigin) {
            return produced;
        }
        let choices = async {
            let choices = matched.choices(query, &self.storage.db.bars(query.question.key()).await?);
            // What a customer chooses is learned in this scope, which no stored answer has made known.
            if !choices.is_empty() && query.policy().stores == Stores::ByMeaning {
                self.storage.db.touch_scope(query.kb.id, query.sharing.scope, &Recipe::of(query)).await?;
            }
            Result::<_>::Ok(choices)
        };
        match self.storage.promptly(choices).await {
            Ok(choices) => offer_choices(query, produced, &choices),
            Err(_) => produced,
        }
    }

    /// What the client gets, and what those who waited for it do.
    async fn conclude(
        &self,
        query: &Arc<Query>,
        produced: Result<Produced>,
        intent: IntentId,
        placement: Placement,
        reason: Reason,
    ) -> (Result<Produced>, FillResult) {
        match &produced {
            // Neither an outage nor a gap in the knowledge.
            Ok(Produced { shortfall: Some(Shortfall { reason: Reason::ContentFilter, .. }), .. }) => {
                (produced, FillResult::Unshared)
            }
            Ok(whole) if whole.answer.kind != AnswerKind::Fallback || !self.origins.exists_for(&query.kb) => {
                if query.kb.settings.shadow && reason != Reason::StoreUnavailable {
                    let would_hit = matches!(placement, Placement::Beside { .. });
                    let _ = self
                        .storage
                        .promptly(self.learner.count_in_shadow(query.kb.id, would_hit, whole.cost))
                        .await;
                }
                let copy = self.record(query, whole, intent, placement, reason).await;
                let shared = |copy| FillResult::Shared(Hit::of(copy, Tier::Coalesced, Reason::JoinedFill));
                (produced, copy.map_or(FillResult::Unshared, shared))
            }
            Err(Error::Provider(failure)) if failure.is_clients_fault() => (produced, FillResult::Unshared),
            _ => {
                let old = if let Placement::Replacing(old) = &placement { Some(old) } else { None };
                (self.last_resort(query, old, produced), FillResult::Abandoned)
            }
        }
    }

    /// Returns the copy that others asking the same may be given.
    pub(super) async fn record(
        &self,
        query: &Arc<Query>,
        produced: &Produced,
        intent: IntentId,
        placement: Placement,
        reason: Reason,
    ) -> Option<Arc<AnswerCopy>> {
        let (Self { storage, answers, learner, .. }, policy) = (self, query.policy());
        // The database has just failed this question, and would only hold up its answer.
        let has_database = reason != Reason::StoreUnavailable;
        let made = answers.made(query, produced, intent);
        let made = made.as_ref();
        // A smaller model's answer is only copied, and teaches the matcher nothing.
        let is_kept = policy.may_store() && produced.shortfall.is_none();
        if produced.is_unanswered()
            && has_database
            && let Err(error) = answers.add_unanswered(query, produced, made.filter(|_| is_kept)).await
        {
            tracing::warn!(%error, kb = %query.kb.name, "an unanswered question was left out of the queue");
        }

        let made = made?;
        let is_looked_up =
            produced.answer.kind == AnswerKind::Generated && policy.may_store() && has_database;
        if is_looked_up
            && matches!(storage.promptly(answers.is_marked_wrong(query, &produced.answer)).await, Ok(true))
        {
            return None;
        }
        let id = if produced.is_unanswered() {
            NoAnswer::id_of(query.key())
        } else {
            produced.faq.unwrap_or(intent)
        };
        let copy = answers.copy_of_new(query, produced, id, made);
        if !policy.may_store() {
            return policy
                .coalesces
                .then(|| Arc::new(AnswerCopy { until: self.clock.now() + RESULT_LIFETIME, ..copy }));
        }
        if query.purpose == Purpose::Answer && !produced.is_unanswered() {
            self.responder.ledger.hits.count_asking(id);
        }
        let stored = match placement {
            Placement::Beside { hit, matched } => {
                if is_kept {
                    self.reconsider(query, produced, made, hit, matched.map(|it| *it)).await;
                }
                return None;
            }
            _ if !is_kept || !has_database => Ok(()),
            Placement::Replacing(old) => {
                storage.promptly(answers.replace(query, produced, made, &old, Doublings(0))).await
            }
            Placement::New { matched, leaving, was_unanswered } => {
                let stored = async {
                    if let Some(old) = leaving {
                        answers.detach(query, old).await?;
                    }
                    if was_unanswered && !produced.is_unanswered() {
                        answers.close_unanswered(query.key()).await?;
                    }
                    let can_embed = reason != Reason::EmbedderUnavailable;
                    let placed = answers.insert(query, produced, made, intent, can_embed).await?;
                    let (left, own) = (
                        leaving.filter(|old| query.may_be_given(*old)),
                        (placed == Placed::Done).then_some(intent),
                    );
                    learner.learn_from_miss(query, matched, left, produced, own);
                    Result::<()>::Ok(())
                };
                storage.promptly(stored).await
            }
        };
        if let Err(error) = stored {
            tracing::warn!(%error, kb = %query.kb.name, "an answer is kept only as a short-lived copy");
        }
        let copy = Arc::new(copy);
        answers.keep(query, &copy).await;
        Some(copy)
    }

    /// The origin has answered what the cache could have: that is a free audit, or a newer answer.
    async fn reconsider(
        &self,
        query: &Arc<Query>,
        produced: &Produced,
        made: &Made,
        hit: Hit,
        matched: Option<Match>,
    ) {
        let Some(old) = hit.intent else { return };
        if query.metadata.control.no_cache && old.faq.is_none() && old.question.key() == query.question.key()
        {
            let replaced = self.answers.replace(query, produced, made, &old, Doublings(0));
            if let Err(error) = self.storage.within(2 * self.storage.deadline, replaced).await {
                tracing::warn!(%error, kb = %query.kb.name, "a newer answer could not be stored");
            }
        } else if let Some(matched) = matched {
            self.learner.audit_against(query, matched.winner.intent.id, Some(matched), produced);
        }
    }
}
