//! The cost report: what providers were paid, and what the cache saved net of its own spend.

use std::collections::HashMap;

use askonce_core::{money::Money, names::KbName, time::Moment};
use askonce_store::{HitCount, Spend, UsageFilter, UsageGroup};
use serde::{Serialize, Serializer};

use crate::{Engine, Result};

#[derive(Clone, Debug, Default)]
pub struct UsageQuery {
    pub from: Option<Moment>,
    pub to: Option<Moment>,
    pub kb: Option<KbName>,
    /// By model if absent.
    pub group_by: Option<UsageGroup>,
}

#[derive(Debug, Serialize)]
pub struct UsageReport {
    total: Total,
    rows: Vec<UsageRow>,
}

#[derive(Debug, Default, Serialize)]
struct Total {
    #[serde(flatten)]
    spent: Spent,
    hits: i64,
    /// What the hits would have cost at the origin.
    #[serde(serialize_with = "decimal")]
    avoided: Money,
    /// `avoided`, less what audits, judging and embedding cost.
    #[serde(serialize_with = "decimal")]
    saved: Money,
}

#[derive(Debug, Serialize)]
struct UsageRow {
    #[serde(flatten)]
    group: Group,
    #[serde(flatten)]
    spent: Spent,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
enum Group {
    Model(String),
    Kb(String),
    Purpose(String),
    Key(String),
}

#[derive(Debug, Default, Serialize)]
struct Spent {
    calls: i64,
    /// Calls to a model with no price. They are missing from `cost`, not free.
    unpriced_calls: i64,
    input_tokens: i64,
    output_tokens: i64,
    #[serde(serialize_with = "decimal")]
    cost: Money,
}

impl Spent {
    fn plus(self, spend: &Spend) -> Self {
        Self {
            calls: self.calls + spend.calls,
            unpriced_calls: self.unpriced_calls + spend.unpriced_calls,
            input_tokens: self.input_tokens + spend.input_tokens,
            output_tokens: self.output_tokens + spend.output_tokens,
            cost: self.cost + spend.cost,
        }
    }
}

pub(crate) fn decimal<S: Serializer>(money: &Money, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(money)
}

/// A hit on an FAQ is worth its knowledge base's mean paid answer, and nothing if there was none.
fn avoided(hits: HitCount, spend: Option<&Spend>) -> Money {
    let mean_answer =
        spend.and_then(|spend| spend.answers_cost.nanos().checked_div(spend.answers)).unwrap_or(0);
    hits.avoided + Money::from_nanos(mean_answer.saturating_mul(hits.curated_hits))
}

impl Engine {
    pub async fn usage(&self, query: UsageQuery) -> Result<UsageReport> {
        self.flush_ledger().await?;
        let UsageQuery { from, to, kb, group_by } = query;
        let filter = UsageFilter { from: from.unwrap_or_default(), to: to.unwrap_or(Moment::NEVER), kb };

        let by_kb: HashMap<String, Spend> =
            self.db.spend(&filter, UsageGroup::Kb).await?.into_iter().collect();
        let mut total =
            Total { spent: by_kb.values().fold(Spent::default(), Spent::plus), ..Total::default() };
        for (kb, hits) in self.db.hits(&filter).await? {
            total.hits += hits.hits;
            total.avoided += avoided(hits, by_kb.get(&kb));
        }
        total.saved = total.avoided - by_kb.values().map(|spend| spend.overhead).sum();

        let group_by = group_by.unwrap_or(UsageGroup::Model);
        let group = match group_by {
            UsageGroup::Model => Group::Model,
            UsageGroup::Kb => Group::Kb,
            UsageGroup::Purpose => Group::Purpose,
            UsageGroup::Key => Group::Key,
        };
        let row = |(name, spend)| UsageRow { group: group(name), spent: Spent::default().plus(&spend) };
        Ok(UsageReport {
            total,
            rows: self.db.spend(&filter, group_by).await?.into_iter().map(row).collect(),
        })
    }
}
