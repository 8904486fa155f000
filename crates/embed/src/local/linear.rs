//! A dense layer in 8-bit integers.
//!
//! Weights have a scale for each output and inputs one for each token, and integer sums are exact.
//! So a token's result does not depend on the other tokens in its batch.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::MinMax;

use super::kernels::vectorised;

type IntegerGemm = GemmExecutor<u8, i8, i32>;

/// Without VNNI, x86 adds pairs of products in 16 bits, and 2 × 255 × 64 is the most that fits.
pub const NARROW_WEIGHT_LIMIT: i8 = 64;

/// The largest weight that this CPU multiplies exactly.
pub fn weight_limit() -> i8 {
    if IntegerGemm::new().may_saturate() { NARROW_WEIGHT_LIMIT } else { i8::MAX }
}

pub struct Linear {
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

/// Buffers that one thread reuses for every layer.
#[derive(Default)]
pub struct LinearScratch {
    gemm: IntegerGemm,
    inputs: Vec<u8>,
    scales: Vec<f32>,
    zero_points: Vec<u8>,
    sums: Vec<i32>,
}

impl Linear {
    /// `weights` has a row for each output, as PyTorch stores them.
    pub fn new(weights: &[f32], bias: Vec<f32>, limit: i8) -> Self {
        let (outputs, inputs) = (bias.len(), weights.len() / bias.len());
        let mut scales = Vec::with_capacity(outputs);
        let mut shifted = Vec::with_capacity(weights.len());
        for row in weights.chunks_exact(inputs) {
            let (least, most) = MinMax::new(row).dispatch();
            let scale = (most.max(-least) / f32::from(limit)).max(f32::MIN_POSITIVE);
            quantise(row, scale, 128, &mut shifted);
            scales.push(scale);
        }
        let signed: Vec<i8> =
            shifted.into_iter().map(|value| value.wrapping_sub(128).cast_signed()).collect();
        let matrix = NdTensorView::from_data([outputs, inputs], &signed[..]);
        Self { weights: IntegerGemm::new().prepack_b(matrix.transposed()), scales, bias }
    }

    /// Overwrites `outputs` with a row for each row of `inputs`.
    pub fn apply(&self, inputs: &[f32], outputs: &mut Vec<f32>, scratch: &mut LinearScratch) {
        outputs.clear();
        outputs.resize(inputs.len() / self.weights.rows() * self.bias.len(), 0.0);
        self.add_to(inputs, outputs, scratch);
    }

    /// Adds the result to `outputs`, as a residual connection does.
    pub fn add_to(&self, inputs: &[f32], outputs: &mut [f32], scratch: &mut LinearScratch) {
        let (depth, width) = (self.weights.rows(), self.bias.len());
        scratch.quantise(inputs, depth);
        scratch.sums.resize(scratch.sums.len().max(outputs.len()), 0);
        let sums = &mut scratch.sums[..outputs.len()];
        let matrix = NdTensorView::from_data([scratch.scales.len(), depth], &scratch.inputs[..]);
        let options = GemmOptions {
            a_quant: Some(QuantParams { zero_point: &scratch.zero_points }),
            ..Default::default()
        };
        scratch
            .gemm
            .gemm(sums, GemmInputA::Unpacked(matrix), GemmInputB::Packed(&self.weights), options)
            .expect("shapes were checked at load");
        let rows = outputs.chunks_exact_mut(width).zip(sums.chunks_exact(width)).zip(&scratch.scales);
        vectorised(
            #[inline(always)]
            || {
                let (scales, bias) = (&self.scales[..width], &self.bias[..width]);
                for ((outputs, sums), &row_scale) in rows {
                    for column in 0..width {
                        outputs[column] += sums[column] as f32 * (row_scale * scales[column]) + bias[column];
                    }
                }
            },
        );
    }
}

impl LinearScratch {
    fn quantise(&mut self, inputs: &[f32], depth: usize) {
        self.inputs.clear();
        self.scales.clear();
        self.zero_points.clear();
        for row in inputs.chunks_exact(depth) {
            let (least, most) = MinMax::new(row).dispatch();
            let (least, most) = (least.min(0.0), most.max(0.0));
            let scale = ((most - least) / 255.0).max(f32::MIN_POSITIVE);
            let zero_point = (-least / scale + 0.5) as u8;
            quantise(row, scale, zero_point, &mut self.inputs);
            self.scales.push(scale);
            self.zero_points.push(zero_point);
        }
    }
}

/// Appends each rounded `value / scale + zero_point`.
fn quantise(row: &[f32], scale: f32, zero_point: u8, quantised: &mut Vec<u8>) {
    // Adding 2^23 rounds a float and leaves the integer in its low bits. Unlike `as`, this vectorises.
    const ROUNDER: f32 = (1 << 23) as f32;
    let start = quantised.len();
    quantised.resize(start + row.len(), 0);
    let (factor, offset) = (scale.recip(), f32::from(zero_point));
    vectorised(
        #[inline(always)]
        || {
            for (byte, value) in quantised[start..].iter_mut().zip(row) {
                *byte = ((value * factor + offset).clamp(0.0, 255.0) + ROUNDER).to_bits() as u8;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(weights: &[f32], outputs: usize, inputs: &[f32], limit: i8, tolerance: f32) {
        let depth = weights.len() / outputs;
        let mut found = Vec::new();
        Linear::new(weights, vec![0.5; outputs], limit).apply(
            inputs,
            &mut found,
            &mut LinearScratch::default(),
        );
        let expected = inputs.chunks(depth).flat_map(|input| {
            weights.chunks(depth).map(move |row| 0.5 + row.iter().zip(input).map(|(w, x)| w * x).sum::<f32>())
        });
        assert_eq!(found.len(), inputs.len() / depth * outputs);
        for (found, expected) in found.into_iter().zip(expected) {
            assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
        }
    }

    #[test]
    fn the_largest_products_do_not_saturate_on_this_cpu() {
        let weights = [[1.0; 256], [-1.0; 256], [0.0; 256]].concat();
        check(&weights, 3, &[[1.0; 256], [-1.0; 256], [0.0; 256]].concat(), weight_limit(), 0.01);
    }

    #[test]
    fn shapes_that_fill_no_tile_match_floating_point() {
        let wave = |count: usize, step: f32| (0..count).map(|n| (n as f32 * step).sin()).collect::<Vec<_>>();
        for (rows, depth, outputs) in [(1, 7, 5), (15, 1030, 37), (70, 33, 1100)] {
            for limit in [NARROW_WEIGHT_LIMIT, weight_limit()] {
                let tolerance = 0.02 * (depth as f32).sqrt();
                check(&wave(outputs * depth, 0.731), outputs, &wave(rows * depth, 1.913), limit, tolerance);
            }
        }
    }
}
