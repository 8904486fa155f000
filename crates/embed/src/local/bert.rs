//! BERT's forward pass, a layer at a time so that a question can overtake a batch that is under way.

use std::ops::Range;

use askonce_core::vector::Vector;

use super::{
    attention::{Attention, AttentionScratch},
    kernels::{LayerNorm, activate},
    linear::{Linear, LinearScratch},
    pooling::pool,
    spec::{Family, Spec},
    weights::{TOKEN_TABLE, Table, Weights},
};
use crate::{EmbedError, LoadError};

pub struct Bert {
    spec: Spec,
    tokens: Table,
    positions: Table,
    segments: Option<Table>,
    input_norm: LayerNorm,
    attention: Attention,
    layers: Vec<Layer>,
}

struct Layer {
    /// Queries, keys and values in one product.
    projection: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    widen: Linear,
    narrow: Linear,
    output_norm: LayerNorm,
}

/// Texts on their way through the layers, their tokens end to end.
#[derive(Default)]
pub struct Batch {
    states: Vec<f32>,
    /// Each text's part of `states`.
    texts: Vec<Range<usize>>,
    layers_done: usize,
}

/// A thread's buffers. They hold nothing from one layer to the next.
#[derive(Default)]
pub struct Scratch {
    linear: LinearScratch,
    attention: AttentionScratch,
    wide: Vec<f32>,
    context: Vec<f32>,
}

impl Bert {
    pub fn new(spec: &Spec, weights: &Weights, weight_limit: i8) -> Result<Self, LoadError> {
        let table = |name, least_rows| weights.table(name, least_rows, spec.width);
        let has_segments = matches!(spec.family, Family::Bert | Family::Roberta);
        Ok(Self {
            spec: spec.clone(),
            tokens: table(TOKEN_TABLE, 1)?,
            positions: table("embeddings.position_embeddings.weight", spec.first_position + spec.max_tokens)?,
            segments: has_segments
                .then(|| table("embeddings.token_type_embeddings.weight", 1))
                .transpose()?,
            input_norm: LayerNorm::load(weights, "embeddings.LayerNorm", spec.width, spec.norm_epsilon)?,
            attention: Attention::load(spec, weights)?,
            layers: (0..spec.layers)
                .map(|number| Layer::load(spec, weights, number, weight_limit))
                .collect::<Result<_, _>>()?,
        })
    }

    /// Adds a text of at most `max_tokens` to a batch that has not started.
    pub fn add(&self, batch: &mut Batch, ids: &[u32]) -> Result<(), EmbedError> {
        if let Some(id) = ids.iter().find(|&&id| id as usize >= self.tokens.rows) {
            return Err(EmbedError::Encoder(format!("the weights have no row for the token {id}")));
        }
        let text = batch.states.len()..batch.states.len() + ids.len() * self.spec.width;
        batch.states.resize(text.end, 0.0);
        let states = &mut batch.states[text.clone()];
        self.positions.add_from_row(self.spec.first_position, states);
        for (state, &id) in states.chunks_exact_mut(self.spec.width).zip(ids) {
            self.tokens.add_from_row(id as usize, state);
            if let Some(segments) = &self.segments {
                segments.add_from_row(0, state);
            }
        }
        self.input_norm.apply(states);
        batch.texts.push(text);
        Ok(())
    }

    /// Runs the batch's next layer, and tells whether there is another.
    pub fn advance(&self, batch: &mut Batch, scratch: &mut Scratch) -> bool {
        let Some(layer) = self.layers.get(batch.layers_done) else { return false };
        let Scratch { linear, attention, wide, context } = scratch;
        let states = &mut batch.states;

        layer.projection.apply(states, wide, linear);
        context.resize(states.len(), 0.0);
        for text in &batch.texts {
            self.attention.apply(&wide[3 * text.start..3 * text.end], &mut context[text.clone()], attention);
        }
        layer.attention_output.add_to(context, states, linear);
        layer.attention_norm.apply(states);

        layer.widen.apply(states, wide, linear);
        activate(self.spec.activation, wide);
        layer.narrow.add_to(wide, states, linear);
        layer.output_norm.apply(states);

        batch.layers_done += 1;
        batch.layers_done < self.layers.len()
    }

    /// The vector of each text in a batch that has passed every layer.
    pub fn vectors(&self, batch: &Batch) -> impl Iterator<Item = Result<Vector, EmbedError>> {
        batch.texts.iter().map(|text| {
            pool(&self.spec.pooling, &batch.states[text.clone()], self.spec.width)
                .ok_or_else(|| EmbedError::Encoder("the model gave a vector with no direction".to_owned()))
        })
    }
}

struct LayerNames {
    stack: &'static str,
    projection: [&'static str; 3],
    attention_output: &'static str,
    attention_norm: &'static str,
    widen: &'static str,
    narrow: &'static str,
    output_norm: &'static str,
}

impl LayerNames {
    fn of(family: Family) -> Self {
        match family {
            Family::Bert | Family::Roberta => Self {
                stack: "encoder.layer",
                projection: ["attention.self.query", "attention.self.key", "attention.self.value"],
                attention_output: "attention.output.dense",
                attention_norm: "attention.output.LayerNorm",
                widen: "intermediate.dense",
                narrow: "output.dense",
                output_norm: "output.LayerNorm",
            },
            Family::MpNet => Self {
                projection: ["attention.attn.q", "attention.attn.k", "attention.attn.v"],
                attention_output: "attention.attn.o",
                attention_norm: "attention.LayerNorm",
                ..Self::of(Family::Bert)
            },
            Family::DistilBert => Self {
                stack: "transformer.layer",
                projection: ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
                attention_output: "attention.out_lin",
                attention_norm: "sa_layer_norm",
                widen: "ffn.lin1",
                narrow: "ffn.lin2",
                output_norm: "output_layer_norm",
            },
        }
    }
}

impl Layer {
    fn load(spec: &Spec, weights: &Weights, number: usize, weight_limit: i8) -> Result<Self, LoadError> {
        let Spec { width, inner_width, .. } = *spec;
        let names = LayerNames::of(spec.family);
        let path = |name: &str| format!("{}.{number}.{name}", names.stack);
        let norm = |name| LayerNorm::load(weights, &path(name), width, spec.norm_epsilon);
        let linear = |parts: &[&str], outputs, inputs| {
            let (mut matrix, mut bias) = (Vec::new(), Vec::new());
            for part in parts {
                matrix.extend(weights.matrix(&(path(part) + ".weight"), outputs, inputs)?);
                bias.extend(weights.matrix(&(path(part) + ".bias"), 1, outputs)?);
            }
            Ok::<_, LoadError>(Linear::new(&matrix, bias, weight_limit))
        };
        Ok(Self {
            projection: linear(&names.projection, width, width)?,
            attention_output: linear(&[names.attention_output], width, width)?,
            attention_norm: norm(names.attention_norm)?,
            widen: linear(&[names.widen], inner_width, width)?,
            narrow: linear(&[names.narrow], width, inner_width)?,
            output_norm: norm(names.output_norm)?,
        })
    }
}
