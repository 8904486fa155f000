//! The forward pass, a layer at a time so that a question can overtake a batch that is under way.

use std::ops::Range;

use askonce_core::vector::Vector;

use super::{
    attention::{Attention, AttentionScratch},
    kernels::{LayerNorm, activate, gate},
    layer::Layer,
    linear::LinearScratch,
    pooling::{Pooling, pool},
    spec::{Family, Spec},
    weights::{MODERN_TOKEN_TABLE, TOKEN_TABLE, Table, Weights},
};
use crate::{EmbedError, LoadError};

pub struct Bert {
    spec: Spec,
    tokens: Table,
    positions: Option<Table>,
    segments: Option<Table>,
    input_norm: LayerNorm,
    attention: Attention,
    layers: Vec<Layer>,
    final_norm: Option<LayerNorm>,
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
    normed: Vec<f32>,
    wide: Vec<f32>,
    context: Vec<f32>,
}

impl Bert {
    pub fn new(spec: &Spec, weights: &Weights) -> Result<Self, LoadError> {
        let table = |name, least_rows| weights.table(name, least_rows, spec.width);
        let norm = |name| LayerNorm::load(spec, weights, name);
        let has_segments = matches!(spec.family, Family::Bert | Family::Roberta);
        let is_modern = spec.family == Family::ModernBert;
        Ok(Self {
            spec: spec.clone(),
            tokens: table(if is_modern { MODERN_TOKEN_TABLE } else { TOKEN_TABLE }, 1)?,
            positions: (!is_modern)
                .then(|| {
                    table("embeddings.position_embeddings.weight", spec.first_position + spec.max_tokens)
                })
                .transpose()?,
            segments: has_segments
                .then(|| table("embeddings.token_type_embeddings.weight", 1))
                .transpose()?,
            input_norm: norm(if is_modern { "embeddings.norm" } else { "embeddings.LayerNorm" })?,
            attention: Attention::load(spec, weights)?,
            layers: (0..spec.layers)
                .map(|number| Layer::load(spec, weights, number))
                .collect::<Result<_, _>>()?,
            final_norm: is_modern.then(|| norm("final_norm")).transpose()?,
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
        if let Some(positions) = &self.positions {
            positions.add_from_row(self.spec.first_position, states);
        }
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
        let Scratch { linear, attention, normed, wide, context } = scratch;
        let states = &mut batch.states;

        layer.projection.apply(layer.attention_norm.before(states, normed), wide, linear);
        context.resize(states.len(), 0.0);
        for text in &batch.texts {
            let projected = &mut wide[3 * text.start..3 * text.end];
            self.attention.apply(batch.layers_done, projected, &mut context[text.clone()], attention);
        }
        let is_last = batch.layers_done + 1 == self.layers.len();
        if is_last && self.spec.pooling == [Pooling::Cls] {
            // No token looks at another from here on, and only each text's first is read.
            let width = self.spec.width;
            for (number, text) in batch.texts.iter_mut().enumerate() {
                for rows in [&mut *states, &mut *context] {
                    rows.copy_within(text.start..text.start + width, number * width);
                }
                *text = number * width..(number + 1) * width;
            }
            states.truncate(batch.texts.len() * width);
            context.truncate(states.len());
        }
        layer.attention_output.add_to(context, states, linear);
        layer.attention_norm.after(states);

        layer.widen.apply(layer.output_norm.before(states, normed), wide, linear);
        if layer.is_gated {
            gate(self.spec.activation, wide, self.spec.inner_width, context);
            layer.narrow.add_to(context, states, linear);
        } else {
            activate(self.spec.activation, wide);
            layer.narrow.add_to(wide, states, linear);
        }
        layer.output_norm.after(states);

        batch.layers_done += 1;
        if is_last && let Some(norm) = &self.final_norm {
            norm.apply(states);
        }
        !is_last
    }

    /// The vector of each text in a batch that has passed every layer.
    pub fn vectors(&self, batch: &Batch) -> impl Iterator<Item = Result<Vector, EmbedError>> {
        batch.texts.iter().map(|text| {
            pool(&self.spec.pooling, &batch.states[text.clone()], self.spec.width)
                .ok_or_else(|| EmbedError::Encoder("the model gave a vector with no direction".to_owned()))
        })
    }
}
