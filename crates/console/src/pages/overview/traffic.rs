//! Sums of the usage report's rows, as answers given and time taken.

use std::{collections::HashMap, time::Duration};

use askonce_core::{
    money::Money,
    outcome::{Purpose, Tier},
};
use askonce_engine::{Dimension, UsageRow};

#[derive(Default)]
pub struct Traffic {
    answers: HashMap<Tier, i64>,
    hit_ms: i64,
    origin_ms: i64,
    /// With those that failed, whose time counts too.
    origin_calls: i64,
    pub cost: Money,
    pub saved: Money,
}

impl Traffic {
    /// The rows are grouped by tier and purpose.
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a UsageRow>) -> Self {
        let mut sum = Self::default();
        for UsageRow { figures, group } in rows {
            sum.cost += figures.cost.0;
            sum.saved += figures.saved.0;
            let is_answer = Purpose::from_word(&group[&Dimension::Purpose]) == Some(Purpose::Answer);
            let Some(tier) = Tier::from_word(&group[&Dimension::Tier]).filter(|_| is_answer) else {
                continue;
            };
            *sum.answers.entry(tier).or_default() += figures.hits + figures.misses;
            sum.origin_calls += figures.calls;
            *if tier == Tier::Origin { &mut sum.origin_ms } else { &mut sum.hit_ms } += figures.latency_ms;
        }
        sum
    }

    pub fn in_tier(&self, tier: Tier) -> i64 {
        self.answers.get(&tier).copied().unwrap_or_default()
    }

    pub fn answers(&self) -> i64 {
        self.answers.values().sum()
    }

    pub fn hits(&self) -> i64 {
        self.answers() - self.in_tier(Tier::Origin)
    }

    pub fn share(&self, part: i64) -> Option<f64> {
        (self.answers() > 0).then(|| part as f64 / self.answers() as f64)
    }

    pub fn hit_latency(&self) -> Option<Duration> {
        mean(self.hit_ms, self.hits())
    }

    pub fn origin_latency(&self) -> Option<Duration> {
        mean(self.origin_ms, self.origin_calls)
    }
}

fn mean(total_ms: i64, count: i64) -> Option<Duration> {
    Duration::try_from_secs_f64(total_ms as f64 / 1000.0 / count as f64).ok()
}
