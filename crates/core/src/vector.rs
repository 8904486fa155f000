//! Sentence embeddings.

use std::sync::Arc;

use crate::simd::vectorised;

const FIXED_ONE: f32 = i16::MAX as f32;

/// An embedding of unit length, so that a dot product is a cosine. Cloning shares the values.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector(Arc<[f32]>);

impl Vector {
    /// Scales `values` to unit length. `None` if they have no direction: empty, all zero or not finite.
    pub fn normalised(values: &[f32]) -> Option<Self> {
        let length = dot(values, values).sqrt();
        length.is_normal().then(|| Self(values.iter().map(|value| value / length).collect()))
    }

    pub fn as_slice(&self) -> &[f32] {
        &self.0
    }

    pub fn dimensions(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn cosine(&self, other: &Self) -> f32 {
        debug_assert_eq!(self.dimensions(), other.dimensions());
        dot(&self.0, &other.0)
    }

    /// In half the memory, and about as exact as half floats.
    pub fn to_fixed_point(&self) -> Vec<i16> {
        self.0.iter().map(|value| (value * FIXED_ONE).round() as i16).collect()
    }

    pub fn from_fixed_point(values: &[i16]) -> Option<Self> {
        Self::normalised(&Vec::from_iter(values.iter().copied().map(f32::from)))
    }
}

/// The sums cannot overflow, as no part of a product of unit vectors exceeds 1.
#[inline(never)]
pub fn fixed_point_cosine(left: &[i16], right: &[i16]) -> f32 {
    let products = left.iter().zip(right).map(|(left, right)| i32::from(*left) * i32::from(*right));
    vectorised(
        #[inline(always)]
        || products.fold(0, i32::wrapping_add),
    ) as f32
        / (FIXED_ONE * FIXED_ONE)
}

/// Independent partial sums let the compiler use vector instructions.
#[inline(always)]
fn dot(left: &[f32], right: &[f32]) -> f32 {
    const LANES: usize = 32;
    let (left_blocks, left_rest) = left.as_chunks::<LANES>();
    let (right_blocks, right_rest) = right.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (left, right) in left_blocks.iter().zip(right_blocks) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum();
    sums.iter().sum::<f32>() + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cosine_ignores_length_and_counts_every_dimension() {
        let mut tilted = vec![0.0; 35];
        (tilted[0], tilted[34]) = (3.0, 4.0);
        let mut last_axis = vec![0.0; 35];
        last_axis[34] = 10.0;
        let cosine = Vector::normalised(&tilted).unwrap().cosine(&Vector::normalised(&last_axis).unwrap());
        assert!((cosine - 0.8).abs() < 1e-6);
    }

    #[test]
    fn fixed_point_keeps_cosines_up_to_the_extremes() {
        let wave = |step: f32| Vec::from_iter((0..387).map(|n| (n as f32 * step).sin()));
        let axis = |sign| [vec![sign], vec![0.0; 386]].concat();
        let all = [wave(0.7), wave(0.701), axis(1.0), axis(-1.0)].map(|it| Vector::normalised(&it).unwrap());
        for one in &all {
            assert!(Vector::from_fixed_point(&one.to_fixed_point()).unwrap().cosine(one) > 0.99999);
            for other in &all {
                let fixed = fixed_point_cosine(&one.to_fixed_point(), &other.to_fixed_point());
                assert!((fixed - one.cosine(other)).abs() < 1e-4);
            }
        }
    }

    #[test]
    fn values_without_a_direction_are_refused() {
        for values in [&[][..], &[0.0, 0.0], &[1.0, f32::NAN], &[f32::INFINITY]] {
            assert_eq!(Vector::normalised(values), None);
        }
    }
}
