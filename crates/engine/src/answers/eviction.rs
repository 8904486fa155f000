//! Keeps what is learned within its caps.

use askonce_core::{
    fence::Change,
    ids::{IntentId, KbId},
    matching::learning::{StoredPhrasing, least_useful_phrasing},
    names::Actor,
    scope::Scope,
};
use askonce_providers::JsonObject;
use askonce_store::{Crowded, StoreError};

use super::Answers;
use crate::error::Result;

impl Answers {
    /// Of the knowledge bases that have grown since it last ran.
    pub async fn evict(&self) -> Result<()> {
        let (_evicting, db) = (self.evicting.lock().await, &self.storage.db);
        let plain_ask = Scope::of_ask(&JsonObject::new());
        let grown = std::mem::take(&mut *self.grown.lock());
        for kb in grown.into_iter().filter_map(|id| self.snapshots.by_id(id)) {
            db.trim_unanswered(kb.id, self.config.max_unanswered).await?;
            while let Some(Crowded { mut intents, scopes }) = db.crowded(kb.id, self.caps, plain_ask).await? {
                let mut transaction = self.snapshots.begin(&kb).await?;
                if scopes.is_empty() {
                    transaction.delete_intents(&intents).await?;
                } else {
                    // That may make room enough for the intents.
                    intents = transaction.delete_scopes(&scopes).await?;
                }
                let change = Change::Purge { questions: vec![], intents };
                self.snapshots.commit(transaction, &Actor::gateway(), change).await?;
            }
        }
        Ok(())
    }

    /// Drops the learned phrasings that add least, until the intent is within its cap.
    pub async fn trim(&self, kb: KbId, intent: IntentId) -> Result<()> {
        let (db, cap) = (&self.storage.db, self.max_phrasings);
        let Some(intent) = db.intent(kb, intent).await? else { return Ok(()) };
        if db.count_phrasings(intent.id).await? <= cap {
            return Ok(());
        }
        let mut phrasings = db.embedded_phrasings(intent.id, self.embeddings.id()).await?;
        let canonical = intent.question.key();
        let choose = move || {
            let mut surplus = vec![];
            while phrasings.len() > cap {
                let stored = phrasings.iter().map(|(phrasing, vector)| StoredPhrasing {
                    vector,
                    is_protected: phrasing.is_curated() || phrasing.question.key() == canonical,
                });
                let Some(index) = least_useful_phrasing(&stored.collect::<Vec<_>>()) else { break };
                let (phrasing, _) = phrasings.swap_remove(index);
                surplus.extend(phrasing.scope.map(|scope| (scope, phrasing.question.key())));
            }
            surplus
        };
        let surplus = tokio::task::spawn_blocking(choose).await.unwrap_or_default();
        Ok(db.drop_phrasings(kb, intent.id, &surplus).await?)
    }

    /// Forgets the questions that are past their knowledge base's retention.
    pub async fn forget_old_questions(&self) -> Result<(), StoreError> {
        for kb in self.snapshots.all() {
            let retention = kb.settings.retention.map_or(self.config.retention, |own| own.0);
            self.storage.db.forget_questions(kb.id, self.clock.now() - retention).await?;
        }
        Ok(())
    }
}
