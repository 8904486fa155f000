//! What is sent.

use askonce_loadtest::Behaviour;
use askonce_providers::Failure;
use serde_json::json;

use crate::*;

#[tokio::test]
async fn fields_are_passed_on_in_order_with_the_configured_changes() {
    let (provider, model) = configured(|config| {
        config.model = Some("upstream".into());
        config.drop_fields = vec!["seed".into()];
        config.extra_body = object(json!({ "top_k": 5, "enable_thinking": false }));
    })
    .await;
    let messages = json!([{ "role": "user", "content": "hi" }]);
    let request = json!({
        "stream": false, "model": "large", "seed": 1, "zeta": { "b": 1, "a": 2 }, "stream_options": {},
        "top_k": 1, "messages": messages,
    });
    model.complete(object(request)).await.unwrap();
    let sent = json!({
        "model": "upstream", "zeta": { "b": 1, "a": 2 }, "top_k": 5, "messages": messages, "enable_thinking": false,
    });
    assert_eq!(provider.last_call().body.to_string(), sent.to_string());
}

#[tokio::test]
async fn a_stream_asks_for_usage_and_keeps_other_options() {
    let (provider, model) = provider_and_model().await;
    let options = json!({ "stream_options": { "include_usage": false, "include_obfuscation": false } });
    model.stream(question_with(options)).await.unwrap();
    let call = provider.last_call();
    assert!(call.is_stream());
    assert_eq!(call.body["stream_options"], json!({ "include_usage": true, "include_obfuscation": false }));
}

#[tokio::test]
async fn stream_options_can_be_dropped_for_a_provider_that_refuses_them() {
    let (provider, model) = configured(|config| config.drop_fields = vec!["stream_options".into()]).await;
    model.stream(question_with(json!({ "stream_options": { "include_usage": true } }))).await.unwrap();
    assert_eq!(provider.last_call().body.get("stream_options"), None);
}

#[tokio::test]
async fn a_key_is_sent_unless_it_is_empty() {
    for (key, header) in [("sk-1\n", Some("Bearer sk-1")), ("", None)] {
        let (provider, model) = configured(|config| config.api_key = Some(key.into())).await;
        model.complete(question()).await.unwrap();
        assert_eq!(provider.last_call().headers.get("authorization").map(String::as_str), header);
    }
}

#[tokio::test]
async fn a_base_url_may_end_in_a_slash_and_have_a_query() {
    let (provider, model) =
        configured(|config| config.base_url = config.base_url.join("/v1/?api-version=1").unwrap()).await;
    model.complete(question()).await.unwrap();
    assert_eq!(provider.last_call().uri, "/v1/chat/completions?api-version=1");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let (provider, model) = provider_and_model().await;
    provider.push(Behaviour::status(307).header("location", "/v1/chat/completions"));
    assert!(matches!(model.complete(question()).await, Err(Failure::Status { status: 307, .. })));
    assert_eq!(provider.call_count(), 1);
}

#[tokio::test]
async fn an_unreachable_provider_is_reported_without_its_credentials() {
    let (_provider, model) = configured(|config| {
        // The provider speaks no TLS, so the handshake fails.
        config.base_url.set_scheme("https").unwrap();
        config.base_url.set_password(Some("secret")).unwrap();
        config.base_url.set_query(Some("key=secret"));
        config.api_key = Some("secret".into());
    })
    .await;
    let failure = model.complete(question()).await.unwrap_err();
    assert!(matches!(failure, Failure::Unreachable(_)), "{failure:?}");
    assert!(!format!("{failure} {failure:?} {model:?}").contains("secret"));
}
