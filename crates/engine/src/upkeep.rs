//! Slow background work: re-embedding, vector indexes, and keeping what is learned within its caps.

use std::{collections::HashSet, time::Duration};

use askonce_core::{fence::Change, ids::KbId, names::Actor, scope::Scope};
use askonce_providers::JsonObject;
use askonce_store::{Caps, Crowded, StoreError, VectorTable, now};
use parking_lot::{Mutex, RwLock};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use crate::{Caller, Engine, Result, ledger::Payer, resident::ResidentKb};

const VECTORS_EVERY: Duration = Duration::from_secs(300);
const INDEXES_EVERY: Duration = Duration::from_secs(60);
const CAPS_EVERY: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_secs(5);
const REEMBEDDED_AT_ONCE: usize = 512;
/// An earlier embedder's vectors are kept this long, so that going back to it costs nothing.
const EMBEDDER_KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Default)]
pub(crate) struct Upkeep {
    /// A vote among some of the phrasings is blind to the rest, so these have no semantic tier for now.
    reembedding: RwLock<HashSet<KbId>>,
    grown: Mutex<HashSet<KbId>>,
    evicting: tokio::sync::Mutex<()>,
    indexes_wanted: Notify,
    indexing: tokio::sync::Mutex<()>,
}

impl Upkeep {
    pub fn is_reembedding(&self, kb: KbId) -> bool {
        self.reembedding.read().contains(&kb)
    }

    pub fn reembedding_kbs(&self) -> usize {
        self.reembedding.read().len()
    }

    pub fn is_indexing(&self) -> bool {
        self.indexing.try_lock().is_err()
    }

    pub fn note_growth(&self, kb: KbId) {
        self.grown.lock().insert(kb);
    }

    pub fn note_import(&self) {
        self.indexes_wanted.notify_one();
    }
}

impl Engine {
    pub(crate) async fn note_missing_vectors(&self) -> Result<(), StoreError> {
        let kbs = self.db.kbs_lacking_vectors(self.embeddings.id()).await?;
        if !kbs.is_empty() {
            tracing::info!(kbs = kbs.len(), embedder = %self.embeddings.id(), "re-embedding what is stored");
        }
        self.upkeep.reembedding.write().extend(kbs);
        Ok(())
    }

    /// After the first round, this picks up what was stored without a vector: by an instance with another
    /// embedder during an upgrade, or by an edit that raced another.
    pub(crate) async fn keep_vectors(self) {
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
        self.db.keep_embedder(self.embeddings.id(), now() - EMBEDDER_KEPT_FOR).await?;
        let mut kbs = self.upkeep.reembedding.read().clone();
        kbs.extend(self.db.kbs_lacking_vectors(self.embeddings.id()).await?);
        let mut failure = Ok(());
        for id in kbs {
            let done = match self.fleet.kb_by_id(id) {
                Some(kb) => self.reembed(&kb).await,
                None => Ok(()),
            };
            match done {
                Ok(()) => drop(self.upkeep.reembedding.write().remove(&id)),
                Err(error) => failure = Err(error),
            }
        }
        failure
    }

    async fn reembed(&self, kb: &ResidentKb) -> Result<()> {
        let payer = Payer::new(&kb.name, &Caller::gateway());
        for table in VectorTable::BOTH {
            loop {
                let items =
                    self.db.unembedded(kb.id, table, self.embeddings.id(), REEMBEDDED_AT_ONCE).await?;
                if items.is_empty() {
                    break;
                }
                // Stored a batch at a time, so that a provider's failure wastes no call that was paid for.
                for batch in items.chunks(self.embeddings.embedder.batch_size()) {
                    let texts: Vec<&str> = batch.iter().map(|item| item.text.as_str()).collect();
                    self.db.add_vectors(table, batch, &self.embed_content(&payer, &texts).await?).await?;
                }
            }
        }
        self.upkeep.note_import();
        self.rehearse(kb).await
    }

    pub(crate) async fn keep_indexes(self) {
        loop {
            let tending = self.upkeep.indexing.lock().await;
            if let Err(error) = async { self.sweep().await.and(self.db.tend_indexes().await) }.await {
                tracing::warn!(%error, "cannot tend the database");
            }
            drop(tending);
            let _ = timeout(INDEXES_EVERY, self.upkeep.indexes_wanted.notified()).await;
        }
    }

    async fn sweep(&self) -> Result<(), StoreError> {
        for kb in self.fleet.all() {
            let retention = kb.settings.retention.map_or(self.cache.retention, |own| own.0);
            self.db.forget_questions(kb.id, now() - retention).await?;
        }
        self.db.sweep().await
    }

    pub(crate) async fn keep_within_caps(self) {
        loop {
            sleep(CAPS_EVERY).await;
            if let Err(error) = self.evict().await {
                tracing::warn!(%error, "cannot evict");
            }
        }
    }

    pub(crate) async fn evict(&self) -> Result<()> {
        let _evicting = self.upkeep.evicting.lock().await;
        let caps =
            Caps { intents: self.matching.max_intents_per_kb, scopes: self.matching.max_scopes_per_kb };
        let plain_ask = Scope::of_ask(&JsonObject::new());
        let grown = std::mem::take(&mut *self.upkeep.grown.lock());
        for kb in grown.into_iter().filter_map(|id| self.fleet.kb_by_id(id)) {
            self.db.trim_unanswered(kb.id, self.cache.max_unanswered).await?;
            while let Some(Crowded { mut intents, scopes }) = self.db.crowded(kb.id, caps, plain_ask).await? {
                let mut edit = self.edit(&kb).await?;
                if scopes.is_empty() {
                    edit.delete_intents(&intents).await?;
                } else {
                    // That may make room enough for the intents.
                    intents = edit.delete_scopes(&scopes).await?;
                }
                self.commit(edit, &Actor::gateway(), Change::Purge { questions: vec![], intents }).await?;
            }
        }
        Ok(())
    }
}
