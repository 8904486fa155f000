//! Documents in Markdown or plain text.

use std::collections::{HashMap, HashSet};

use askonce_core::{
    fence::Change,
    ids::EmbedderId,
    knowledge::Document,
    names::{Actor, DocumentId, KbName},
    vector::Vector,
};
use askonce_store::Edit;
use schemars::JsonSchema;
use serde::Serialize;

use super::passages;
use crate::{Engine, Error, Result, Time, ledger::Payer, resident::ResidentKb};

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
    pub async fn save(&self, edit: &mut Edit, id: &DocumentId, embedder: &EmbedderId) -> Result<()> {
        Ok(edit.save_document(id, &self.document, &self.passages, embedder, &self.vectors).await?)
    }
}

impl From<askonce_store::DocumentSummary> for DocumentSummary {
    fn from(stored: askonce_store::DocumentSummary) -> Self {
        Self { id: stored.id, title: stored.title, passages: stored.passages, saved_at: stored.saved.into() }
    }
}

fn check(document: &Document) -> Result<()> {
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

impl Engine {
    pub async fn documents(&self, kb: &KbName) -> Result<Vec<DocumentSummary>> {
        Ok(self.db.documents(self.fleet.kb(kb)?.id, None).await?.into_iter().map(Into::into).collect())
    }

    pub async fn document(&self, kb: &KbName, id: &DocumentId) -> Result<Document> {
        let kb = self.fleet.kb(kb)?;
        // Without a lease, the filter may lack what another instance has added.
        if self.fleet.has_lease() && !kb.rules.may_have_document(id) {
            return Err(Error::NotFound("document"));
        }
        let read = self.with_database(4 * self.cache.tier_deadline, self.db.document(kb.id, id));
        read.await?.ok_or(Error::NotFound("document"))
    }

    /// Embeds only the passages that are new. Saving the same document again changes nothing.
    pub async fn put_document(
        &self,
        actor: &Actor,
        kb: &KbName,
        id: &DocumentId,
        document: Document,
    ) -> Result<DocumentSummary> {
        let kb = self.fleet.kb(kb)?;
        check(&document)?;
        self.protection.database.check()?;
        if self.db.document(kb.id, id).await?.as_ref() != Some(&document) {
            let prepared = self.prepare_document(actor, &kb, id, document).await?;
            let mut edit = self.edit(&kb).await?;
            prepared.save(&mut edit, id, self.embeddings.id()).await?;
            self.commit(edit, actor, Change::DocumentSaved { id: id.clone() }).await?;
        }
        self.db.documents(kb.id, Some(id)).await?.pop().map(Into::into).ok_or(Error::NotFound("document"))
    }

    pub(super) async fn prepare_document(
        &self,
        actor: &Actor,
        kb: &ResidentKb,
        id: &DocumentId,
        document: Document,
    ) -> Result<Prepared> {
        let embedder = self.embeddings.embedder.clone();
        let split = move || {
            (passages::split(&document, embedder.window(), |text| embedder.count_tokens(text)), document)
        };
        let (passages, document) =
            tokio::task::spawn_blocking(split).await.map_err(|_| Error::Interrupted)?;

        let stored: HashSet<String> = self.db.passage_texts(kb.id, id).await?.into_iter().collect();
        let new: Vec<&str> =
            passages.iter().filter(|text| !stored.contains(*text)).map(String::as_str).collect();
        let vectors = self.embed_content(&Payer::new(&kb.name, &self.caller_named(actor)), &new).await?;
        let vectors = new.into_iter().map(str::to_owned).zip(vectors).collect();
        Ok(Prepared { document, passages, vectors })
    }

    pub async fn delete_document(&self, actor: &Actor, kb: &KbName, id: &DocumentId) -> Result<()> {
        let mut edit = self.edit(&*self.fleet.kb(kb)?).await?;
        if !edit.delete_document(id).await? {
            return Err(Error::NotFound("document"));
        }
        self.commit(edit, actor, Change::DocumentDeleted { id: id.clone() }).await.map(drop)
    }
}
