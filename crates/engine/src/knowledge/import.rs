//! Imports operators' files, each all or nothing.

use std::collections::HashMap;

use askonce_core::{
    fence::Change,
    ids::KbId,
    knowledge::Document,
    names::{Actor, DocumentId, KbName},
};
use askonce_files::{ReadOptions, Reader, ReaderError, TwoAnswers};
use bytes::Bytes;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::import_plan::{FaqChange, ImportPlan};
use crate::{DocumentSummary, Engine, Error, Result, resident::ResidentKb};

/// Each holds its file's FAQs and vectors in memory.
const AT_ONCE: usize = 4;
const CHANGES_SHOWN: usize = 200;

/// A misspelt option is refused: it may have been `dry_run`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// Remove the FAQs and phrasings that the file lacks.
    pub replace: bool,
    /// Only say what would change.
    pub dry_run: bool,
    /// Such as `gbk`, instead of the one recognised.
    pub encoding: Option<String>,
    /// Where a question has two answers, take the first and warn, instead of refusing the file.
    pub keep_first: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ImportReport {
    /// In the file.
    pub faqs: usize,
    pub phrasings: usize,
    /// FAQs in the knowledge base.
    pub added: usize,
    pub updated: usize,
    pub removed: usize,
    pub warnings: Vec<String>,
    /// The first 200, removals and updates first.
    pub changes: Vec<FaqChange>,
}

/// Of the phrasings that are being embedded on this instance.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ImportProgress {
    pub embedded: usize,
    pub total: usize,
}

pub(crate) struct Imports {
    reader: Reader,
    room: Semaphore,
    progress: Mutex<HashMap<KbId, ImportProgress>>,
}

/// Takes its progress off the board when dropped.
pub(super) struct Tally<'a>(&'a Imports, KbId);

impl Imports {
    pub fn new() -> Self {
        Self { reader: Reader::default(), room: Semaphore::new(AT_ONCE), progress: Mutex::default() }
    }

    pub(super) fn progress(&self, kb: KbId) -> Option<ImportProgress> {
        self.progress.lock().get(&kb).copied()
    }

    pub(super) fn tally(&self, kb: KbId) -> Tally<'_> {
        Tally(self, kb)
    }

    /// The permit is for as long as what was read is held.
    async fn read<T, Reading: Future<Output = Result<T, ReaderError>>>(
        &self,
        encoding: Option<&str>,
        read: impl FnOnce(ReadOptions) -> Reading,
    ) -> Result<(T, SemaphorePermit<'_>)> {
        let encoding =
            encoding.map(str::parse).transpose().map_err(|fault| Error::invalid("encoding", fault))?;
        let room = self.room.acquire().await.map_err(|_| Error::Interrupted)?;
        match read(ReadOptions { encoding, ..ReadOptions::default() }).await {
            Ok(read) => Ok((read, room)),
            Err(ReaderError::Refused(fault)) => Err(refusal(fault)),
            Err(error @ ReaderError::Process(_)) => {
                tracing::error!(%error, "a file was not read");
                Err(Error::Interrupted)
            }
        }
    }
}

impl Tally<'_> {
    pub fn set(&self, progress: ImportProgress) {
        self.0.progress.lock().insert(self.1, progress);
    }
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        self.0.progress.lock().remove(&self.1);
    }
}

fn refusal(fault: impl std::fmt::Display) -> Error {
    Error::Invalid { param: None, message: format!("nothing was imported: {fault}") }
}

impl Engine {
    /// Returns once every instance can serve the FAQs.
    pub async fn import_faqs(
        &self,
        actor: &Actor,
        kb: &KbName,
        file: Bytes,
        options: ImportOptions,
    ) -> Result<ImportReport> {
        let kb = self.fleet.kb(kb)?;
        let two_answers = if options.keep_first { TwoAnswers::KeepFirst } else { TwoAnswers::Refuse };
        let read = |options| self.imports.reader.faqs(&file, ReadOptions { two_answers, ..options });
        let (file, _room) = self.imports.read(options.encoding.as_deref(), read).await?;
        let questions = || file.faqs.iter().flat_map(|it| &it.faq.questions);
        let plan_over = |stored: &[_]| {
            let plan = ImportPlan::new(stored, &file.faqs, options.replace);
            plan.save
                .iter()
                .find_map(|saved| saved.faq.fault())
                .map_or(Ok(()), |(_, fault)| Err(refusal(fault)))
                .map(|()| plan)
        };
        let report = |plan: &ImportPlan, stored: &[_]| ImportReport {
            faqs: file.faqs.len(),
            phrasings: questions().count(),
            added: plan.added,
            updated: plan.save.len() - plan.added,
            removed: plan.remove.len(),
            warnings: file.warnings.clone(),
            changes: plan.changes(stored, CHANGES_SHOWN),
        };
        self.protection.database.check()?;
        if options.dry_run {
            let stored = self.db.faqs(kb.id).await?;
            return Ok(report(&plan_over(&stored)?, &stored));
        }

        let vectors = self.embed_new_phrasings(actor, &kb, questions()).await?;
        let mut edit = self.edit(&kb).await?;
        let stored = edit.faqs().await?;
        let plan = plan_over(&stored)?;
        let report @ ImportReport { added, updated, removed, .. } = report(&plan, &stored);
        if added + updated + removed > 0 {
            edit.change_faqs(&stored, (&plan.save, &plan.remove), self.embeddings.id(), &vectors).await?;
            drop(vectors);
            self.commit(edit, actor, Change::FaqsImported { added, updated, removed }).await?;
            self.settle_import(&kb).await;
        }
        Ok(report)
    }

    /// `file_name` says what kind of file it is, and is the title if the text has none.
    pub async fn import_document(
        &self,
        actor: &Actor,
        kb: &KbName,
        id: &DocumentId,
        file_name: &str,
        file: Bytes,
        encoding: Option<&str>,
    ) -> Result<DocumentSummary> {
        self.fleet.kb(kb)?;
        let (document, _room) = self
            .imports
            .read(encoding, |options| self.imports.reader.document(&file, file_name, options))
            .await?;
        self.put_document(actor, kb, id, document).await
    }

    /// What [`Self::import_document`] would save.
    pub async fn read_document(
        &self,
        file_name: &str,
        file: &[u8],
        encoding: Option<&str>,
    ) -> Result<Document> {
        Ok(self
            .imports
            .read(encoding, |options| self.imports.reader.document(file, file_name, options))
            .await?
            .0)
    }

    /// What follows a change of many FAQs at once.
    pub(super) async fn settle_import(&self, kb: &ResidentKb) {
        self.upkeep.note_import();
        if let Err(error) = self.rehearse(kb).await {
            tracing::warn!(%error, kb = %kb.name, "the new FAQs are served with the earlier calibration");
        }
        self.refreshes.want_warm_up(kb.id);
    }
}
