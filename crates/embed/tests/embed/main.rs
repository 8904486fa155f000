//! The embedder as its callers see it. The real models are downloaded on first use.

mod encoder;
mod folders;
mod provider;

use askonce_embed::{Embedder, Embedding, EmbeddingConfig, LoadError, Priority};
use serde_json::Value;

/// Loads an `[embedding]` section.
async fn load(section: Value) -> Result<Embedder, LoadError> {
    #[allow(deprecated, reason = "the workspace builds no other TLS provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let config: EmbeddingConfig = serde_json::from_value(section).unwrap();
    Embedder::load(&config, reqwest::Client::builder().no_proxy().build().unwrap()).await
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

async fn embed_one(embedder: &Embedder, text: &str) -> Embedding {
    embedder.embed(owned(&[text]), Priority::Question).await.unwrap().embeddings.remove(0)
}
