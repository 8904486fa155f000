//! Imports a file of FAQs, all or nothing.

use askonce_core::{
    fence::Change,
    names::{Actor, KbName},
};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{faq_file::FaqFile, import_plan::ImportPlan};
use crate::{Engine, Error, Result};

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ImportOptions {
    /// Remove the FAQs and phrasings that the file lacks.
    pub replace: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ImportReport {
    /// In the file.
    pub faqs: usize,
    pub phrasings: usize,
    /// FAQs in the knowledge base.
    pub added: usize,
    pub updated: usize,
    pub removed: usize,
    pub warnings: Vec<String>,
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
        let refuse =
            |fault: String| Error::Invalid { param: None, message: format!("nothing was imported: {fault}") };
        let read = tokio::task::spawn_blocking(move || FaqFile::read(&file));
        let file = read.await.map_err(|_| Error::Interrupted)?.map_err(refuse)?;
        let questions = || file.faqs.iter().flat_map(|faq| &faq.questions);
        let vectors = self.embed_new_phrasings(actor, &kb, questions()).await?;

        let mut edit = self.edit(&kb).await?;
        let plan = ImportPlan::new(&edit.faqs().await?, &file, options.replace);
        if let Some((_, fault)) = plan.save.iter().find_map(|saved| saved.faq.fault()) {
            return Err(refuse(fault));
        }
        let (added, updated, removed) = (plan.added, plan.save.len() - plan.added, plan.remove.len());
        if !plan.changes_nothing() {
            // Saved first: a phrasing that moves out of a removed FAQ takes its vector along.
            edit.save_faqs(&plan.save, self.embeddings.id(), &vectors).await?;
            edit.delete_intents(&plan.remove).await?;
            self.commit(edit, actor, Change::FaqsImported { added, updated, removed }).await?;
            self.upkeep.note_import();
            if let Err(error) = self.rehearse(&kb).await {
                tracing::warn!(%error, kb = %kb.name, "the imported FAQs are served with the earlier calibration");
            }
        }
        let (faqs, phrasings) = (file.faqs.len(), questions().count());
        Ok(ImportReport { faqs, phrasings, added, updated, removed, warnings: file.warnings })
    }
}
