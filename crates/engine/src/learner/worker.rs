//! Works off the learner's queue.

use std::sync::Arc;

use super::{Learner, queue::Job};
use crate::error::{Error, Result};

impl Learner {
    pub const WORKERS: usize = 4;

    pub async fn run(self: Arc<Self>) {
        loop {
            // A model that is being spared has said so in the log already.
            if let Some(error) =
                self.do_next().await.err().filter(|it| !matches!(it, Error::Unavailable { .. }))
            {
                tracing::warn!(%error, "a lesson was left unlearned");
            }
        }
    }

    /// Waits for a job, and does it.
    pub async fn do_next(&self) -> Result<()> {
        let (job, _place) = self.work.queue.next().await.ok_or(Error::Interrupted)?;
        match job {
            Job::Miss(case, own) => self.study_miss(*case, own).await,
            Job::Audit(audit) => self.carry_out_audit(*audit).await,
            Job::Rehearsal(kb) => {
                self.matcher.calibrations.rehearse(kb, || _ = self.work.rehearsals.lock().remove(&kb)).await
            }
        }
    }
}
