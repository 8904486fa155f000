use askonce_core::money::Tokens;
use askonce_loadtest::Behaviour;
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::*;

#[tokio::test]
async fn floats_and_base64_pass_through() {
    let (provider, model) = provider_and_model().await;
    let embed = async |format: &str| {
        let request = json!({ "input": ["my parcel", "退货"], "encoding_format": format, "dimensions": 8 });
        let embeddings = model.embeddings(object(request)).await.unwrap();
        assert_eq!(embeddings.tokens, Tokens { input: 4, ..Tokens::default() });
        serde_json::from_slice::<Value>(&embeddings.body).unwrap()["data"][1]["embedding"].clone()
    };
    let floats: Vec<f32> = serde_json::from_value(embed("float").await).unwrap();
    let bytes = BASE64_STANDARD.decode(embed("base64").await.as_str().unwrap()).unwrap();
    assert_eq!(bytes, floats.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>());
    assert_eq!((floats.len(), provider.stats().embeddings.input_tokens), (8, 8));
}

#[tokio::test]
async fn missing_usage_is_estimated() {
    let (provider, model) = provider_and_model().await;
    provider.always_embeddings(Behaviour::numbered().without_usage());
    for input in [json!("怎么退"), json!([[11, 12], [13]])] {
        let tokens = model.embeddings(object(json!({ "input": input }))).await.unwrap().tokens;
        assert_eq!(tokens, Tokens { input: 3, estimated: true, ..Tokens::default() });
    }
}

#[tokio::test]
async fn a_reply_without_vectors_fails() {
    let (provider, model) = provider_and_model().await;
    for (behaviour, expected) in [
        (Behaviour::status(400), "status 400"),
        (Behaviour::error_body(), "sent an error"),
        (Behaviour::json(json!({ "data": [] })), "no vectors"),
        (Behaviour::numbered().cut_after(0), "broke off"),
    ] {
        provider.push_embeddings(behaviour);
        let message = model.embeddings(object(json!({ "input": "a" }))).await.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}, not {expected}");
    }
}
