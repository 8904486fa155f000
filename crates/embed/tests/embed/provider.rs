//! Remote embeddings, against a provider on loopback.

use std::{sync::Arc, time::Duration};

use askonce_core::money::Tokens;
use askonce_embed::{
    EmbedError, Embedded, Embedder,
    Priority::{Background, Question},
};
use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinSet};

use crate::{load, owned};

/// Gives its answers in turn, and then keeps callers waiting.
struct Provider {
    embedder: Embedder,
    requests: Arc<Mutex<Vec<(HeaderMap, Value)>>>,
    _server: JoinSet<()>,
}

impl Provider {
    async fn start(mut section: Value, answers: Vec<(u16, String)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        section["base_url"] = format!("http://{}/v1/", listener.local_addr().unwrap()).into();
        section["model"] = "embed-1".into();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (seen, answers) = (Arc::clone(&requests), Arc::new(Mutex::new(answers.into_iter())));
        let answer = async move |headers: HeaderMap, Json(body): Json<Value>| {
            seen.lock().push((headers, body));
            let next = answers.lock().next();
            let Some((status, body)) = next else { return std::future::pending().await };
            (StatusCode::from_u16(status).unwrap(), body)
        };
        let mut server = JoinSet::new();
        let routes = Router::new().route("/v1/embeddings", post(answer));
        server.spawn(async move { axum::serve(listener, routes).await.unwrap() });
        Self { embedder: load(section).await.unwrap(), requests, _server: server }
    }

    async fn embed(&self, texts: &[&str]) -> Result<Embedded, EmbedError> {
        self.embedder.embed(owned(texts), Question).await
    }
}

fn vectors(items: &[(usize, &[f64])]) -> (u16, String) {
    let data: Vec<_> =
        items.iter().map(|(index, values)| json!({"index": index, "embedding": values})).collect();
    (200, json!({"data": data}).to_string())
}

#[tokio::test]
async fn one_call_gives_unit_vectors_in_the_order_of_the_texts() {
    let data = json!([{"index": 1, "embedding": [0, 2]}, {"index": 0, "embedding": [3, 4]}]);
    let answer = json!({"data": data, "usage": {"prompt_tokens": 9}}).to_string();
    let section = json!({"api_key": "sk-test", "dimensions": 2, "price": 0.02});
    let provider = Provider::start(section, vec![(200, answer)]).await;
    let Embedded { embeddings, tokens } = provider.embed(&["退款", "refund"]).await.unwrap();
    assert_eq!(embeddings[0].vector.as_slice(), [0.6, 0.8]);
    assert_eq!(embeddings[1].vector.as_slice(), [0.0, 1.0]);
    assert_eq!(tokens, Tokens { input: 9, ..Tokens::default() });
    assert_eq!(provider.embedder.price().unwrap().per_million().to_string(), "0.02");

    assert!(matches!(provider.embed(&["hi"; 11]).await, Err(EmbedError::TooManyTexts { limit: 10, .. })));
    let [(headers, body)] = &provider.requests.lock()[..] else { panic!("not exactly one call") };
    assert_eq!(headers["authorization"], "Bearer sk-test");
    assert_eq!(*body, json!({"model": "embed-1", "input": ["退款", "refund"], "dimensions": 2}));
}

#[tokio::test]
async fn long_and_empty_texts_are_made_acceptable_and_missing_usage_is_estimated() {
    let answer = vectors(&[(0, &[1.0]), (1, &[1.0]), (2, &[1.0])]);
    let provider = Provider::start(json!({"window": 16}), vec![answer]).await;
    let full = "退".repeat(8);
    assert_eq!(provider.embedder.count_tokens(&full), provider.embedder.window());
    let embedded = provider.embed(&[&full, &"退".repeat(9), ""]).await.unwrap();
    assert_eq!(embedded.embeddings.iter().map(|it| it.truncated).collect::<Vec<_>>(), [false, true, false]);
    assert_eq!(provider.requests.lock()[0].1["input"], json!([full, full, " "]));
    assert_eq!(embedded.tokens, Tokens { input: 17, estimated: true, ..Tokens::default() });
}

#[tokio::test]
async fn a_bad_answer_is_an_error_that_names_its_fault() {
    let (answers, faults): (Vec<_>, Vec<_>) = [
        (vectors(&[(0, &[1.0])]), "1 vectors for 2 texts"),
        (vectors(&[(0, &[1.0]), (0, &[1.0])]), "indexes"),
        (vectors(&[(0, &[1.0]), (2, &[1.0])]), "indexes"),
        (vectors(&[(0, &[1.0]), (1, &[1.0, 1.0])]), "2 dimensions, not 1"),
        (vectors(&[(0, &[1.0]), (1, &[0.0])]), "all zero"),
        (vectors(&[(0, &[1.0]), (1, &[1e200])]), "cannot be used"),
        ((200, "<html>".to_owned()), "cannot be used"),
        ((200, " ".repeat(1_000_000)), "bytes long"),
        ((200, json!({"error": {"message": "no quota"}}).to_string()), "200: no quota"),
        ((401, json!({"error": {"message": "bad key sk-test"}}).to_string()), "401: bad key [key]"),
        ((502, "gateway ".repeat(200_000)), "502: gateway"),
    ]
    .into_iter()
    .unzip();
    let provider = Provider::start(json!({"api_key": "sk-test"}), answers).await;
    for fault in faults {
        let error = provider.embed(&["a", "b"]).await.unwrap_err().to_string();
        assert!(error.contains(fault) && error.len() < 400, "{error}");
    }
}

#[tokio::test]
async fn vectors_keep_the_length_of_the_first_answer() {
    let provider =
        Provider::start(json!({}), vec![vectors(&[(0, &[1.0, 0.0])]), vectors(&[(0, &[1.0])])]).await;
    provider.embed(&["a"]).await.unwrap();
    assert!(provider.embed(&["a"]).await.unwrap_err().to_string().contains("1 dimensions, not 2"));
}

#[tokio::test]
async fn a_silent_provider_times_out_while_excess_questions_are_shed_and_background_work_waits() {
    let provider = Provider::start(json!({"timeout": "50ms", "queue": 1}), Vec::new()).await;
    let timed_out = Err(EmbedError::Timeout(Duration::from_millis(50)));
    let questions = join_all((0..2).map(|_| provider.embed(&["a"]))).await;
    assert_eq!(questions, [timed_out.clone(), Err(EmbedError::Overloaded)]);
    let imports = join_all((0..6).map(|_| provider.embedder.embed(owned(&["a"]), Background))).await;
    assert_eq!(imports, vec![timed_out; 6]);
}

#[tokio::test]
async fn a_question_has_a_shorter_deadline_than_background_work() {
    let provider = Provider::start(json!({"timeout": "60ms", "question_timeout": "20ms"}), Vec::new()).await;
    let timed_out = |milliseconds| Err(EmbedError::Timeout(Duration::from_millis(milliseconds)));
    assert_eq!(provider.embed(&["a"]).await, timed_out(20));
    assert_eq!(provider.embedder.embed(owned(&["a"]), Background).await, timed_out(60));
}

#[tokio::test]
async fn the_id_follows_the_model_and_not_the_secrets() {
    let id = async |key: &str, value: Value| {
        let mut section = json!({"model": "embed-1", "base_url": "https://provider.example/v1"});
        section[key] = value;
        load(section).await.unwrap().id().clone()
    };
    let plain = id("api_key", json!("one")).await;
    assert_eq!(id("api_key", json!("two")).await, plain);
    assert_eq!(id("base_url", json!("https://me:secret@provider.example/v1/?key=secret")).await, plain);
    assert_ne!(id("model", json!("embed-2")).await, plain);
    assert_ne!(id("dimensions", json!(256)).await, plain);
    assert_ne!(id("base_url", json!("https://other.example/v1")).await, plain);
}
