//! The database's breaker. While it is open, nothing waits for the database but a probe in the background.

use std::{
    future::pending,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Duration,
};

use askonce_store::StoreError;
use tokio::time::{sleep, timeout};

use crate::{Engine, Error, Result};

const FAILURES_TO_OPEN: u32 = 3;
/// Longer than the time between two polls of the change log.
const SILENCE_TO_OPEN: Duration = Duration::from_millis(300);
const PROBES_APART: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct DatabaseBreaker {
    failures_in_a_row: AtomicU32,
    answers: AtomicU32,
}

impl DatabaseBreaker {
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
}

impl Engine {
    /// For what a customer waits for.
    pub(crate) async fn with_database<T, E: Into<Error>>(
        &self,
        patience: Duration,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        let breaker = &self.protection.database;
        breaker.check()?;
        let answers = breaker.answers.load(Relaxed);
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
        if is_silent && patience >= SILENCE_TO_OPEN && breaker.answers.load(Relaxed) == answers {
            (1..FAILURES_TO_OPEN).for_each(|_| breaker.note(false));
        }
        let done = done.map_err(|late| Error::Store(late.into())).and_then(|it| it.map_err(Into::into));
        let has_failed = matches!(done, Err(Error::Store(_)));
        // A database on a full disk can still be read.
        breaker.note(!has_failed || is_only_busy || matches!(done, Err(Error::Store(StoreError::DiskFull))));
        if has_failed {
            self.metrics.count_error("database");
        }
        done
    }

    pub(crate) async fn watch_database(self) {
        loop {
            sleep(PROBES_APART).await;
            if self.protection.database.check().is_err()
                && let Ok(Ok(())) = timeout(self.cache.tier_deadline, self.db.ping()).await
            {
                tracing::info!("the database answers again");
                self.protection.database.note(true);
            }
        }
    }
}
