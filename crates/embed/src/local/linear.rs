//! A dense layer in 8-bit integers.
//!
//! Weights have a scale for each output and inputs one for each token, and integer sums are exact.
//! So a token's result does not depend on the other tokens in its batch.

use std::array;

use askonce_core::simd::vectorised;
use rten_simd::SimdOp;
use rten_vecmath::MinMax;

use super::product::Matrix;

/// The inputs that are mixed with each other.
const MIXED: usize = 128;

/// How floats become integers.
///
/// Without VNNI, x86 adds pairs of products in 16 bits, so 2 × `most_input` × `most_weight` must fit them.
#[derive(Clone, Copy)]
pub struct Quantisation {
    most_input: u8,
    most_weight: i8,
    mixes: bool,
}

impl Quantisation {
    pub fn plain() -> Self {
        let most_weight = if Matrix::may_saturate() { 64 } else { i8::MAX };
        Self { most_input: u8::MAX, most_weight, mixes: false }
    }

    /// A few inputs far larger than the rest would leave those only a few steps, so inputs and weights are
    /// mixed first. Then the weights' rounding is the larger error, and they get more of the 16 bits.
    pub fn for_outliers() -> Self {
        let (most_input, most_weight) = if Matrix::may_saturate() { (180, 91) } else { (u8::MAX, i8::MAX) };
        Self { most_input, most_weight, mixes: true }
    }

    /// `row` as it is to be rounded.
    fn prepare<'a>(self, row: &'a [f32], copy: &'a mut Vec<f32>) -> &'a [f32] {
        if !self.mixes {
            return row;
        }
        row.clone_into(copy);
        mix(copy);
        copy
    }
}

pub struct Linear {
    weights: Matrix,
    depth: usize,
    /// Of each output's weights, to take an input's zero point out again.
    totals: Vec<i32>,
    scales: Vec<f32>,
    bias: Vec<f32>,
    quantisation: Quantisation,
}

/// Buffers that one thread reuses for every layer.
#[derive(Default)]
pub struct LinearScratch {
    mixed: Vec<f32>,
    inputs: Vec<u8>,
    scales: Vec<f32>,
    zero_points: Vec<u8>,
}

impl Linear {
    /// `weights` has a row for each output, as PyTorch stores them.
    pub fn new(weights: &[f32], bias: Vec<f32>, quantisation: Quantisation) -> Self {
        let (outputs, inputs) = (bias.len(), weights.len() / bias.len());
        let mut scales = Vec::with_capacity(outputs);
        let mut shifted = Vec::with_capacity(weights.len());
        let mut mixed = Vec::new();
        for row in weights.chunks_exact(inputs) {
            let row = quantisation.prepare(row, &mut mixed);
            let (least, most) = MinMax::new(row).dispatch();
            let scale = (most.max(-least) / f32::from(quantisation.most_weight)).max(f32::MIN_POSITIVE);
            quantise(row, scale, 128, u8::MAX, &mut shifted);
            scales.push(scale);
        }
        let signed: Vec<i8> =
            shifted.into_iter().map(|value| value.wrapping_sub(128).cast_signed()).collect();
        let totals =
            signed.chunks_exact(inputs).map(|row| row.iter().copied().map(i32::from).sum()).collect();
        Self { weights: Matrix::new(&signed, inputs), depth: inputs, totals, scales, bias, quantisation }
    }

    /// Overwrites `outputs` with a row for each row of `inputs`.
    pub fn apply(&self, inputs: &[f32], outputs: &mut Vec<f32>, scratch: &mut LinearScratch) {
        outputs.resize(inputs.len() / self.depth * self.bias.len(), 0.0);
        self.multiply::<false>(inputs, outputs, scratch);
    }

    /// Adds the result to `outputs`, as a residual connection does.
    pub fn add_to(&self, inputs: &[f32], outputs: &mut [f32], scratch: &mut LinearScratch) {
        self.multiply::<true>(inputs, outputs, scratch);
    }

    fn multiply<const ADDS: bool>(&self, inputs: &[f32], outputs: &mut [f32], scratch: &mut LinearScratch) {
        scratch.quantise(inputs, self.depth, self.quantisation);
        let width = self.bias.len();
        self.weights.multiply(
            &scratch.inputs,
            #[inline(always)]
            |row, first, sums| {
                let (zero_point, row_scale) = (i32::from(scratch.zero_points[row]), scratch.scales[row]);
                let columns = self.totals[first..].iter().zip(&self.scales[first..]).zip(&self.bias[first..]);
                let outputs = outputs[row * width + first..].iter_mut().zip(sums);
                for ((output, sum), ((total, scale), bias)) in outputs.zip(columns) {
                    let value = (sum - zero_point * total) as f32 * (row_scale * scale) + bias;
                    *output = if ADDS { *output + value } else { value };
                }
            },
        );
    }
}

impl LinearScratch {
    fn quantise(&mut self, inputs: &[f32], depth: usize, quantisation: Quantisation) {
        self.inputs.clear();
        self.scales.clear();
        self.zero_points.clear();
        for row in inputs.chunks_exact(depth) {
            let row = quantisation.prepare(row, &mut self.mixed);
            let (least, most) = MinMax::new(row).dispatch();
            let (least, most) = (least.min(0.0), most.max(0.0));
            let scale = ((most - least) / f32::from(quantisation.most_input)).max(f32::MIN_POSITIVE);
            let zero_point = (-least / scale + 0.5) as u8;
            quantise(row, scale, zero_point, quantisation.most_input, &mut self.inputs);
            self.scales.push(scale);
            self.zero_points.push(zero_point);
        }
    }
}

/// The Hadamard transform of each whole block of `row`. It is a rotation: two rows that have both been
/// mixed keep their product, and one large value becomes many small ones.
fn mix(row: &mut [f32]) {
    const LANES: usize = 8;
    #[inline(always)]
    fn within<const STEP: usize>(x: [f32; LANES]) -> [f32; LANES] {
        array::from_fn(|at| x[at ^ STEP] + x[at] * if at & STEP == 0 { 1.0 } else { -1.0 })
    }
    let shrink = (MIXED as f32).sqrt().recip();
    vectorised(
        #[inline(always)]
        || {
            for block in row.as_chunks_mut::<MIXED>().0 {
                for lanes in block.as_chunks_mut::<LANES>().0 {
                    *lanes = within::<4>(within::<2>(within::<1>(lanes.map(|value| value * shrink))));
                }
                for step in [LANES, 2 * LANES, 4 * LANES, 8 * LANES] {
                    for pair in block.chunks_exact_mut(2 * step) {
                        let (first, second) = pair.split_at_mut(step);
                        first.iter_mut().zip(second).for_each(|(x, y)| (*x, *y) = (*x + *y, *x - *y));
                    }
                }
            }
        },
    );
}

/// Appends each rounded `value / scale + zero_point`, or `most` if that is less.
fn quantise(row: &[f32], scale: f32, zero_point: u8, most: u8, quantised: &mut Vec<u8>) {
    // Adding 2^23 rounds a float and leaves the integer in its low bits. Unlike `as`, this vectorises.
    const ROUNDER: f32 = (1 << 23) as f32;
    let start = quantised.len();
    quantised.resize(start + row.len(), 0);
    let (factor, offset, most) = (scale.recip(), f32::from(zero_point), f32::from(most));
    vectorised(
        #[inline(always)]
        || {
            for (byte, value) in quantised[start..].iter_mut().zip(row) {
                *byte = ((value * factor + offset).clamp(0.0, most) + ROUNDER).to_bits() as u8;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(weights: &[f32], outputs: usize, inputs: &[f32], quantisation: Quantisation, tolerance: f32) {
        let depth = weights.len() / outputs;
        let mut found = Vec::new();
        Linear::new(weights, vec![0.5; outputs], quantisation).apply(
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

    fn wave(count: usize, step: f32) -> Vec<f32> {
        (0..count).map(|n| (n as f32 * step).sin()).collect()
    }

    #[test]
    fn the_largest_products_do_not_saturate_on_this_cpu() {
        let rows = [[1.0; 256], [-1.0; 256], [0.0; 256]].concat();
        for quantisation in [Quantisation::plain(), Quantisation::for_outliers()] {
            check(&rows, 3, &rows, Quantisation { mixes: false, ..quantisation }, 0.01);
        }
    }

    #[test]
    fn shapes_that_fill_no_tile_match_floating_point() {
        let narrow = Quantisation { most_weight: 64, ..Quantisation::plain() };
        for (rows, depth, outputs) in [(1, 7, 5), (15, 1030, 37), (70, 33, 1100)] {
            let (weights, inputs) = (wave(outputs * depth, 0.731), wave(rows * depth, 1.913));
            for (quantisation, error) in
                [(narrow, 0.02), (Quantisation::plain(), 0.02), (Quantisation::for_outliers(), 0.05)]
            {
                check(&weights, outputs, &inputs, quantisation, error * (depth as f32).sqrt());
            }
        }
    }

    #[test]
    fn an_outlier_does_not_drown_the_other_inputs() {
        let weights = wave(MIXED, 0.731);
        let mut inputs = weights.clone();
        // Unmixed, one step would be 2.4, and every other input would round to zero: an error of 64.
        inputs[0] = 600.0;
        check(&weights, 1, &inputs, Quantisation::for_outliers(), 10.0);
    }
}
