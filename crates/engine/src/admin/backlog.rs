//! This instance's background work, counted or awaited.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::{sleep, timeout};

use super::{
    Admin,
    handle::{GatewayHandle, may},
};

/// This instance's unfinished background work.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Backlog {
    /// The sum of the next four.
    pub pending: usize,
    pub fills: usize,
    pub lessons: usize,
    pub reembedding_kbs: usize,
    pub ledger_rows: usize,
    /// Lessons and audits left out since the start, for a full queue or the cap on spend.
    pub lessons_dropped: u64,
    /// Vector indexes are being looked after. Until a large space has its own, it is searched more slowly.
    pub indexing: bool,
}

impl GatewayHandle<may::Monitor> {
    /// Waits up to `within` for the background work that is under way.
    pub async fn settle(&self, within: Duration) -> Backlog {
        let Admin { ledger, answers, .. } = &*self.admin;
        let settled = async {
            while self.backlog().pending > ledger.unwritten() {
                sleep(Duration::from_millis(5)).await;
            }
            ledger.flush().await?;
            answers.evict().await
        };
        if let Ok(Err(error)) = timeout(within, settled).await {
            tracing::warn!(%error, "background work could not be finished");
        }
        self.backlog()
    }

    fn backlog(&self) -> Backlog {
        let Admin { pipeline, warm_up, embeddings, learner, ledger, maintenance, .. } = &*self.admin;
        // In the order in which work is handed on, so that none is missed between two counts.
        let (fills, reembedding_kbs) =
            (pipeline.tasks.len() + warm_up.pending(), embeddings.reembedding.read().len());
        let (lessons, ledger_rows) = (learner.work.queue.pending(), ledger.unwritten());
        Backlog {
            pending: fills + lessons + reembedding_kbs + ledger_rows,
            fills,
            lessons,
            reembedding_kbs,
            ledger_rows,
            lessons_dropped: learner.work.queue.dropped(),
            indexing: maintenance.is_indexing(),
        }
    }
}
