//! After a start, an import or a bump, makes the hottest answers ready one at a time, before they are asked for.

use askonce_core::{cache_control::CacheControl, ids::KbId, outcome::Purpose};
use askonce_store::now;
use tokio::time::sleep;

use super::{Query, Refreshes};
use crate::{Caller, Engine, Result};

impl Refreshes {
    pub fn want_warm_up(&self, kb: KbId) {
        self.cold.lock().0.insert(kb);
        self.warm_up_wanted.notify_one();
    }

    pub fn warm_ups(&self) -> usize {
        let (waiting, under_way) = &*self.cold.lock();
        waiting.len() + under_way
    }
}

impl Engine {
    pub(crate) async fn keep_warm(self) {
        loop {
            let kbs = {
                let (waiting, under_way) = &mut *self.refreshes.cold.lock();
                *under_way = waiting.len();
                std::mem::take(waiting)
            };
            if kbs.is_empty() {
                self.refreshes.warm_up_wanted.notified().await;
            }
            for kb in kbs {
                if let Err(error) = self.warm_up(kb).await {
                    tracing::warn!(%error, "a warm-up was cut short");
                }
            }
        }
    }

    /// Only an answer that has earned a paid refresh earns a refill. The others are copied if they still stand.
    async fn warm_up(&self, id: KbId) -> Result<()> {
        let (config, caller) = (&self.protection.config, Caller::gateway());
        self.flush_ledger().await?;
        for (intent, hits) in self.db.hottest(id, now() - self.cache.max_stale, config.warm_up).await? {
            let Some(kb) = self.fleet.kb_by_id(id).filter(|kb| !kb.settings.shadow) else { break };
            let schedule = self.schedule(&kb, &intent.question);
            if hits < schedule.refresh_min_hits.into() {
                continue;
            }
            let Some(query) = self.query_in_scope(&kb, &caller, intent.scope, intent.question).await? else {
                continue;
            };
            let control = CacheControl { only_if_cached: !schedule.pays, ..CacheControl::default() };
            let query = Query { purpose: Purpose::WarmUp, may_downgrade: false, control, ..query };
            // Through the pipeline, so that it shares its fill with whoever asks at that moment.
            if self.answer(query).await.map_or(true, |response| response.timings.origin.is_some()) {
                sleep(config.warm_up_pause).await;
            }
        }
        Ok(())
    }
}
