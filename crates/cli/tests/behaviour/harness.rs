//! What every scenario uses.

pub use std::time::Duration;

pub use askonce_loadtest::{Behaviour, Gate, load::*, site::*};
pub use serde_json::{Value, json};

/// Makes a test of each scenario on both deployments, or on the one named: `scenarios!(a, b; fleet: c)`.
macro_rules! scenarios {
    ($deployment:ident: $($scenario:ident),+ $(,)?) => {
        mod $deployment {
            $(
                #[tokio::test]
                async fn $scenario() {
                    let site = crate::harness::Site::$deployment(crate::harness::binary()).await;
                    super::$scenario(site).await;
                }
            )+
        }
    };
    ($($scenario:ident),+ $(; fleet: $($only:ident),+)? $(,)?) => {
        scenarios!(embedded: $($scenario),+);
        scenarios!(fleet: $($scenario),+ $($(, $only)+)?);
    };
}

pub fn binary() -> std::ffi::OsString {
    std::env::var_os("ASKONCE_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_askonce").into())
}

/// Settings with which even a question that has nothing to do with the content reaches the model.
pub fn anything_is_relevant() -> Value {
    json!({"min_relevance": -1})
}

/// Lets a lifetime that has begun run out. To wait for a state, use [`until`] or a [`Gate`].
pub async fn outlive(lifetime: Duration) {
    // Expiries are kept in whole milliseconds of the wall clock.
    tokio::time::sleep(lifetime + Duration::from_millis(100)).await;
}

/// In the story of a load, where its length is part of what is measured.
pub async fn keep_up_load_for(span: Duration) {
    tokio::time::sleep(span).await;
}

/// Waits until `count` has grown by `more`.
pub async fn until_more(more: usize, what: &str, count: impl Fn() -> usize) {
    let goal = count() + more;
    until(&format!("{more} more {what}"), async || count() >= goal).await;
}

/// The question that a model was asked, through either endpoint.
pub fn asked(call: &askonce_loadtest::Call) -> String {
    let grounds: Value = serde_json::from_str(&call.question()).unwrap_or_default();
    grounds["question"].as_str().map_or_else(|| call.question(), str::to_owned)
}

/// What a model was given on `/v1/ask`: `faqs`, `passages`, `context` and `question`.
pub fn grounds(call: &askonce_loadtest::Call) -> Value {
    serde_json::from_str(&call.question()).expect("the last user message is JSON")
}

/// The prompt's number for the first of its `faqs` or `passages` that holds `text`.
pub fn number_of(call: &askonce_loadtest::Call, list: &str, text: &str) -> Option<u64> {
    grounds(call)[list].as_array()?.iter().find(|item| item.to_string().contains(text))?["number"].as_u64()
}
