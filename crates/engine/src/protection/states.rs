//! What operators see of the breakers and tiers, and the states that they can force on the whole fleet.

use askonce_core::{money::Amount, names::KbName, outcome::BreakerState, spending::Headroom};
use askonce_store::{Account, StoreError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Engine, Error, Result, resident::ResidentKb};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    Model(String),
    Kb(KbName),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Forced {
    /// A model gets no calls.
    Open,
    /// A model gets its calls however they end.
    Closed,
    /// A knowledge base's misses go to the smaller model.
    Downgrade,
    /// A knowledge base's misses go to no origin.
    CacheOnly,
}

/// Names either a model or a knowledge base. A `force` of null lifts it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forcing {
    pub model: Option<String>,
    pub kb: Option<KbName>,
    pub force: Option<Forced>,
}

/// As this instance sees them.
#[derive(Debug, Serialize, JsonSchema)]
pub struct States {
    pub database_up: bool,
    /// Null without Redis.
    pub redis_up: Option<bool>,
    /// Without it, every answer is marked stale.
    pub in_step: bool,
    pub embedder: BreakerState,
    pub spooled_calls: usize,
    pub models: Vec<ModelState>,
    pub kbs: Vec<KbState>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ModelState {
    pub name: String,
    pub breaker: BreakerState,
    pub forced: Option<Forced>,
    pub in_flight: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct KbState {
    pub name: KbName,
    pub forced: Option<Forced>,
    pub hit_rate_collapsed: bool,
    /// Of its answering service.
    pub breaker: Option<BreakerState>,
    pub budget: Option<BudgetState>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BudgetState {
    pub headroom: Headroom,
    pub spent_today: Amount,
    pub spent_this_month: Amount,
    /// In use, and missing from those sums. While there is one, `headroom` is never `within`.
    pub unpriced_models: Vec<String>,
}

impl Engine {
    pub async fn states(&self) -> States {
        let protection = &self.protection;
        let models = self.catalog.iter().map(|model| {
            let (gate, forced) = (protection.gate(model), protection.forced_breaker(Some(model)));
            ModelState {
                name: model.name().to_owned(),
                breaker: gate.state(forced),
                forced,
                in_flight: gate.in_flight(),
            }
        });
        let (models, mut kbs) = (models.collect(), vec![]);
        for kb in self.fleet.all() {
            let mut budget = None;
            if !kb.settings.budget.is_empty() {
                budget = self.with_database(self.cache.tier_deadline, self.budget_state(&kb)).await.ok();
            }
            kbs.push(KbState {
                name: kb.name.clone(),
                forced: protection.forced_kb(&kb.name),
                hit_rate_collapsed: kb.traffic.is_surging(),
                breaker: kb
                    .settings
                    .origin_url
                    .as_ref()
                    .map(|_| kb.traffic.service.state(protection.forced_breaker(None))),
                budget,
            });
        }
        kbs.sort_by(|left, right| left.name.cmp(&right.name));
        States {
            database_up: protection.database.check().is_ok(),
            redis_up: self.redis.as_ref().map(|redis| redis.is_connected()),
            in_step: self.fleet.has_lease(),
            embedder: self.embeddings.gate.state(None),
            spooled_calls: self.ledger.unwritten(),
            models,
            kbs,
        }
    }

    async fn budget_state(&self, kb: &ResidentKb) -> Result<BudgetState, StoreError> {
        let spent = self.spent(&Account::Kb(kb.name.clone())).await?;
        let unpriced_models = self.unpriced_in_use(kb).await?;
        Ok(BudgetState {
            headroom: match kb.settings.budget.headroom(spent) {
                Headroom::Within if !unpriced_models.is_empty() => Headroom::Unpriced,
                known => known,
            },
            spent_today: Amount(spent.today),
            spent_this_month: Amount(spent.this_month),
            unpriced_models,
        })
    }

    pub async fn force(&self, Forcing { model, kb, force }: Forcing) -> Result<()> {
        let target = match (model, kb, force) {
            (Some(model), None, _) if self.catalog.get(&model).is_none() => {
                return Err(Error::UnknownModel(model));
            }
            (Some(model), None, None | Some(Forced::Open | Forced::Closed)) => Target::Model(model),
            (None, Some(kb), None | Some(Forced::Downgrade | Forced::CacheOnly)) => {
                Target::Kb(self.fleet.kb(&kb)?.name.clone())
            }
            _ => {
                let forms = "force a `model` to `open` or `closed`, or a `kb` to `downgrade` or `cache_only`";
                return Err(Error::invalid("force", forms));
            }
        };
        self.change_controls(|engine| async move { engine.db.force(&target, force).await }).await.map(drop)
    }
}
