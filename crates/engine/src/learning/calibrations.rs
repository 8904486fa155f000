//! Each scope's calibration: read from the database, and fitted again as evidence comes in.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use askonce_core::{
    ids::KbId,
    matching::{Calibration, Observation, WINDOW, refit_is_due},
    scope::Scope,
};
use askonce_store::Space;
use moka::sync::Cache;

use crate::{Engine, Error, Result, pipeline::Query};

/// How soon another instance's fit is taken up.
const REREAD_AFTER: Duration = Duration::from_secs(1);
const SCOPES_HELD: u64 = 10_000;

pub(crate) struct Calibrations {
    in_use: Cache<Space, Arc<Calibration>>,
    progress: Cache<Space, Arc<Progress>>,
}

#[derive(Default)]
struct Progress {
    held: AtomicUsize,
    since_fit: AtomicUsize,
    /// So that an earlier fit cannot be saved over a later one.
    fitting: tokio::sync::Mutex<()>,
}

impl Calibrations {
    pub fn new() -> Self {
        let in_use = Cache::builder().max_capacity(SCOPES_HELD).time_to_live(REREAD_AFTER).build();
        Self { in_use, progress: Cache::new(SCOPES_HELD) }
    }

    pub fn reread_all(&self) {
        self.in_use.invalidate_all();
    }
}

impl Engine {
    pub(crate) fn space(&self, kb: KbId, scope: Scope) -> Space {
        Space::of_phrasings(kb, scope, self.embeddings.id())
    }

    pub(crate) async fn calibration(&self, query: &Query) -> Result<Arc<Calibration>> {
        let space = self.space(query.kb.id, query.sharing.scope);
        if let Some(calibration) = self.calibrations.in_use.get(&space) {
            return Ok(calibration);
        }
        let stored = self.stored_calibration(query).await?;
        if stored.budget() != self.matching.wrong_answer_budget {
            return self.refit(query, stored).await;
        }
        let calibration = Arc::new(stored);
        self.calibrations.in_use.insert(space, Arc::clone(&calibration));
        Ok(calibration)
    }

    /// The scope's own, or to begin with its knowledge base's: the FAQs' if it reads them, else the latest.
    async fn stored_calibration(&self, query: &Query) -> Result<Calibration> {
        if let Some(own) = self.db.calibration(self.space(query.kb.id, query.sharing.scope)).await? {
            return Ok(own);
        }
        if query.sharing.takes_curated
            && let Some(rehearsed) = self.db.calibration(self.space(query.kb.id, Scope::CURATED)).await?
        {
            // Not inherited: the rehearsal's own observations go into this scope's fits.
            return Ok(rehearsed);
        }
        let latest = self.db.calibrations::<Calibration>(query.kb.id, self.embeddings.id(), 1).await?.pop();
        Ok(latest.map_or_else(
            || Calibration::cold(self.matching.wrong_answer_budget),
            |(_, latest)| latest.inherit(),
        ))
    }

    pub(super) async fn observe(&self, query: &Query, observation: Observation) -> Result<()> {
        let space = self.space(query.kb.id, query.sharing.scope);
        self.db.observe(space, &[observation]).await?;
        let progress = self.calibrations.progress.get_with(space, Arc::default);
        let held = progress.held.fetch_add(1, Ordering::Relaxed) + 1;
        if refit_is_due(held, progress.since_fit.fetch_add(1, Ordering::Relaxed) + 1) {
            progress.since_fit.store(0, Ordering::Relaxed);
            let _fitting = progress.fitting.lock().await;
            self.refit(query, self.stored_calibration(query).await?).await?;
        }
        Ok(())
    }

    /// Evidence from traffic pushes the rehearsal's out of the window.
    async fn refit(&self, query: &Query, earlier: Calibration) -> Result<Arc<Calibration>> {
        let space = self.space(query.kb.id, query.sharing.scope);
        let live: Vec<Observation> = self.db.observations(space, WINDOW).await?;
        let held = live.len();
        let mut observations = vec![];
        if query.sharing.takes_curated && held < WINDOW {
            observations = self.db.observations(self.space(query.kb.id, Scope::CURATED), WINDOW).await?;
        }
        observations.extend(live);
        observations.drain(..observations.len().saturating_sub(WINDOW));

        let budget = self.matching.wrong_answer_budget;
        let fit = tokio::task::spawn_blocking(move || earlier.fit(&observations, budget));
        let calibration = Arc::new(fit.await.map_err(|_| Error::Interrupted)?);
        // A scope with no evidence of its own goes on following its knowledge base's.
        let owner = if held == 0 && query.sharing.takes_curated {
            self.space(query.kb.id, Scope::CURATED)
        } else {
            space
        };
        self.db.save_calibration(owner, &calibration).await?;
        self.calibrations.progress.get_with(space, Arc::default).held.store(held, Ordering::Relaxed);
        self.calibrations.in_use.insert(space, Arc::clone(&calibration));
        Ok(calibration)
    }
}
