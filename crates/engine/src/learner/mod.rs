//! Learning, all of it off the request path: lessons from misses and picks, audits of hits, and phrasings for FAQs.
//! Under the same cap it drafts FAQs and looks for contradictions, when an operator asks.
//!
//! The gateway and `askonce eval` run this same loop. It knows nothing of HTTP.

mod audits;
pub(crate) mod contradictions;
pub(crate) mod drafts;
pub(crate) mod findings;
mod inquiries;
mod lessons;
mod phrasings;
mod picks;
mod queue;
#[cfg(test)]
mod tests;
mod worker;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use askonce_core::{
    ids::KbId,
    matching::{
        learning::Opinion,
        prompts::{JudgePrompt, WriterPrompt, Written},
    },
    money::Money,
    outcome::Reason,
    scope::ExactKey,
};
use askonce_store::{Counter, StoreError};
use moka::sync::Cache;
use parking_lot::Mutex;

use self::queue::{Chore, Job, Queue};
use crate::{
    access::Limits,
    answers::Answers,
    assistant::Assistant,
    clock::Clock,
    config::MatchingConfig,
    error::{Error, Result},
    matcher::Matcher,
    models::Embeddings,
    origins::Origins,
    query::{Query, recipe::Recipes},
    snapshots::{Snapshot, Snapshots},
    storage::Storage,
    templates::Templates,
    verifier::Verifier,
};

/// One question is audited at most once in this long, however hot it is and whoever complains.
const AUDITS_APART: Duration = Duration::from_secs(600);

/// A rehearsal reads every phrasing, and one edit barely moves it among many. So it waits for an edit to so many.
const REHEARSED_FOR_AN_EDIT: usize = 200;

/// Gives a number from 0 to 1, by which audits are drawn.
pub type Draw = Box<dyn Fn() -> f32 + Send + Sync>;

/// Gives one opinion for each candidate.
pub type JudgeStandIn = Box<dyn Fn(&JudgePrompt) -> Vec<Opinion> + Send + Sync>;
pub type WriterStandIn = Box<dyn Fn(&WriterPrompt) -> Written + Send + Sync>;

pub(crate) struct Learner {
    pub config: MatchingConfig,
    /// With none, only identical answers are the same.
    pub judge: Option<Assistant<JudgeStandIn>>,
    pub writer: Option<Assistant<WriterStandIn>>,
    pub verifier: Option<Arc<Verifier>>,
    pub draw: Draw,
    pub storage: Arc<Storage>,
    pub snapshots: Arc<Snapshots>,
    pub limits: Arc<Limits>,
    pub templates: Arc<Templates>,
    pub recipes: Arc<Recipes>,
    pub embeddings: Arc<Embeddings>,
    pub matcher: Arc<Matcher>,
    pub origins: Arc<Origins>,
    pub answers: Arc<Answers>,
    pub work: Work,
    pub clock: Clock,
}

/// What is queued, and what need not be queued again.
pub(crate) struct Work {
    pub queue: Queue,
    audited: Cache<ExactKey, ()>,
    chores: Mutex<HashSet<(Chore, KbId)>>,
    unrehearsed_edits: Mutex<HashMap<KbId, usize>>,
}

impl Default for Work {
    fn default() -> Self {
        let audited = Cache::builder().max_capacity(20_000).time_to_live(AUDITS_APART).build();
        Self {
            queue: Queue::default(),
            audited,
            chores: Mutex::default(),
            unrehearsed_edits: Mutex::default(),
        }
    }
}

impl Learner {
    /// After an edit of one FAQ, which should not wait for it.
    pub fn note_edit(&self, kb: &Snapshot) {
        let mut unrehearsed = self.work.unrehearsed_edits.lock();
        let edits = unrehearsed.remove(&kb.id).unwrap_or(0) + 1;
        if edits * REHEARSED_FOR_AN_EDIT >= kb.faqs.phrasings() {
            self.queue_chore(Chore::Rehearsal, kb.id);
        } else {
            unrehearsed.insert(kb.id, edits);
        }
        self.derive_later(kb.id);
    }

    /// For the edits that were too few to bring a rehearsal by themselves.
    pub fn rehearse_edited(&self) {
        let edited = std::mem::take(&mut *self.work.unrehearsed_edits.lock());
        edited
            .into_keys()
            .filter(|kb| self.snapshots.by_id(*kb).is_some())
            .for_each(|kb| self.queue_chore(Chore::Rehearsal, kb));
    }

    /// For the FAQs that are new or have changed.
    pub fn derive_later(&self, kb: KbId) {
        self.queue_chore(Chore::Deriving, kb);
    }

    fn queue_chore(&self, chore: Chore, kb: KbId) {
        let mut queued = self.work.chores.lock();
        if !queued.contains(&(chore, kb)) && self.work.queue.push(Job::Chore(chore, kb)) {
            queued.insert((chore, kb));
        }
    }

    pub async fn can_audit(&self, kb: &Snapshot) -> Result<bool> {
        Ok(self.config.audits && self.origins.exists_for(kb) && self.can_compare_answers(kb.id).await?)
    }

    pub async fn count_in_shadow(&self, kb: KbId, would_hit: bool, cost: Money) -> Result<(), StoreError> {
        let db = &self.storage.db;
        db.count(kb, Counter::ShadowRequests, 1).await?;
        if would_hit {
            db.count(kb, Counter::ShadowHits, 1).await?;
            db.count(kb, Counter::ShadowSaved, cost.nanos()).await?;
        }
        Ok(())
    }

    /// Without a judge, other words mean another answer only from an origin that is known to repeat itself.
    async fn can_compare_answers(&self, kb: KbId) -> Result<bool> {
        let has_judge = self.judge.is_some() && !self.judge_is_fooled(kb).await?;
        Ok(has_judge || self.storage.db.counted(kb, Counter::RepeatedAnswers).await? > 0)
    }

    async fn judge_is_fooled(&self, kb: KbId) -> Result<bool> {
        let Some(verifier) = &self.verifier else { return Ok(false) };
        Ok(verifier.trust(kb).await?.judge_is_fooled())
    }

    async fn may_spend(&self, query: &Query) -> Result<bool> {
        Ok(self.limits.count_miss(&query.metadata.caller).await.is_ok()
            && self.is_within_cap(&query.kb).await?)
    }

    /// For a search whose finding nothing is taken to mean that there is nothing.
    fn require_vectors(&self, kb: &Snapshot) -> Result<()> {
        if self.embeddings.is_reembedding(kb.id) {
            Err(Error::unavailable(Reason::Reembedding))
        } else {
            Ok(())
        }
    }

    /// As [`Self::is_within_cap`], for a call that an operator is waiting for.
    async fn require_within_cap(&self, kb: &Snapshot) -> Result<()> {
        let limit = self.config.max_learning_calls_per_hour;
        self.is_within_cap(kb).await?.then_some(()).ok_or_else(|| {
            Error::Conflict(format!(
                "this hour's {limit} calls are used up (`matching.max_learning_calls_per_hour`); try again in the next"
            ))
        })
    }

    /// Takes one call from the knowledge base's hourly allowance, which the fleet shares.
    async fn is_within_cap(&self, kb: &Snapshot) -> Result<bool> {
        let calls = self.storage.db.count(kb.id, Counter::LearningCalls, 1).await?;
        let cap = i64::from(self.config.max_learning_calls_per_hour);
        if calls == cap + 1 {
            tracing::warn!(kb = %kb.name, cap, "judging, audits and writing pause for the rest of the hour");
        }
        if calls > cap {
            self.work.queue.count_dropped();
        }
        Ok(calls <= cap)
    }
}
