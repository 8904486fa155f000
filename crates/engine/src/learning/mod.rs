//! Learning, all of it off the request path: a bounded queue of lessons and audits, and its workers.

mod audits;
mod calibrations;
mod judge;
mod lessons;
mod rehearsal;
mod settling;

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

pub(crate) use askonce_core::matching::learning::AUDITS_AFTER_CHANGE;
use askonce_core::{ids::KbId, money::Money, scope::ExactKey};
use askonce_providers::{Catalog, Model};
use askonce_store::{Counter, StoreError};
use moka::sync::Cache;
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    time::timeout,
};
use tokio_util::task::{TaskTracker, task_tracker::TaskTrackerToken};

pub(crate) use self::{audits::AUDIT_RATE_AFTER_CHANGE, calibrations::Calibrations};
use self::{audits::Audit, lessons::Case};
use crate::{Engine, Error, MatchingConfig, Result, StartError, origin::Origin, pipeline::Query};

/// The queue's size in kilobytes. A job takes `JOB_KILOBYTES` and the size of its chat request.
const QUEUE_KILOBYTES: usize = 64 * 1024;
const JOB_KILOBYTES: usize = 16;

/// One question is audited at most once in this long, however hot it is and whoever complains.
const AUDITS_APART: Duration = Duration::from_secs(600);

enum Job {
    Miss(Box<Case>),
    Audit(Box<Audit>),
    Rehearsal(KbId),
}

struct Queued {
    job: Job,
    _room: OwnedSemaphorePermit,
    _pending: TaskTrackerToken,
}

pub(crate) struct Learning {
    /// With none, only identical answers are the same.
    judge: Option<Arc<Model>>,
    sender: mpsc::UnboundedSender<Queued>,
    receiver: tokio::sync::Mutex<mpsc::UnboundedReceiver<Queued>>,
    room: Arc<Semaphore>,
    pending: TaskTracker,
    dropped: AtomicU64,
    audited: Cache<ExactKey, ()>,
    rehearsals_queued: Mutex<HashSet<KbId>>,
    rehearsing: tokio::sync::Mutex<()>,
}

impl Learning {
    pub const WORKERS: usize = 4;

    pub fn new(config: &MatchingConfig, catalog: &Catalog) -> Result<Self, StartError> {
        let judge = match config.judge.as_deref() {
            None => catalog.cheapest(),
            Some("none") => None,
            Some(name) => Some(catalog.get(name).ok_or_else(|| {
                StartError::Config(format!(
                    "`matching.judge` is `{name}`, which is neither one of [[models]] nor `none`"
                ))
            })?),
        };
        let (sender, receiver) = mpsc::unbounded_channel();
        Ok(Self {
            judge: judge.cloned(),
            sender,
            receiver: receiver.into(),
            room: Arc::new(Semaphore::new(QUEUE_KILOBYTES)),
            pending: TaskTracker::new(),
            dropped: AtomicU64::new(0),
            audited: Cache::builder().max_capacity(20_000).time_to_live(AUDITS_APART).build(),
            rehearsals_queued: Mutex::default(),
            rehearsing: tokio::sync::Mutex::default(),
        })
    }

    pub fn judge(&self) -> Option<&str> {
        self.judge.as_deref().map(Model::name)
    }

    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }

    /// What is left after `within` is lost, which costs some hits and no correctness.
    pub async fn finish(&self, within: Duration) {
        self.pending.close();
        let _ = timeout(within, self.pending.wait()).await;
    }

    /// Returns whether there was room.
    fn enqueue(&self, job: Job) -> bool {
        let query = match &job {
            Job::Miss(case) => Some(&case.query),
            Job::Audit(audit) => Some(&audit.query),
            Job::Rehearsal(_) => None,
        };
        let body_bytes = match query.map(|query| &query.origin) {
            Some(Origin::Chat(body)) => serde_json::to_vec(body.fields()).map_or(0, |json| json.len()),
            _ => 0,
        };
        let kilobytes = u32::try_from(JOB_KILOBYTES + body_bytes / 1024).unwrap_or(u32::MAX);
        let Ok(room) = Arc::clone(&self.room).try_acquire_many_owned(kilobytes) else {
            self.dropped.fetch_add(1, Ordering::Relaxed);
            return false;
        };
        self.sender.send(Queued { job, _room: room, _pending: self.pending.token() }).is_ok()
    }
}

impl Engine {
    pub(crate) async fn learn(self) {
        loop {
            let Some(Queued { job, _room, _pending }) = self.learning.receiver.lock().await.recv().await
            else {
                return;
            };
            let done = match job {
                Job::Miss(case) => self.study_miss(*case).await,
                Job::Audit(audit) => self.carry_out_audit(*audit).await,
                Job::Rehearsal(kb) => self.rehearse_queued(kb).await,
            };
            // A model that is being spared has said so in the log already.
            if let Some(error) = done.err().filter(|error| !matches!(error, Error::Unavailable { .. })) {
                tracing::warn!(%error, "a lesson was left unlearned");
            }
        }
    }

    /// Takes one call from the knowledge base's hourly allowance, which the fleet shares.
    async fn may_spend_on_learning(&self, query: &Query) -> Result<bool> {
        if self.count_miss(&query.payer.caller).await.is_err() {
            return Ok(false);
        }
        let calls = self.db.count(query.kb.id, Counter::LearningCalls, 1).await?;
        let cap = i64::from(self.matching.max_learning_calls_per_hour);
        if calls == cap + 1 {
            tracing::warn!(kb = %query.kb.name, cap, "judging and audits pause for the rest of the hour");
        }
        self.learning.dropped.fetch_add(u64::from(calls > cap), Ordering::Relaxed);
        Ok(calls <= cap)
    }

    pub(crate) async fn count_in_shadow(
        &self,
        kb: KbId,
        would_hit: bool,
        cost: Money,
    ) -> Result<(), StoreError> {
        self.db.count(kb, Counter::ShadowRequests, 1).await?;
        if would_hit {
            self.db.count(kb, Counter::ShadowHits, 1).await?;
            self.db.count(kb, Counter::ShadowSaved, cost.nanos()).await?;
        }
        Ok(())
    }
}
