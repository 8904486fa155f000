//! `encode [MODEL]` answers each JSON list of texts on stdin with a line of JSON: the first one's vector, their
//! tokens and the time that `Embedder::embed` took. The scripts in `loadtest/encoder` drive it.

use std::{env, io, time::Instant};

use askonce_embed::{Embedder, EmbeddingConfig, Priority};
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    #[allow(deprecated, reason = "the workspace builds no other TLS provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let config =
        EmbeddingConfig { model: env::args().nth(1), threads: Some(1), ..EmbeddingConfig::default() };
    let embedder = Embedder::load(&config, reqwest::Client::new()).await?;
    for line in io::stdin().lines() {
        let texts = serde_json::from_str(&line?)?;
        let started = Instant::now();
        let embedded = embedder.embed(texts, Priority::Question).await?;
        let seconds = started.elapsed().as_secs_f64();
        let vector = embedded.embeddings[0].vector.as_slice();
        println!("{}", json!({"vector": vector, "tokens": embedded.tokens.input, "seconds": seconds}));
    }
    Ok(())
}
