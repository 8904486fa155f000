//! Element-wise steps of the forward pass.

use askonce_core::simd::vectorised;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Gelu, Normalize, NormalizeOptions, Silu, Sum, SumSquareSub};

use super::{
    spec::{Activation, Spec},
    weights::Weights,
};
use crate::LoadError;

pub fn activate(activation: Activation, values: &mut [f32]) {
    match activation {
        Activation::Gelu => Gelu {}.map_mut(values),
        Activation::GeluNew => ApproxGelu {}.map_mut(values),
        Activation::Relu => values.iter_mut().for_each(|value| *value = value.max(0.0)),
        Activation::Silu => Silu {}.map_mut(values),
    }
}

/// Overwrites `gated` with the activated first half of each row times its second half.
pub fn gate(activation: Activation, rows: &mut [f32], half: usize, gated: &mut Vec<f32>) {
    gated.resize(rows.len() / 2, 0.0);
    for (row, gated) in rows.chunks_exact_mut(2 * half).zip(gated.chunks_exact_mut(half)) {
        let (values, gates) = row.split_at_mut(half);
        activate(activation, values);
        vectorised(
            #[inline(always)]
            || {
                for ((gated, value), gate) in gated.iter_mut().zip(&*values).zip(&*gates) {
                    *gated = value * gate;
                }
            },
        );
    }
}

pub struct LayerNorm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn load(spec: &Spec, weights: &Weights, name: &str) -> Result<Self, LoadError> {
        Ok(Self {
            scale: weights.matrix(&format!("{name}.weight"), 1, spec.width)?,
            bias: weights.bias(spec.family, name, spec.width)?,
            epsilon: spec.norm_epsilon,
        })
    }

    pub fn apply(&self, rows: &mut [f32]) {
        let width = self.scale.len();
        for row in rows.chunks_exact_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}
