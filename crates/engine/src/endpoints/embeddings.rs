//! `/v1/embeddings` and `/v1/models`: forwarded to a configured model, or answered by the cache's own embedder.

use askonce_core::{outcome::Purpose, vector::Vector};
use askonce_embed::Priority;
use askonce_providers::{JsonObject, ModelKind};
use base64::{Engine as _, engine::general_purpose::STANDARD};
use bytes::Bytes;
use serde_json::{Value, json};

use super::Endpoints;
use crate::{
    error::{Error, Result},
    ledger::Payer,
    request::Metadata,
};

/// As many as OpenAI takes.
const MOST_INPUTS: usize = 2048;

impl Endpoints {
    pub fn models(&self) -> Vec<String> {
        let own = self.embeddings.embedder.model();
        let catalog = self.models.catalog();
        let configured = catalog.iter().filter(|model| model.kind() != ModelKind::Rerank);
        let configured = configured.map(|model| model.name()).filter(|name| *name != own);
        configured.chain([own]).map(str::to_owned).collect()
    }

    /// OpenAI's JSON, ready to send.
    pub async fn embeddings(&self, metadata: Metadata, body: JsonObject) -> Result<Bytes> {
        self.open_kb(&metadata)?;
        let payer = Payer { trace: metadata.trace, ..metadata.caller.payer(&metadata.kb) };
        self.limits.count_miss(&metadata.caller).await?;
        let name = body
            .get("model")
            .and_then(Value::as_str)
            .ok_or_else(|| Error::invalid("model", "`model` is missing"))?;
        let Some(model) = self.models.catalog().get(name).cloned() else {
            if name != self.embeddings.embedder.model() {
                return Err(Error::UnknownModel(name.to_owned()));
            }
            if self.embeddings.embedder.is_remote() {
                self.models.pressure(&payer).await?;
            }
            return self.embed_for_client(&payer, &body).await;
        };
        self.models.forward_embeddings(model, body, payer).await
    }

    async fn embed_for_client(&self, payer: &Payer, body: &JsonObject) -> Result<Bytes> {
        let texts = texts(body.get("input"))?;
        let as_base64 = match body.get("encoding_format").unwrap_or(&Value::Null) {
            format if format.is_null() || format == "float" => false,
            format if format == "base64" => true,
            _ => {
                return Err(Error::invalid(
                    "encoding_format",
                    "`encoding_format` must be `float` or `base64`",
                ));
            }
        };
        let wanted_dimensions = body.get("dimensions").filter(|dimensions| !dimensions.is_null());
        let embedder = &self.embeddings.embedder;
        let (mut data, mut tokens) = (vec![], 0);
        if embedder.is_awaited() {
            return Err(askonce_embed::EmbedError::Overloaded.into());
        }
        for batch in texts.chunks(embedder.batch_size()) {
            let embedded = self
                .embeddings
                .embed(payer, Purpose::ClientEmbed, batch.to_vec(), Priority::Background)
                .await?;
            tokens += embedded.tokens.input;
            for vector in embedded.embeddings.iter().map(|embedding| &embedding.vector) {
                if wanted_dimensions.is_some_and(|wanted| *wanted != vector.dimensions()) {
                    return Err(Error::invalid(
                        "dimensions",
                        format!("this model has {} dimensions", vector.dimensions()),
                    ));
                }
                data.push(json!({"object": "embedding", "index": data.len(), "embedding": encode(vector, as_base64)}));
            }
        }
        let usage = json!({"prompt_tokens": tokens, "total_tokens": tokens});
        Ok(json!({"object": "list", "data": data, "model": embedder.model(), "usage": usage})
            .to_string()
            .into())
    }
}

fn texts(input: Option<&Value>) -> Result<Vec<String>> {
    let items = match input {
        Some(Value::Array(items)) => items.as_slice(),
        one => one.map(std::slice::from_ref).unwrap_or_default(),
    };
    let text = |item: &Value| item.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let texts =
        (1..=MOST_INPUTS).contains(&items.len()).then(|| items.iter().map(text).collect::<Option<_>>());
    texts.flatten().ok_or_else(|| {
        Error::invalid(
            "input",
            format!("`input` must be a text or a list of 1 to {MOST_INPUTS} texts, none of them empty"),
        )
    })
}

fn encode(vector: &Vector, as_base64: bool) -> Value {
    if as_base64 {
        STANDARD
            .encode(vector.as_slice().iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
            .into()
    } else {
        vector.as_slice().into()
    }
}
