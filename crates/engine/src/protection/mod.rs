//! What keeps the gateway answering, and its bill in bounds, when a model, the database or the hit rate fails.

mod budgets;
mod database;
mod gate;
mod ladder;
mod states;

use std::collections::HashMap;

use arc_swap::ArcSwap;
use askonce_core::{
    names::KbName,
    outcome::{BreakerState, Reason, Tier},
    spending::Headroom,
    surge::Surge,
};
use askonce_providers::{Catalog, Model};
use askonce_store::now;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;

pub use self::states::{Forced, Forcing, States};
use self::{budgets::Budgets, database::DatabaseBreaker, states::Target};
pub(crate) use self::{
    gate::Gate,
    ladder::{Called, Order},
};
use crate::{Engine, Error, ProtectionConfig, Result, ledger::Payer, resident::ResidentKb};

pub(crate) struct Protection {
    pub config: ProtectionConfig,
    pub database: DatabaseBreaker,
    pub budgets: Budgets,
    gates: HashMap<String, Gate>,
    forced: ArcSwap<HashMap<Target, Forced>>,
}

/// What one instance has seen of a knowledge base's questions.
pub(crate) struct Traffic {
    /// In the order of [`Tier::ALL`]. They are also the metric.
    answers: Vec<Counter>,
    surge: Mutex<Surge>,
    /// Of its answering service, if it has one.
    pub service: Gate,
}

impl Protection {
    pub fn new(config: ProtectionConfig, catalog: &Catalog) -> Self {
        let gate = |model: &Model| {
            (model.name().to_owned(), Gate::new(model.max_concurrent().unwrap_or(config.max_concurrent)))
        };
        let gates = catalog.iter().map(|model| gate(model)).collect();
        Self {
            config,
            database: DatabaseBreaker::default(),
            budgets: Budgets::default(),
            gates,
            forced: ArcSwap::default(),
        }
    }

    pub fn replace_forced(&self, forced: Vec<(Target, Forced)>) {
        self.forced.store(HashMap::from_iter(forced).into());
    }

    /// With breakers turned off, one is as if forced closed.
    pub fn forced_breaker(&self, model: Option<&Model>) -> Option<Forced> {
        let forced =
            model.and_then(|model| self.forced.load().get(&Target::Model(model.name().to_owned())).copied());
        forced.or((!self.config.breakers).then_some(Forced::Closed))
    }

    fn forced_kb(&self, kb: &KbName) -> Option<Forced> {
        self.forced.load().get(&Target::Kb(kb.clone())).copied()
    }

    fn gate(&self, model: &Model) -> &Gate {
        &self.gates[model.name()]
    }
}

impl Traffic {
    /// Begins the counts of a knowledge base that this instance has not seen before, whoever had its name.
    pub fn new(engine: &Engine, kb: &KbName) -> Self {
        engine.ledger.hits.set_aside(kb);
        engine.protection.budgets.forget(kb);
        Self {
            answers: Tier::ALL.iter().map(|&tier| engine.metrics.answers(kb, tier)).collect(),
            surge: Mutex::new(Surge::new(now())),
            service: Gate::new(engine.protection.config.max_concurrent),
        }
    }

    pub fn count(&self, tier: Tier) {
        self.answers[tier as usize].inc();
    }

    pub fn note_miss(&self, reason: Reason) {
        let hits = Tier::ALL.iter().zip(&self.answers).filter(|(tier, _)| **tier != Tier::Origin);
        self.surge.lock().note_miss(reason == Reason::Voided, hits.map(|(_, hits)| hits.get()).sum(), now());
    }

    pub fn is_surging(&self) -> bool {
        self.surge.lock().is_on(now())
    }
}

impl Engine {
    /// Why the model that was asked for should be spared, if so. An error if nothing may be paid for.
    pub(crate) async fn pressure(&self, payer: &Payer) -> Result<Option<Reason>> {
        let kb = self.fleet.kb(&payer.kb)?;
        self.read_budgets(&kb, payer).await;
        self.known_pressure(&kb, payer)
    }

    fn known_pressure(&self, kb: &ResidentKb, payer: &Payer) -> Result<Option<Reason>> {
        let is_surging = self.protection.config.downgrade_on_collapse && kb.traffic.is_surging();
        match (self.protection.forced_kb(&kb.name), self.headroom(kb, payer)) {
            _ if self.ledger.is_full() => Err(Error::unavailable(Reason::LedgerFull)),
            (Some(Forced::CacheOnly), _) => Err(Error::unavailable(Reason::Forced)),
            (_, Headroom::PastHard) => Err(Error::unavailable(Reason::HardBudget)),
            (Some(Forced::Downgrade), _) => Ok(Some(Reason::Forced)),
            (_, Headroom::PastSoft) => Ok(Some(Reason::SoftBudget)),
            _ => Ok(is_surging.then_some(Reason::HitRateCollapsed)),
        }
    }

    /// Whether a miss would go past `model` now. While it would, a smaller model's answer is worth serving again.
    pub(crate) fn is_sparing(&self, kb: &ResidentKb, payer: &Payer, model: &Model) -> bool {
        let gate = self.protection.gate(model);
        gate.state(self.protection.forced_breaker(Some(model))) != BreakerState::Closed
            || gate.is_full()
            || !matches!(self.known_pressure(kb, payer), Ok(None))
    }
}
