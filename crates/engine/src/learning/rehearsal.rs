//! Calibrates on the FAQs alone, so that they are served by meaning before any question has been judged.

use std::{collections::HashMap, sync::Arc};

use askonce_core::{
    ids::{IntentId, KbId},
    matching::{
        Calibration, IntentProfile, Neighbour, Observation, Provenance, REHEARSAL_NEIGHBOURS,
        REHEARSED_PHRASINGS, WINDOW,
    },
    scope::Scope,
    text::Wording,
    vector::Vector,
};
use askonce_store::Phrasing;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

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
            let mut observations = observations_of(phrasings);
            observations.truncate(WINDOW);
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

fn observations_of(phrasings: Vec<(Phrasing, Vector)>) -> Vec<Observation> {
    let neighbour = |(phrasing, vector): (Phrasing, Vector)| Neighbour {
        intent: phrasing.intent,
        wording: Arc::new(Wording::of(phrasing.question.text())),
        vector,
    };
    let all: Vec<Neighbour> = phrasings.into_iter().map(neighbour).collect();
    let profile = |faq: &[Neighbour]| {
        (
            faq[0].intent,
            Arc::new(IntentProfile::of(Provenance::Faq, faq.iter().map(|it| Arc::clone(&it.wording)))),
        )
    };
    let profiles: HashMap<IntentId, _> =
        all.chunk_by(|left, right| left.intent == right.intent).map(profile).collect();

    // Seeded, so that the same FAQs give the same calibration.
    let sample = all.sample(&mut Xoshiro256PlusPlus::seed_from_u64(0), REHEARSED_PHRASINGS);
    let rehearse = |phrasing: &Neighbour| {
        let mut nearest: Vec<_> =
            all.iter().map(|other| (phrasing.vector.cosine(&other.vector), other)).collect();
        if nearest.len() > REHEARSAL_NEIGHBOURS {
            nearest.select_nth_unstable_by(REHEARSAL_NEIGHBOURS, |left, right| right.0.total_cmp(&left.0));
        }
        let nearest: Vec<_> =
            nearest.into_iter().take(REHEARSAL_NEIGHBOURS).map(|(_, near)| near.clone()).collect();
        Observation::of_import(phrasing, &nearest, |intent| profiles.get(&intent).cloned())
    };
    sample.flat_map(rehearse).collect()
}
