//! What a model's config files say about its shape.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pooling::Pooling;
use crate::LoadError;

/// Attention grows with the square of a text's length: past this, one text would hold a thread for seconds.
const MOST_TOKENS: usize = 512;

/// All that decides a vector, apart from the weights and the vocabulary. It is part of the embedder's id.
#[derive(Clone, Serialize)]
pub struct Spec {
    pub family: Family,
    pub width: usize,
    pub inner_width: usize,
    pub layers: usize,
    pub heads: usize,
    pub activation: Activation,
    pub norm_epsilon: f32,
    /// The row of the position table that a text's first token takes.
    pub first_position: usize,
    /// Special tokens included.
    pub max_tokens: usize,
    pub lower_case: bool,
    pub pooling: Vec<Pooling>,
}

/// Encoders that share BERT's layers and differ in their tensors' names and their positions.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Bert,
    #[serde(alias = "xlm-roberta", alias = "camembert")]
    Roberta,
    DistilBert,
    MpNet,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    #[default]
    Gelu,
    #[serde(alias = "gelu_fast", alias = "gelu_pytorch_tanh")]
    GeluNew,
    Relu,
}

/// `sentence_bert_config.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SentenceConfig {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

/// `config.json`. The aliases are DistilBERT's.
#[derive(Deserialize)]
struct TransformerConfig {
    model_type: Family,
    #[serde(alias = "dim")]
    hidden_size: usize,
    #[serde(alias = "hidden_dim")]
    intermediate_size: usize,
    #[serde(alias = "n_layers")]
    num_hidden_layers: usize,
    #[serde(alias = "n_heads")]
    num_attention_heads: usize,
    #[serde(default, alias = "activation")]
    hidden_act: Activation,
    layer_norm_eps: Option<f32>,
    max_position_embeddings: usize,
    position_embedding_type: Option<String>,
    pad_token_id: Option<usize>,
    #[serde(default)]
    is_decoder: bool,
}

impl Spec {
    pub fn new(config: Value, sentence: &SentenceConfig, pooling: Vec<Pooling>) -> Result<Self, LoadError> {
        let unsupported = |what: String| LoadError::Unsupported(what);
        if Family::deserialize(&config["model_type"]).is_err() {
            return Err(unsupported(format!("has the model_type {}", config["model_type"])));
        }
        let config = TransformerConfig::deserialize(config)
            .map_err(|error| unsupported(format!("has an unusual config.json ({error})")))?;
        if let Some(kind) = config.position_embedding_type.filter(|kind| kind != "absolute") {
            return Err(unsupported(format!("has {kind} positions")));
        }
        if config.is_decoder {
            return Err(unsupported("is a decoder".to_owned()));
        }
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        if width == 0 || config.intermediate_size == 0 || !width.is_multiple_of(heads) {
            return Err(unsupported(format!("has {heads} heads on a width of {width}")));
        }
        let first_position = match config.model_type {
            Family::Bert | Family::DistilBert => 0,
            Family::Roberta | Family::MpNet => config.pad_token_id.unwrap_or(1).saturating_add(1),
        };
        let positions = config.max_position_embeddings.saturating_sub(first_position).min(MOST_TOKENS);
        Ok(Self {
            family: config.model_type,
            width,
            inner_width: config.intermediate_size,
            layers: config.num_hidden_layers,
            heads,
            activation: config.hidden_act,
            norm_epsilon: config.layer_norm_eps.unwrap_or(1e-12),
            first_position,
            max_tokens: sentence.max_seq_length.unwrap_or(positions).min(positions),
            lower_case: sentence.do_lower_case,
            pooling,
        })
    }
}
