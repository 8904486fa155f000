//! Documents in Markdown or plain text.

use std::collections::{HashMap, HashSet};

use askonce_core::{fence::Change, ids::EmbedderId, knowledge::Document, names::DocumentId, vector::Vector};
use askonce_store::KbTransaction;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    handle::{KbHandle, ReadsContent, may},
    passages,
};
use crate::{
    error::{Error, Result},
    ledger::Time,
    snapshots::Snapshot,
};

const LONGEST_TITLE: usize = 500;
const LONGEST_TEXT_BYTES: usize = 2 << 20;

#[derive(Debug, Serialize, JsonSchema)]
pub struct DocumentSummary {
    pub id: DocumentId,
    pub title: String,
    pub passages: i64,
    pub saved_at: Time,
}

/// A document that is split, with the vectors of the passages that are new.
pub(super) struct Prepared {
    document: Document,
    passages: Vec<String>,
    vectors: HashMap<String, Vector>,
}

impl Prepared {
    pub async fn save(
        &self,
        transaction: &mut KbTransaction,
        id: &DocumentId,
        embedder: &EmbedderId,
    ) -> Result<()> {
        Ok(transaction.save_document(id, &self.document, &self.passages, embedder, &self.vectors).await?)
    }
}

impl From<askonce_store::DocumentSummary> for DocumentSummary {
    fn from(stored: askonce_store::DocumentSummary) -> Self {
        Self { id: stored.id, title: stored.title, passages: stored.passages, saved_at: stored.saved.into() }
    }
}

pub(super) fn check(document: &Document) -> Result<()> {
    if document.title.chars().count() > LONGEST_TITLE || document.title.contains('\0') {
        Err(Error::invalid(
            "title",
            format!("a title may have at most {LONGEST_TITLE} characters, and no NUL"),
        ))
    } else if document.text.trim().is_empty() {
        Err(Error::invalid("text", "the document's text is empty"))
    } else if document.text.len() > LONGEST_TEXT_BYTES {
        Err(Error::invalid(
            "text",
            format!("a document may have at most {LONGEST_TEXT_BYTES} bytes; split it"),
        ))
    } else if document.text.contains('\0') {
        Err(Error::invalid("text", "the document's text holds a NUL character; is it UTF-8 text?"))
    } else {
        Ok(())
    }
}

impl<P: ReadsContent> KbHandle<P> {
    pub fn has_documents(&self) -> Result<bool> {
        Ok(self.kb()?.rules.has_documents)
    }

    pub async fn documents(&self) -> Result<Vec<DocumentSummary>> {
        Ok(self.admin.storage.db.documents(self.kb()?.id, None).await?.into_iter().map(Into::into).collect())
    }

    pub async fn document(&self, id: &DocumentId) -> Result<Document> {
        self.stored_document(id).await
    }

    /// As they are searched and shown, in the document's order. Those that an earlier release cut otherwise come last.
    pub async fn passages(&self, id: &DocumentId) -> Result<Vec<String>> {
        let (cut, _) = self.split(self.stored_document(id).await?).await?;
        let places: HashMap<&String, usize> = cut.iter().zip(0..).collect();
        let mut stored = self.admin.storage.db.passage_texts(self.kb()?.id, id).await?;
        stored.sort_by_key(|text| places.get(text).copied().unwrap_or(usize::MAX));
        Ok(stored)
    }
}

impl KbHandle<may::Serve> {
    /// A document that an answer has named.
    pub async fn source(&self, id: &DocumentId) -> Result<Document> {
        self.stored_document(id).await
    }
}

impl KbHandle<may::EditContent> {
    /// Embeds only the passages that are new. The same document changes nothing, unless it is now cut otherwise.
    pub async fn put_document(&self, id: &DocumentId, document: Document) -> Result<DocumentSummary> {
        let kb = self.kb()?;
        check(&document)?;
        self.admin.storage.check()?;
        let is_same = self.admin.storage.db.document(kb.id, id).await?.as_ref() == Some(&document);
        let prepared = self.prepare_document(&kb, id, document).await?;
        if !is_same || !prepared.vectors.is_empty() {
            let mut transaction = self.admin.snapshots.begin(&kb).await?;
            self.check_fresh("document", transaction.document(id).await?.as_ref())?;
            prepared.save(&mut transaction, id, self.admin.embeddings.id()).await?;
            self.commit(transaction, Change::DocumentSaved { id: id.clone() }).await?;
        } else {
            self.check_fresh("document", Some(&prepared.document))?;
        }
        self.admin
            .storage
            .db
            .documents(kb.id, Some(id))
            .await?
            .pop()
            .map(Into::into)
            .ok_or(Error::NotFound("document"))
    }

    pub async fn delete_document(&self, id: &DocumentId) -> Result<()> {
        let mut transaction = self.admin.snapshots.begin(&*self.kb()?).await?;
        let gone = transaction.document(id).await?.ok_or(Error::NotFound("document"))?;
        self.check_fresh("document", Some(&gone))?;
        transaction.delete_document(id).await?;
        self.commit(transaction, Change::DocumentDeleted { id: id.clone() }).await.map(drop)
    }
}

impl<P> KbHandle<P> {
    async fn stored_document(&self, id: &DocumentId) -> Result<Document> {
        let kb = self.kb()?;
        // Without a lease, the filter may lack what another instance has added.
        if self.admin.snapshots.has_lease() && !kb.rules.may_have_document(id) {
            return Err(Error::NotFound("document"));
        }
        let read = self
            .admin
            .storage
            .within(4 * self.admin.storage.deadline, self.admin.storage.db.document(kb.id, id));
        read.await?.ok_or(Error::NotFound("document"))
    }

    pub(super) async fn prepare_document(
        &self,
        kb: &Snapshot,
        id: &DocumentId,
        document: Document,
    ) -> Result<Prepared> {
        let (passages, document) = self.split(document).await?;
        let stored: HashSet<String> =
            self.admin.storage.db.passage_texts(kb.id, id).await?.into_iter().collect();
        let new: Vec<&str> =
            passages.iter().filter(|text| !stored.contains(*text)).map(String::as_str).collect();
        let vectors = self.admin.embeddings.of_content(&self.caller.payer(&kb.name), &new).await?;
        let vectors = new.into_iter().map(str::to_owned).zip(vectors).collect();
        Ok(Prepared { document, passages, vectors })
    }

    async fn split(&self, document: Document) -> Result<(Vec<String>, Document)> {
        let embedder = self.admin.embeddings.embedder.clone();
        embedder.arrival().await;
        let split = move || {
            (passages::split(&document, embedder.window(), &|text| embedder.count_tokens(text)), document)
        };
        tokio::task::spawn_blocking(split).await.map_err(|_| Error::Interrupted)
    }
}
