//! What is made of a provider that differs from OpenAI.

use askonce_loadtest::{Behaviour, Rejection};

use crate::*;

#[tokio::test]
async fn a_stream_is_put_together_into_the_completion_that_it_stands_for() {
    let (provider, plain) = provider_and_model().await;
    let (streaming_provider, streaming) = configured(|config| config.stream_only = true).await;
    for behaviour in [
        Behaviour::text("七天 [1]").reasoning("Hm, well.").citing("https://example.com/a"),
        Behaviour::text("Yes.").thinking("Hm.").finish_reason("length"),
        Behaviour::tool_call("track", json!({ "order": "退货 1" })),
        Behaviour::refusal(),
    ] {
        provider.push(behaviour.clone());
        streaming_provider.push(behaviour.stream_only());
        let request = question_with(json!({ "n": 2 }));
        let (whole, gathered) =
            (plain.complete(request.clone()).await.unwrap(), streaming.complete(request).await.unwrap());
        let json = |body: &[u8]| serde_json::from_slice::<Value>(body).unwrap();
        assert_eq!((json(&gathered.body), gathered.reply), (json(&whole.body), whole.reply));
    }
    streaming_provider.push(Behaviour::numbered().cut_after(1));
    assert!(matches!(streaming.complete(question()).await, Err(Failure::Cut)));
}

#[tokio::test]
async fn thinking_that_the_template_opened_stays_out_of_a_stream() {
    let (provider, model) = configured(|config| config.starts_thinking = true).await;
    provider.push(Behaviour::text("Let me see.\n</think>\n\nTwo minutes."));
    let mut stream = model.stream(question()).await.unwrap();
    let shown: String = read_all(&mut stream).await.0.into_iter().map(|chunk| chunk.text).collect();
    assert_eq!((shown.as_str(), stream.reply().complete_text()), ("Two minutes.", Ok("Two minutes.")));
}

#[tokio::test]
async fn an_operator_is_offered_the_providers_words() {
    let (provider, model) = provider_and_model().await;
    provider.push(Behaviour::rejected(Rejection::BadKey));
    let failure = model.complete(question()).await.unwrap_err();
    assert_eq!(failure.provider_message().as_deref(), Some("API key not valid."));
    assert!(!failure.to_string().contains("key"));

    provider.push(Behaviour::numbered().system_message_first());
    let messages = json!([{ "role": "system", "content": "a" }, { "role": "system", "content": "b" }]);
    let failure = model.complete(object(json!({ "messages": messages }))).await.unwrap_err();
    assert!(failure.provider_message().unwrap().contains("System message"));
    assert_eq!(failure.account_message(), None);
}

#[test]
fn a_bad_header_is_refused_and_no_value_is_shown() {
    for (name, value, cause) in [
        ("api-key: secret", "", "a name"),
        ("api-key", "sec\nret", "`headers.api-key`"),
        ("Content-Length", "secret", "cannot name `content-length`"),
    ] {
        let mut config = ModelConfig::new("large", "https://provider.example/v1".parse().unwrap());
        config.headers.insert(name.into(), value.into());
        let message = Catalog::new(vec![config], http_client().unwrap()).unwrap_err().to_string();
        assert!(message.contains(cause) && !message.contains("sec"), "{message}");
    }
}
