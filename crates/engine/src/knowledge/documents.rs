//! Documents in Markdown or plain text.

use std::collections::HashSet;

use askonce_core::{
    fence::Change,
    knowledge::Document,
    names::{Actor, DocumentId, KbName},
};
use serde::Serialize;

use super::passages;
use crate::{Engine, Error, Result, ledger::Payer};

const LONGEST_TITLE: usize = 500;
const LONGEST_TEXT_BYTES: usize = 2 << 20;

#[derive(Debug, Serialize)]
pub struct DocumentSummary {
    pub id: DocumentId,
    pub title: String,
    pub passages: i64,
    pub saved_at: jiff::Timestamp,
}

impl From<askonce_store::DocumentSummary> for DocumentSummary {
    fn from(stored: askonce_store::DocumentSummary) -> Self {
        let saved_at = jiff::Timestamp::from_millisecond(stored.saved.0).unwrap_or_default();
        Self { id: stored.id, title: stored.title, passages: stored.passages, saved_at }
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
        self.db.document(self.fleet.kb(kb)?.id, id).await?.ok_or(Error::NotFound("document"))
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
        if self.db.document(kb.id, id).await?.as_ref() != Some(&document) {
            let embedder = self.embeddings.embedder.clone();
            let split = move || {
                (passages::split(&document, embedder.window(), |text| embedder.count_tokens(text)), document)
            };
            let (passages, document) =
                tokio::task::spawn_blocking(split).await.map_err(|_| Error::Interrupted)?;

            let stored: HashSet<String> = self.db.passage_texts(kb.id, id).await?.into_iter().collect();
            let new: Vec<&str> =
                passages.iter().filter(|text| !stored.contains(*text)).map(String::as_str).collect();
            let payer = Payer { kb: kb.name.clone(), actor: actor.clone(), request: None };
            let vectors = new
                .iter()
                .map(|&text| text.to_owned())
                .zip(self.embed_content(&payer, &new).await?)
                .collect();

            let mut edit = self.edit(&kb).await?;
            edit.save_document(id, &document, &passages, self.embeddings.id(), &vectors).await?;
            self.commit(edit, actor, Change::DocumentSaved { id: id.clone() }).await?;
        }
        self.db.documents(kb.id, Some(id)).await?.pop().map(Into::into).ok_or(Error::NotFound("document"))
    }

    pub async fn delete_document(&self, actor: &Actor, kb: &KbName, id: &DocumentId) -> Result<()> {
        let mut edit = self.edit(&*self.fleet.kb(kb)?).await?;
        if !edit.delete_document(id).await? {
            return Err(Error::NotFound("document"));
        }
        self.commit(edit, actor, Change::DocumentDeleted { id: id.clone() }).await.map(drop)
    }
}
