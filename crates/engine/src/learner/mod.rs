//! Learning, all of it off the request path: lessons from misses, audits of hits, and the judge behind both.
//!
//! The gateway and `askonce eval` run this same loop. It knows nothing of HTTP.

mod audits;
pub(crate) mod findings;
pub(crate) mod judge;
mod lessons;
mod queue;
#[cfg(test)]
mod tests;
mod worker;

use std::{collections::HashSet, sync::Arc, time::Duration};

use askonce_core::{ids::KbId, money::Money, scope::ExactKey};
use askonce_store::{Counter, StoreError};
use moka::sync::Cache;
use parking_lot::Mutex;

use self::{
    judge::Judge,
    queue::{Job, Queue},
};
use crate::{
    access::Limits,
    answers::Answers,
    config::MatchingConfig,
    error::Result,
    matcher::Matcher,
    origins::Origins,
    query::{Query, recipe::Recipes},
    snapshots::{Snapshot, Snapshots},
    storage::Storage,
};

/// One question is audited at most once in this long, however hot it is and whoever complains.
const AUDITS_APART: Duration = Duration::from_secs(600);

/// Gives a number from 0 to 1, by which audits are drawn.
pub type Draw = Box<dyn Fn() -> f32 + Send + Sync>;

pub(crate) struct Learner {
    pub config: MatchingConfig,
    /// With none, only identical answers are the same.
    pub judge: Option<Judge>,
    pub draw: Draw,
    pub storage: Arc<Storage>,
    pub snapshots: Arc<Snapshots>,
    pub limits: Arc<Limits>,
    pub recipes: Arc<Recipes>,
    pub matcher: Arc<Matcher>,
    pub origins: Arc<Origins>,
    pub answers: Arc<Answers>,
    pub work: Work,
}

/// What is queued, and what need not be queued again.
pub(crate) struct Work {
    pub queue: Queue,
    audited: Cache<ExactKey, ()>,
    rehearsals: Mutex<HashSet<KbId>>,
}

impl Default for Work {
    fn default() -> Self {
        let audited = Cache::builder().max_capacity(20_000).time_to_live(AUDITS_APART).build();
        Self { queue: Queue::default(), audited, rehearsals: Mutex::default() }
    }
}

impl Learner {
    /// After an edit of one FAQ, which should not wait for it.
    pub fn rehearse_later(&self, kb: KbId) {
        let mut queued = self.work.rehearsals.lock();
        if !queued.contains(&kb) && self.work.queue.push(Job::Rehearsal(kb)) {
            queued.insert(kb);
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
        Ok(self.judge.is_some() || self.storage.db.counted(kb, Counter::RepeatedAnswers).await? > 0)
    }

    /// Takes one call from the knowledge base's hourly allowance, which the fleet shares.
    async fn may_spend(&self, query: &Query) -> Result<bool> {
        if self.limits.count_miss(&query.metadata.caller).await.is_err() {
            return Ok(false);
        }
        let calls = self.storage.db.count(query.kb.id, Counter::LearningCalls, 1).await?;
        let cap = i64::from(self.config.max_learning_calls_per_hour);
        if calls == cap + 1 {
            tracing::warn!(kb = %query.kb.name, cap, "judging and audits pause for the rest of the hour");
        }
        if calls > cap {
            self.work.queue.count_dropped();
        }
        Ok(calls <= cap)
    }
}
