//! Slow work in the background: re-embedding, indexes, and keeping what is learned within its caps.

use std::{sync::Arc, time::Duration};

use askonce_core::text::{fold_script, gist};
use askonce_store::{StoreError, VectorTable};
use tokio::{
    sync::{Mutex, Notify},
    time::{sleep, timeout},
};

use crate::{
    access::Caller,
    answers::Answers,
    clock::Clock,
    error::Result,
    learner::Learner,
    matcher::Matcher,
    models::Embeddings,
    retriever::Words,
    snapshots::{Snapshot, Snapshots},
    storage::Storage,
};

const VECTORS_EVERY: Duration = Duration::from_secs(300);
const INDEXES_EVERY: Duration = Duration::from_secs(60);
const CAPS_EVERY: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_secs(5);
const REEMBEDDED_AT_ONCE: usize = 512;
/// An earlier embedder's vectors are kept this long, so that going back to it costs nothing.
const EMBEDDER_KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

pub(crate) struct Maintenance {
    pub storage: Arc<Storage>,
    pub snapshots: Arc<Snapshots>,
    pub embeddings: Arc<Embeddings>,
    pub matcher: Arc<Matcher>,
    pub answers: Arc<Answers>,
    pub learner: Arc<Learner>,
    pub words: Arc<Words>,
    pub clock: Clock,
    pub indexes_wanted: Notify,
    pub indexing: Mutex<()>,
}

impl Maintenance {
    pub fn is_indexing(&self) -> bool {
        self.indexing.try_lock().is_err()
    }

    pub async fn note_missing_vectors(&self) -> Result<(), StoreError> {
        let kbs = self.storage.db.kbs_lacking_vectors(self.embeddings.id()).await?;
        if !kbs.is_empty() {
            tracing::info!(kbs = kbs.len(), embedder = %self.embeddings.id(), "re-embedding what is stored");
        }
        self.embeddings.reembedding.write().extend(kbs);
        Ok(())
    }

    /// After the first round, this picks up what was stored without a vector: by an instance with another
    /// embedder during an upgrade, or by an edit that raced another.
    pub async fn keep_vectors(self: Arc<Self>) {
        self.embeddings.embedder.arrival().await;
        loop {
            match self.fill_in_vectors().await {
                Ok(()) => sleep(VECTORS_EVERY).await,
                Err(error) => {
                    tracing::warn!(%error, "re-embedding failed, and will be tried again");
                    sleep(RETRY_AFTER).await;
                }
            }
        }
    }

    async fn fill_in_vectors(&self) -> Result<()> {
        self.storage.db.keep_embedder(self.embeddings.id(), self.clock.now() - EMBEDDER_KEPT_FOR).await?;
        let mut kbs = self.embeddings.reembedding.read().clone();
        kbs.extend(self.storage.db.kbs_lacking_vectors(self.embeddings.id()).await?);
        let mut failure = Ok(());
        for id in kbs {
            let done = match self.snapshots.by_id(id) {
                Some(kb) => self.reembed(&kb).await,
                None => Ok(()),
            };
            match done {
                Ok(()) => drop(self.embeddings.reembedding.write().remove(&id)),
                Err(error) => failure = Err(error),
            }
        }
        self.learner.rehearse_edited();
        // Also those of an earlier release, and those that met the cap or a failure.
        self.snapshots
            .all()
            .iter()
            .filter(|kb| !kb.faqs.is_empty())
            .for_each(|kb| self.learner.derive_later(kb.id));
        failure
    }

    async fn reembed(&self, kb: &Snapshot) -> Result<()> {
        let payer = Caller::gateway().payer(&kb.name);
        for table in VectorTable::BOTH {
            loop {
                let items = self
                    .storage
                    .db
                    .unembedded(kb.id, table, self.embeddings.id(), REEMBEDDED_AT_ONCE)
                    .await?;
                if items.is_empty() {
                    break;
                }
                // Stored a batch at a time, so that a provider's failure wastes no call that was paid for.
                for batch in items.chunks(self.embeddings.embedder.batch_size()) {
                    let read = if table == VectorTable::Phrasings { gist } else { fold_script };
                    let texts = Vec::from_iter(batch.iter().map(|item| read(&item.text)));
                    let texts = Vec::from_iter(texts.iter().map(String::as_str));
                    self.storage
                        .db
                        .add_vectors(table, batch, &self.embeddings.of_content(&payer, &texts).await?)
                        .await?;
                }
            }
        }
        self.indexes_wanted.notify_one();
        self.matcher.calibrations.rehearse(kb.id, || ()).await
    }

    pub async fn keep_indexes(self: Arc<Self>) {
        loop {
            let tending = self.indexing.lock().await;
            if let Err(error) = self.words.tend(&self.snapshots.all()).await {
                tracing::warn!(%error, "cannot index the documents' words");
            }
            if let Err(error) = self.sweep().await.and(self.storage.db.tend_indexes().await) {
                tracing::warn!(%error, "cannot tend the database");
            }
            drop(tending);
            let _ = timeout(INDEXES_EVERY, self.indexes_wanted.notified()).await;
        }
    }

    async fn sweep(&self) -> Result<(), StoreError> {
        self.answers.forget_old_questions().await?;
        self.storage.db.sweep().await
    }

    pub async fn keep_within_caps(self: Arc<Self>) {
        loop {
            sleep(CAPS_EVERY).await;
            if let Err(error) = self.answers.evict().await {
                tracing::warn!(%error, "cannot evict");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{HOUR, Rig};

    #[tokio::test]
    async fn a_sweep_forgets_questions_past_their_retention_and_no_faq() {
        let rig = Rig::scripted(|_| {}).await;
        rig.configure(json!({"retention": "30d"})).await;
        rig.add_faq(json!({"questions": ["When are you open?"], "answer": "From nine."})).await;
        rig.ask("How do I get a refund?").await;
        for (days, is_kept) in [(29, true), (2, false)] {
            tokio::time::advance(days * 24 * HOUR).await;
            rig.parts.maintenance.sweep().await.unwrap();
            assert_eq!(rig.intent_of("How do I get a refund?").await.is_some(), is_kept);
        }
        assert_eq!(rig.editor().faqs().await.unwrap().len(), 1);
    }
}
