//! Prometheus metrics. Labels hold only operators' own names, so their number is bounded.

use std::{collections::HashSet, sync::atomic::AtomicU64, time::Duration};

use askonce_core::{
    names::KbName,
    outcome::{CallOutcome, Outcome, Purpose, Tier},
};
use askonce_store::Call;
use parking_lot::Mutex;
use prometheus_client::{
    encoding::text::{encode, encode_registry},
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};

const SECONDS: [f64; 16] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0];
/// An answering service names its own models, so beyond this many further ones are lumped together.
const MOST_MODELS: usize = 200;

pub(crate) type Labels = Vec<(&'static str, String)>;
type Counters = Family<Labels, Counter>;

pub(crate) fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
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
    waiting: Gauge,
}

/// Counts one question as waiting for another's answer, for as long as it is held.
pub(crate) struct Waiting<'a>(&'a Gauge);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.dec();
    }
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
            waiting: Gauge::default(),
        };
        it.registry.register("answers", "Questions answered, by the tier that did it", it.answers.clone());
        it.registry.register("answer_seconds", "Time to the answer, or to a stream's first token", seconds);
        it.registry.register("degraded_answers", "Answers from further down the ladder", it.degraded.clone());
        it.registry.register("errors", "Failures, by the tier that failed", it.errors.clone());
        it.registry.register("model_calls", "Calls to providers", it.calls.clone());
        it.registry.register("model_tokens", "Their tokens", it.tokens.clone());
        it.registry.register("model_cost", "Their cost, in the currency of the prices", it.cost.clone());
        it.registry.register(
            "waiting_questions",
            "Questions that wait for the answer to the same one",
            it.waiting.clone(),
        );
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

    pub fn waiting(&self) -> Waiting<'_> {
        self.waiting.inc();
        Waiting(&self.waiting)
    }

    pub fn count_error(&self, tier: &'static str) {
        self.errors.get_or_create(&labels([("tier", tier)])).inc();
    }

    /// In the OpenMetrics text format, with the gauges that were read just now.
    pub fn encode(&self, redis_failures: u64, gauges: &Registry) -> String {
        let redis_errors = self.errors.get_or_create_owned(&labels([("tier", "redis")]));
        redis_errors.inner().store(redis_failures, std::sync::atomic::Ordering::Relaxed);
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode_registry(&mut text, &self.registry).and_then(|()| encode(&mut text, gauges));
        text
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
