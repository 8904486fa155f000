//! Prometheus metrics. Labels hold only operators' own names, so their number is bounded.

use std::{collections::HashSet, sync::atomic::AtomicU64, time::Duration};

use askonce_core::{
    matching::{AuditedRate, Calibration},
    names::KbName,
    outcome::{BreakerState, CallOutcome, Outcome, Purpose, Tier},
    spending::Headroom,
};
use askonce_store::{Call, StoreError};
use parking_lot::Mutex;
use prometheus_client::{
    encoding::text::{encode, encode_registry},
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};

use crate::Engine;

const SECONDS: [f64; 16] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0];
/// An answering service names its own models, so beyond this many further ones are lumped together.
const MOST_MODELS: usize = 200;

type Labels = Vec<(&'static str, String)>;
type Counters = Family<Labels, Counter>;

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.map(|(name, value)| (name, value.to_owned())).into()
}

pub(crate) struct Metrics {
    registry: Registry,
    answers: Counters,
    /// In the order of [`Tier::ALL`].
    seconds: Vec<Histogram>,
    degraded: Counters,
    errors: Counters,
    models: Mutex<HashSet<String>>,
    calls: Counters,
    tokens: Counters,
    cost: Family<Labels, Counter<f64, AtomicU64>>,
}

impl Metrics {
    pub fn new() -> Self {
        let seconds = Family::<Labels, Histogram>::new_with_constructor(|| Histogram::new(SECONDS));
        let mut it = Self {
            registry: Registry::with_prefix("askonce"),
            seconds: Tier::ALL
                .iter()
                .map(|tier| seconds.get_or_create_owned(&labels([("tier", tier.word())])))
                .collect(),
            answers: Family::default(),
            degraded: Family::default(),
            errors: Family::default(),
            models: Mutex::default(),
            calls: Family::default(),
            tokens: Family::default(),
            cost: Family::default(),
        };
        it.registry.register("answers", "Questions answered, by the tier that did it", it.answers.clone());
        it.registry.register("answer_seconds", "Time to the answer, or to a stream's first token", seconds);
        it.registry.register("degraded_answers", "Answers from further down the ladder", it.degraded.clone());
        it.registry.register("errors", "Failures, by the tier that failed", it.errors.clone());
        it.registry.register("model_calls", "Calls to providers", it.calls.clone());
        it.registry.register("model_tokens", "Their tokens", it.tokens.clone());
        it.registry.register("model_cost", "Their cost, in the currency of the prices", it.cost.clone());
        for tier in ["redis", "database", "embedder", "origin"] {
            it.errors.get_or_create_owned(&labels([("tier", tier)]));
        }
        it
    }

    pub fn answers(&self, kb: &KbName, tier: Tier) -> Counter {
        self.answers.get_or_create_owned(&labels([("kb", kb.as_str()), ("tier", tier.word())]))
    }

    pub fn time_tier(&self, tier: Tier, took: Duration) {
        self.seconds[tier as usize].observe(took.as_secs_f64());
    }

    pub fn time_answer(&self, outcome: Outcome, took: Duration) {
        self.time_tier(outcome.tier, took);
        if outcome.degraded {
            self.degraded.get_or_create(&labels([("reason", outcome.reason.word())])).inc();
        }
    }

    pub fn count_error(&self, tier: &'static str) {
        self.errors.get_or_create(&labels([("tier", tier)])).inc();
    }

    pub fn count_call(&self, call: &Call) {
        let mut known = self.models.lock();
        let is_named =
            known.contains(&call.model) || known.len() < MOST_MODELS && known.insert(call.model.clone());
        let model = ("model", if is_named { call.model.as_str() } else { "other" });
        let purpose = ("purpose", call.purpose.word());
        self.calls.get_or_create(&labels([model, purpose, ("outcome", call.outcome.word())])).inc();
        self.cost.get_or_create(&labels([model, purpose])).inc_by(call.cost().unwrap_or_default().units());
        for (kind, tokens) in [("input", call.tokens.input), ("output", call.tokens.output)] {
            self.tokens.get_or_create(&labels([model, ("kind", kind)])).inc_by(tokens.into());
        }
        if call.outcome != CallOutcome::Ok && call.purpose != Purpose::Embed {
            self.count_error("origin");
        }
    }
}

impl Engine {
    /// In the OpenMetrics text format.
    pub async fn metrics(&self) -> String {
        let (states, audited) =
            (self.states().await, self.with_database(self.cache.tier_deadline, self.audited()).await);
        let redis_errors = self.metrics.errors.get_or_create_owned(&labels([("tier", "redis")]));
        redis_errors.inner().store(
            self.redis.as_ref().map_or(0, |redis| redis.failures()),
            std::sync::atomic::Ordering::Relaxed,
        );

        let mut now = Registry::with_prefix("askonce");
        let mut gauge = |name: &str, help: &str, values: &mut dyn Iterator<Item = (Labels, f64)>| {
            let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
            for (labels, value) in values {
                family.get_or_create(&labels).set(value);
            }
            now.register(name, help, family);
        };
        let one = |name, label: &str, value: f64| (labels([(name, label)]), value);
        let flag = |holds: bool| f64::from(u8::from(holds));

        let embedder_up = states.embedder == BreakerState::Closed;
        let tiers = [
            ("database", Some(states.database_up)),
            ("redis", states.redis_up),
            ("embedder", Some(embedder_up)),
        ];
        let tiers = tiers.into_iter().chain([("change_log", Some(states.in_step))]);
        gauge(
            "tier_up",
            "1 while it answers",
            &mut tiers.filter_map(|(tier, up)| Some(one("tier", tier, flag(up?)))),
        );
        let models = || states.models.iter();
        let mut breakers = models().map(|it| one("model", &it.name, f64::from(it.breaker as u8)));
        gauge("breaker_state", "0 closed, 1 half open, 2 open", &mut breakers);
        gauge(
            "model_calls_in_flight",
            "Open calls",
            &mut models().map(|it| one("model", &it.name, it.in_flight as f64)),
        );
        let mut collapsed =
            states.kbs.iter().map(|kb| one("kb", kb.name.as_str(), flag(kb.hit_rate_collapsed)));
        gauge("hit_rate_collapsed", "1 while misses surge", &mut collapsed);
        let budgets = states.kbs.iter().filter_map(|kb| Some((kb, kb.budget.as_ref()?.headroom)));
        let mut budgets =
            budgets.map(|(kb, it): (_, Headroom)| one("kb", kb.name.as_str(), f64::from(it as u8)));
        gauge(
            "budget_state",
            "0 within, 1 past the soft limit, 2 past the hard one, 3 not known for lack of a price",
            &mut budgets,
        );
        let audited = audited.unwrap_or_default();
        let mut shares =
            audited.iter().filter_map(|(kb, rate)| Some(one("kb", kb.as_str(), rate.share()?.into())));
        gauge("audited_wrong_share", "Of the recent audits of semantic hits", &mut shares);
        gauge(
            "recent_audits",
            "Behind that share",
            &mut audited.iter().map(|(kb, it)| one("kb", kb.as_str(), it.audits.into())),
        );
        let plain = |value: f64| std::iter::once((vec![], value));
        gauge(
            "wrong_answer_budget",
            "The share that may be wrong",
            &mut plain(self.matching.wrong_answer_budget.share()),
        );
        gauge(
            "spooled_calls",
            "Calls that the database does not have yet",
            &mut plain(states.spooled_calls as f64),
        );
        gauge(
            "waiting_questions",
            "Questions that wait for the answer to the same one",
            &mut plain(self.flights.waiting() as f64),
        );

        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode_registry(&mut text, &self.metrics.registry).and_then(|()| encode(&mut text, &now));
        text
    }

    async fn audited(&self) -> Result<Vec<(KbName, AuditedRate)>, StoreError> {
        let mut rates = vec![];
        for kb in self.fleet.all() {
            let scopes = self.db.calibrations::<Calibration>(kb.id, self.embeddings.id(), 100).await?;
            rates.push((kb.name.clone(), crate::review::pooled(scopes.iter().map(|(_, it)| it.audited()))));
        }
        Ok(rates)
    }
}
