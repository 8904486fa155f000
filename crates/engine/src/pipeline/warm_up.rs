//! After a start, an import or a bump, makes the hottest answers ready one at a time, before they are asked for.

use std::{collections::HashSet, sync::Arc};

use askonce_core::{cache_control::CacheControl, ids::KbId, outcome::Purpose};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::sleep};

use super::{Delivery, Pipeline};
use crate::{access::Caller, config::ProtectionConfig, error::Result, query::recipe::Recipes};

pub(crate) struct WarmUp {
    config: ProtectionConfig,
    recipes: Arc<Recipes>,
    pipeline: Arc<Pipeline>,
    /// Those that wait for a warm-up, and how many are being warmed.
    cold: Mutex<(HashSet<KbId>, usize)>,
    wanted: Notify,
}

impl WarmUp {
    pub fn new(config: ProtectionConfig, recipes: Arc<Recipes>, pipeline: Arc<Pipeline>) -> Self {
        Self { config, recipes, pipeline, cold: Mutex::default(), wanted: Notify::new() }
    }

    pub fn request(&self, kb: KbId) {
        self.cold.lock().0.insert(kb);
        self.wanted.notify_one();
    }

    pub fn pending(&self) -> usize {
        let (waiting, under_way) = &*self.cold.lock();
        waiting.len() + under_way
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            let kbs = {
                let (waiting, under_way) = &mut *self.cold.lock();
                *under_way = waiting.len();
                std::mem::take(waiting)
            };
            if kbs.is_empty() {
                self.wanted.notified().await;
            }
            for kb in kbs {
                if let Err(error) = self.warm(kb).await {
                    tracing::warn!(%error, "a warm-up was cut short");
                }
            }
        }
    }

    /// Only an answer that has earned a paid refresh earns a refill. The others are copied if they still stand.
    async fn warm(&self, id: KbId) -> Result<()> {
        let Pipeline { snapshots, answers, .. } = &*self.pipeline;
        for (intent, hits) in answers.hottest(id, self.config.warm_up).await? {
            let Some(kb) = snapshots.by_id(id).filter(|kb| !kb.settings.shadow) else { break };
            let schedule = answers.schedule(&kb, &intent.question);
            let Some(scope) = intent.scope.filter(|_| hits >= schedule.refresh_min_hits.into()) else {
                continue;
            };
            let Some(query) = self.recipes.query(&kb, &Caller::gateway(), scope, intent.question).await?
            else {
                continue;
            };
            let control = CacheControl { only_if_cached: !schedule.pays, ..CacheControl::default() };
            // Through the pipeline, so that it shares its fill with whoever asks at that moment.
            let answered = self
                .pipeline
                .answer(query.in_background(Purpose::WarmUp, control), &Delivery::default())
                .await;
            if answered.map_or(true, |response| response.timings.origin.is_some()) {
                sleep(self.config.warm_up_pause).await;
            }
        }
        Ok(())
    }
}
