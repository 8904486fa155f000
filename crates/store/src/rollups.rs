//! The periods and sums of the ledger's roll-ups, for writing and for reading them.

use askonce_core::outcome::CallOutcome;

pub(crate) const MINUTE: i64 = 60_000;
pub(crate) const QUARTER_HOUR: i64 = 15 * MINUTE;

/// The columns of `usage_rollups` that are sums, in the order of [`Spend`](crate::Spend).
pub(crate) const SUMMED: [&str; 10] = [
    "calls",
    "failed_calls",
    "unpriced_calls",
    "estimated_calls",
    "input_tokens",
    "cached_input_tokens",
    "output_tokens",
    "reasoning_tokens",
    "cost",
    "latency_ms",
];

/// Those of `hit_counts`.
pub(crate) const HIT_SUMS: [&str; 4] = ["hits", "curated_hits", "avoided", "micros"];

pub(crate) fn sums<Text: AsRef<str>>(expressions: impl IntoIterator<Item = Text>) -> String {
    let sum = |expression: Text| format!("CAST(COALESCE(sum({}), 0) AS BIGINT)", expression.as_ref());
    expressions.into_iter().map(sum).collect::<Vec<_>>().join(", ")
}

/// [`SUMMED`], over rows of `llm_usage`.
pub(crate) fn sums_of_calls() -> String {
    let failed = format!("outcome <> '{}'", CallOutcome::Ok.word());
    let counts =
        ["TRUE", &failed, "cost IS NULL", "estimated"].map(|test| format!("CASE WHEN {test} THEN 1 END"));
    sums(counts.iter().map(String::as_str).chain(SUMMED[counts.len()..].iter().copied()))
}
