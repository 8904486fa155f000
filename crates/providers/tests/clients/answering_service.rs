use std::time::Duration;

use askonce_core::money::Tokens;
use askonce_loadtest::Behaviour;
use askonce_providers::{AnsweringService, ServiceReply};

use crate::*;

async fn ask_within(provider: &ScriptedProvider, deadline: Duration) -> Result<ServiceReply, Failure> {
    let service = AnsweringService::new(http_client().unwrap());
    service.ask(&provider.origin_url(), "怎么退货", &object(json!({ "sku": "A1" })), "miss", deadline).await
}

async fn reply_to(body: Value) -> Result<ServiceReply, Failure> {
    let provider = ScriptedProvider::start().await;
    provider.push(Behaviour::json(body));
    ask_within(&provider, Duration::from_secs(60)).await
}

#[tokio::test]
async fn the_question_is_posted_with_its_context_and_purpose() {
    let provider = ScriptedProvider::start().await;
    let reply = ask_within(&provider, Duration::from_secs(60)).await.unwrap();
    assert_eq!(reply.answer, "Scripted answer number 1.");
    assert_eq!(
        provider.last_call().body,
        json!({ "question": "怎么退货", "context": { "sku": "A1" }, "purpose": "miss" })
    );
}

#[tokio::test]
async fn every_field_is_read_and_only_the_answer_is_needed() {
    let bare = reply_to(json!({ "answer": "a", "sources": null, "own_field": 1 })).await.unwrap();
    let defaults = ServiceReply {
        answer: "a".into(),
        sources: Vec::new(),
        no_answer: false,
        cacheable: true,
        ttl: None,
        model: None,
        tokens: None,
    };
    assert_eq!(bare, defaults);

    for (ttl, usage) in [
        (json!(300), json!({ "prompt_tokens": 9, "completion_tokens": 2 })),
        (json!("5m"), json!({ "input_tokens": 9, "output_tokens": 2 })),
    ] {
        let body = json!({ "answer": "a", "sources": ["d"], "cacheable": false, "ttl": ttl, "model": "m", "usage": usage });
        let expected = ServiceReply {
            sources: vec![json!("d")],
            cacheable: false,
            ttl: Some(Duration::from_secs(300)),
            model: Some("m".into()),
            tokens: Some(Tokens { input: 9, output: 2, ..Tokens::default() }),
            ..defaults.clone()
        };
        assert_eq!(reply_to(body).await.unwrap(), expected);
    }

    assert!(reply_to(json!({ "no_answer": true })).await.unwrap().no_answer);
}

#[tokio::test]
async fn a_bad_reply_fails_and_names_the_field() {
    for (body, expected) in [
        (json!({ "answer": " " }), "neither an `answer`"),
        (json!({ "answer": 5 }), "`answer` must be"),
        (json!({ "answer": "a", "cacheable": "false" }), "`cacheable` must be"),
        (json!({ "answer": "a", "ttl": -1 }), "`ttl` must be"),
        (json!({ "answer": "a", "ttl": "soon" }), "`ttl` must be"),
        (json!({ "error": "the index is down", "no_answer": true }), "sent an error"),
    ] {
        let message = reply_to(body).await.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}, not {expected}");
    }
}

#[tokio::test]
async fn a_service_that_never_finishes_times_out() {
    let provider = ScriptedProvider::start().await;
    provider.push(Behaviour::keep_alives());
    assert!(matches!(ask_within(&provider, Duration::from_millis(100)).await, Err(Failure::Timeout)));
}
