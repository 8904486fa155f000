//! ModernBERT's positions: queries and keys are turned by angles that grow along the text.

use askonce_core::simd::vectorised;

use super::spec::RotarySpec;

pub struct Rotary {
    spec: RotarySpec,
    /// The pairs of values in one head.
    pairs: usize,
    global: Angles,
    local: Angles,
}

/// A row for each position, with a column for each pair.
struct Angles {
    sines: Vec<f32>,
    cosines: Vec<f32>,
}

impl Rotary {
    pub fn new(spec: RotarySpec, head_width: usize, max_tokens: usize) -> Self {
        let pairs = head_width / 2;
        let angles = |theta: f64| {
            let angle = |at: usize| (at / pairs) as f64 / theta.powf((at % pairs) as f64 / pairs as f64);
            let angles = (0..max_tokens * pairs).map(angle);
            let (sines, cosines) = angles.map(|angle| (angle.sin() as f32, angle.cos() as f32)).unzip();
            Angles { sines, cosines }
        };
        let local = angles(spec.local_rope_theta.unwrap_or(spec.global_rope_theta));
        Self { spec, pairs, global: angles(spec.global_rope_theta), local }
    }

    /// How many tokens on each side a token sees in this layer. `None` is all of them.
    pub fn reach(&self, layer: usize) -> Option<usize> {
        (layer % self.spec.global_attn_every_n_layers != 0).then_some(self.spec.local_attention / 2)
    }

    /// Turns each of one token's `heads`. A value in a head's first half pairs with one in its second.
    pub fn turn(&self, layer: usize, position: usize, heads: &mut [f32]) {
        let Angles { sines, cosines } = if self.reach(layer).is_some() { &self.local } else { &self.global };
        let [sines, cosines] = [sines, cosines].map(|table| &table[position * self.pairs..][..self.pairs]);
        vectorised(
            #[inline(always)]
            || {
                for head in heads.chunks_exact_mut(2 * self.pairs) {
                    let (first, second) = head.split_at_mut(self.pairs);
                    for ((x, y), (sine, cosine)) in
                        first.iter_mut().zip(second).zip(sines.iter().zip(cosines))
                    {
                        (*x, *y) = (*x * cosine - *y * sine, *y * cosine + *x * sine);
                    }
                }
            },
        );
    }
}
