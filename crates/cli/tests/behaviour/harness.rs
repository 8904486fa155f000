//! What every scenario uses.

pub use askonce_loadtest::{Behaviour, Gate, site::*};
pub use serde_json::{Value, json};

/// Makes a test of each scenario on both deployments, or on the one named: `scenarios!(fleet: a, b)`.
macro_rules! scenarios {
    ($deployment:ident: $($scenario:ident),+ $(,)?) => {
        mod $deployment {
            $(
                #[tokio::test]
                async fn $scenario() {
                    if let Some(site) = crate::harness::Site::$deployment(env!("CARGO_BIN_EXE_askonce")).await {
                        super::$scenario(site).await;
                    }
                }
            )+
        }
    };
    ($($scenario:ident),+ $(,)?) => {
        scenarios!(embedded: $($scenario),+);
        scenarios!(fleet: $($scenario),+);
    };
}

/// What a model was given on `/v1/ask`: `faqs`, `passages`, `context` and `question`.
pub fn grounds(call: &askonce_loadtest::Call) -> Value {
    serde_json::from_str(&call.question()).expect("the last user message is JSON")
}

/// The prompt's number for the first of its `faqs` or `passages` that holds `text`.
pub fn number_of(call: &askonce_loadtest::Call, list: &str, text: &str) -> Option<u64> {
    grounds(call)[list].as_array()?.iter().find(|item| item.to_string().contains(text))?["number"].as_u64()
}
