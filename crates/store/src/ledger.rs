//! `llm_usage`, with one row for each provider call, and the roll-up of hits.

use std::time::Duration;

use askonce_core::{
    ids::CallId,
    money::{Money, Price, Prices, Tokens},
    names::{Actor, KbName},
    outcome::{CallOutcome, Purpose, Tier},
    time::Moment,
};
use serde::Deserialize;

use crate::{
    Database, Result,
    sql::{FromRow, Row, row, sql},
};

#[derive(Clone, Debug)]
pub struct Call {
    pub id: CallId,
    pub at: Moment,
    pub kb: KbName,
    pub actor: Actor,
    pub request: Option<String>,
    pub purpose: Purpose,
    pub model: String,
    pub tokens: Tokens,
    pub prices: Option<Prices>,
    pub latency: Duration,
    pub outcome: CallOutcome,
}

impl Call {
    /// `None` for a model with no price.
    pub fn cost(&self) -> Option<Money> {
        self.prices.map(|prices| prices.cost(self.tokens))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct HitCount {
    pub hits: i64,
    /// Of `hits`, those on FAQs, which have no cost of their own to avoid.
    pub curated_hits: i64,
    pub avoided: Money,
}

#[derive(Clone, Debug)]
pub struct UsageFilter {
    pub from: Moment,
    /// The first moment that is left out.
    pub to: Moment,
    pub kb: Option<KbName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UsageGroup {
    Model,
    Kb,
    Purpose,
    Key,
}

/// The sum of some calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spend {
    pub calls: i64,
    pub unpriced_calls: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cost: Money,
    /// Of `cost`, what the cache spent on itself.
    pub overhead: Money,
    /// The priced calls that answered a question, and their cost.
    pub answers: i64,
    pub answers_cost: Money,
}

impl FromRow for Spend {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (calls, unpriced_calls) = row.take()?;
        let (input_tokens, output_tokens) = row.take()?;
        let (cost, overhead) = row.take()?;
        let (answers, answers_cost) = row.take()?;
        Ok(Self { calls, unpriced_calls, input_tokens, output_tokens, cost, overhead, answers, answers_cost })
    }
}

const IN_FILTER: &str = "at_ms >= $1 AND at_ms < $2 AND ($3 IS NULL OR kb = $3)";

fn sum(expression: &str) -> String {
    format!("CAST(COALESCE(sum({expression}), 0) AS BIGINT)")
}

impl Database {
    /// Writing a call twice changes nothing, so a write of unknown outcome can be repeated.
    pub async fn record_calls(&self, calls: &[Call]) -> Result<()> {
        let rows = calls.iter().map(|call| {
            let Tokens { input, cached_input, output, reasoning, estimated } = call.tokens;
            let price = |of: fn(Prices) -> Price| call.prices.map(|prices| of(prices).per_million());
            let mut values = row![call.id, call.at, &call.kb, &call.actor, call.request.as_deref()];
            values.extend(row![
                call.purpose.word(),
                call.model.as_str(),
                input,
                cached_input,
                output,
                reasoning,
                estimated
            ]);
            values.extend(row![
                price(|it| it.input),
                price(|it| it.cached_input),
                price(|it| it.output),
                call.cost()
            ]);
            values.extend(row![call.latency.as_millis() as i64, call.outcome.word()]);
            values
        });
        let insert =
            "INSERT INTO llm_usage (id, at_ms, kb, key_name, request_id, purpose, model, input_tokens,
                      cached_input_tokens, output_tokens, reasoning_tokens, estimated, input_price,
                      cached_input_price, output_price, cost, latency_ms, outcome)";
        self.writer().run_rows(insert, rows.collect(), " ON CONFLICT DO NOTHING").await.map(drop)
    }

    /// Adds to the roll-up of the minute that `at` lies in.
    pub async fn count_hits(&self, at: Moment, counts: &[((KbName, Actor, Tier), HitCount)]) -> Result<()> {
        let minute = at.0 - at.0 % 60_000;
        let rows = counts.iter().map(|((kb, actor, tier), count)| {
            row![minute, kb, actor, tier.word(), count.hits, count.curated_hits, count.avoided]
        });
        let insert = "INSERT INTO hit_counts (at_ms, kb, key_name, tier, hits, curated_hits, avoided)";
        let upsert =
            " ON CONFLICT (at_ms, kb, key_name, tier) DO UPDATE SET hits = hit_counts.hits + excluded.hits,
                      curated_hits = hit_counts.curated_hits + excluded.curated_hits,
                      avoided = hit_counts.avoided + excluded.avoided";
        self.writer().run_rows(insert, rows.collect(), upsert).await.map(drop)
    }

    pub async fn spend(&self, filter: &UsageFilter, group: UsageGroup) -> Result<Vec<(String, Spend)>> {
        let column = match group {
            UsageGroup::Model => "model",
            UsageGroup::Kb => "kb",
            UsageGroup::Purpose => "purpose",
            UsageGroup::Key => "key_name",
        };
        let overhead = Purpose::OVERHEAD.map(|purpose| format!("'{}'", purpose.word())).join(", ");
        let (answer, ok) = (Purpose::Answer.word(), CallOutcome::Ok.word());
        let answered = format!("purpose = '{answer}' AND outcome = '{ok}' AND cost IS NOT NULL");
        let sums = [
            sum("CASE WHEN cost IS NULL THEN 1 END"),
            sum("input_tokens"),
            sum("output_tokens"),
            sum("cost"),
            sum(&format!("CASE WHEN purpose IN ({overhead}) THEN cost END")),
            sum(&format!("CASE WHEN {answered} THEN 1 END")),
            sum(&format!("CASE WHEN {answered} THEN cost END")),
        ]
        .join(", ");
        let select = format!(
            "SELECT {column}, count(*), {sums} FROM llm_usage WHERE {IN_FILTER} GROUP BY 1 ORDER BY 1"
        );
        self.reader().all(sql!(select, filter.from, filter.to, filter.kb.as_ref().map(KbName::as_str))).await
    }

    /// Hits by knowledge base.
    pub async fn hits(&self, filter: &UsageFilter) -> Result<Vec<(String, HitCount)>> {
        let sums = ["hits", "curated_hits", "avoided"].map(sum).join(", ");
        let select = format!("SELECT kb, {sums} FROM hit_counts WHERE {IN_FILTER} GROUP BY 1");
        let rows = self
            .reader()
            .all(sql!(select, filter.from, filter.to, filter.kb.as_ref().map(KbName::as_str)))
            .await?;
        Ok(rows
            .into_iter()
            .map(|(kb, (hits, curated_hits, avoided))| (kb, HitCount { hits, curated_hits, avoided }))
            .collect())
    }
}
