//! The database and Redis, with the database's breaker. While that is open,
//! nothing waits for the database but a probe in the background.

use std::{
    future::pending,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use askonce_store::{Database, Redis, StoreError};
use tokio::time::{sleep, timeout};

use crate::{
    error::{Error, Result},
    metrics::Metrics,
};

const FAILURES_TO_OPEN: u32 = 3;
/// Longer than the time between two polls of the change log.
const SILENCE_TO_OPEN: Duration = Duration::from_millis(300);
const PROBES_APART: Duration = Duration::from_millis(250);

pub(crate) struct Storage {
    pub db: Database,
    pub redis: Option<Arc<Redis>>,
    /// What one question may wait for the two together.
    pub deadline: Duration,
    metrics: Arc<Metrics>,
    failures_in_a_row: AtomicU32,
    answers: AtomicU32,
}

impl Storage {
    pub fn new(db: Database, redis: Option<Arc<Redis>>, deadline: Duration, metrics: Arc<Metrics>) -> Self {
        Self { db, redis, deadline, metrics, failures_in_a_row: 0.into(), answers: 0.into() }
    }

    /// Fails while the breaker is open.
    pub fn check(&self) -> Result<(), StoreError> {
        if self.failures_in_a_row.load(Relaxed) >= FAILURES_TO_OPEN { Err(StoreError::Down) } else { Ok(()) }
    }

    pub fn note_poll(&self, has_failed: bool) {
        if has_failed {
            self.note(false);
        } else {
            self.answers.fetch_add(1, Relaxed);
        }
    }

    fn note(&self, has_answered: bool) {
        if has_answered {
            self.failures_in_a_row.store(0, Relaxed);
            self.answers.fetch_add(1, Relaxed);
        } else if self.check().is_ok() && self.failures_in_a_row.fetch_add(1, Relaxed) + 1 == FAILURES_TO_OPEN
        {
            tracing::warn!("going without the database");
        }
    }

    /// For what a customer waits for.
    pub async fn promptly<T, E: Into<Error>>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T> {
        self.within(self.deadline, work).await
    }

    pub async fn within<T, E: Into<Error>>(
        &self,
        patience: Duration,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        self.check()?;
        let answers = self.answers.load(Relaxed);
        // Work may be late only because it waits for another writer. A read that is answered meanwhile shows that.
        let mut is_only_busy = false;
        let probe = async {
            sleep(patience / 2).await;
            is_only_busy = self.db.ping().await.is_ok();
            pending().await
        };
        let done = tokio::select! {
            biased;
            done = timeout(patience, work) => done,
            never = probe => never,
        };
        let is_silent = done.is_err() && !is_only_busy;
        // It has answered nobody all this while, so this question's next step must not wait for it again.
        if is_silent && patience >= SILENCE_TO_OPEN && self.answers.load(Relaxed) == answers {
            (1..FAILURES_TO_OPEN).for_each(|_| self.note(false));
        }
        let done = done.map_err(|late| Error::Store(late.into())).and_then(|it| it.map_err(Into::into));
        let has_failed = matches!(done, Err(Error::Store(_)));
        // A database on a full disk can still be read.
        self.note(!has_failed || is_only_busy || matches!(done, Err(Error::Store(StoreError::DiskFull))));
        if has_failed {
            self.metrics.count_error("database");
        }
        done
    }

    pub async fn probe_while_open(self: Arc<Self>) {
        loop {
            sleep(PROBES_APART).await;
            if self.check().is_err()
                && let Ok(Ok(())) = timeout(self.deadline, self.db.ping()).await
            {
                tracing::info!("the database answers again");
                self.note(true);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Rig;

    #[tokio::test]
    async fn failures_in_a_row_open_the_breaker_and_a_probe_closes_it() {
        let rig = Rig::configured(|_| {}).await;
        let storage = &rig.parts.storage;
        let call = async |works: bool| {
            storage.promptly(async { works.then_some(()).ok_or(StoreError::Deadline) }).await
        };
        for works in [false, false, true, false, false] {
            assert_eq!(call(works).await.is_ok(), works);
            assert!(storage.check().is_ok());
        }
        assert!(call(false).await.is_err());
        assert!(matches!(call(true).await, Err(Error::Store(StoreError::Down))));

        let closed = async {
            tokio::time::advance(2 * PROBES_APART).await;
            while storage.check().is_err() {
                tokio::task::yield_now().await;
            }
        };
        tokio::select! {
            biased;
            () = Arc::clone(storage).probe_while_open() => panic!("the probe ended"),
            () = closed => call(true).await.unwrap(),
        }
    }
}
