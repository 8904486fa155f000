//! Calibrates on the FAQs alone, so that they are served by meaning before any question has been judged.

use std::sync::Arc;

use askonce_core::{
    ids::KbId,
    matching::{Calibration, Neighbour, rehearse},
    scope::Scope,
    text::Wording,
    vector::Vector,
};
use askonce_store::Phrasing;

use super::Job;
use crate::{Engine, Error, Result, resident::ResidentKb};

/// A larger knowledge base is rehearsed on its first FAQs.
const MOST_PHRASINGS: usize = 20_000;

impl Engine {
    /// After an edit of one FAQ, which should not wait for it.
    pub(crate) fn rehearse_later(&self, kb: KbId) {
        let mut queued = self.learning.rehearsals_queued.lock();
        if !queued.contains(&kb) && self.learning.enqueue(Job::Rehearsal(kb)) {
            queued.insert(kb);
        }
    }

    pub(super) async fn rehearse_queued(&self, kb: KbId) -> Result<()> {
        let _rehearsing = self.learning.rehearsing.lock().await;
        self.learning.rehearsals_queued.lock().remove(&kb);
        self.rehearse_in_turn(kb).await
    }

    pub(crate) async fn rehearse(&self, kb: &ResidentKb) -> Result<()> {
        let _rehearsing = self.learning.rehearsing.lock().await;
        self.rehearse_in_turn(kb.id).await
    }

    async fn rehearse_in_turn(&self, kb: KbId) -> Result<()> {
        let phrasings = self.db.curated_phrasings(kb, self.embeddings.id(), MOST_PHRASINGS).await?;
        let budget = self.matching.wrong_answer_budget;
        let rehearsed = tokio::task::spawn_blocking(move || {
            let observations = rehearse(&phrasings.into_iter().map(neighbour).collect::<Vec<_>>());
            (Calibration::cold(budget).fit(&observations, budget), observations)
        });
        let (calibration, observations) = rehearsed.await.map_err(|_| Error::Interrupted)?;
        let space = self.space(kb, Scope::CURATED);
        self.db.replace_observations(space, &observations).await?;
        self.db.save_calibration(space, &calibration).await?;
        self.calibrations.reread_all();
        Ok(())
    }
}

fn neighbour((phrasing, vector): (Phrasing, Vector)) -> Neighbour {
    Neighbour { intent: phrasing.intent, wording: Arc::new(Wording::of(phrasing.question.text())), vector }
}
