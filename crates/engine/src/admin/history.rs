//! Who changed what, and the way back to an earlier revision.

use std::collections::HashMap;

use askonce_core::{
    fence::Change,
    ids::IntentId,
    knowledge::{Document, Faq},
    names::{Actor, DocumentId},
};
use askonce_store::{ContentKind, LoggedChange, StoreError, StoredFaq, random_id};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    handle::{KbHandle, ReadsContent, may},
    page::Page,
};
use crate::{
    error::{Error, Result},
    ledger::Time,
};

#[derive(Debug, Serialize, JsonSchema)]
pub struct HistoryEntry {
    /// Both as they stood afterwards.
    pub version: i64,
    pub revision: i64,
    pub actor: Actor,
    pub at: Time,
    /// `change` names the kind, and its details stand beside it.
    #[serde(flatten)]
    #[schemars(skip)]
    pub change: Change,
    pub restorable: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Restored {
    /// The new revision, whose content is that of the earlier one.
    pub revision: i64,
    /// How many were changed back, brought back or removed.
    pub faqs: usize,
    pub documents: usize,
}

impl<P: ReadsContent> KbHandle<P> {
    /// The latest first.
    pub async fn history(&self, page: Page) -> Result<Vec<HistoryEntry>> {
        let kb = self.kb()?;
        let oldest = kb.stamp().revision - ContentKind::KEPT_REVISIONS;
        let entry = |LoggedChange { stamp, actor, at, change }| HistoryEntry {
            version: stamp.version,
            revision: stamp.revision,
            restorable: stamp.revision >= oldest,
            at: at.into(),
            actor,
            change,
        };
        Ok(self
            .admin
            .storage
            .db
            .history(kb.id, page.checked_limit()?, page.offset)
            .await?
            .into_iter()
            .map(entry)
            .collect())
    }
}

impl KbHandle<may::EditContent> {
    /// Makes the FAQs and documents what they were at `revision`, as a new revision that can be undone in turn.
    pub async fn restore(&self, revision: i64) -> Result<Restored> {
        let kb = self.kb()?;
        let current = kb.stamp().revision;
        let oldest = (current - ContentKind::KEPT_REVISIONS).max(0);
        if !(oldest..=current).contains(&revision) {
            return Err(Error::invalid(
                "revision",
                format!("revisions {oldest} to {current} can be restored"),
            ));
        }
        let faqs: Vec<(String, Option<Faq>)> =
            self.admin.storage.db.content_at(kb.id, ContentKind::Faq, revision).await?;
        let questions = faqs.iter().flat_map(|(_, faq)| faq).flat_map(|faq| &faq.questions);
        let vectors = self.embed_new_phrasings(&kb, questions).await?;
        let mut documents = vec![];
        for (id, earlier) in
            self.admin.storage.db.content_at::<Document>(kb.id, ContentKind::Document, revision).await?
        {
            let id: DocumentId = id.parse().map_err(|_| StoreError::Unreadable("a document's id".into()))?;
            match earlier {
                _ if self.admin.storage.db.document(kb.id, &id).await? == earlier => {}
                Some(document) => {
                    documents.push((Some(self.prepare_document(&kb, &id, document).await?), id))
                }
                None => documents.push((None, id)),
            }
        }

        let mut transaction = self.admin.snapshots.begin(&kb).await?;
        if transaction.revision() != current {
            return Err(Error::Conflict(
                "the knowledge base was edited meanwhile; look again, then repeat".into(),
            ));
        }
        let stored = transaction.faqs().await?;
        let by_id: HashMap<&str, &StoredFaq> = stored.iter().map(|it| (it.id(), it)).collect();
        let (mut saved, mut removed) = (vec![], vec![]);
        for (id, earlier) in faqs {
            match (earlier, by_id.get(id.as_str())) {
                (Some(faq), Some(now)) if faq == now.faq => {}
                (Some(faq), now) => {
                    saved.push(StoredFaq { intent: now.map_or(IntentId(random_id()), |it| it.intent), faq })
                }
                (None, now) => removed.extend(now.map(|it| it.intent)),
            }
        }
        let mut restored =
            Restored { revision: current, faqs: saved.len() + removed.len(), documents: documents.len() };
        if restored.faqs + restored.documents > 0 {
            transaction
                .change_faqs(&stored, (&saved, &removed), self.admin.embeddings.id(), &vectors)
                .await?;
            for (prepared, id) in &documents {
                match prepared {
                    Some(prepared) => prepared.save(&mut transaction, id, self.admin.embeddings.id()).await?,
                    None => drop(transaction.delete_document(id).await?),
                }
            }
            restored.revision = self.commit(transaction, Change::Restored { revision }).await?.revision;
            self.settle_import(&kb).await;
        }
        Ok(restored)
    }
}
