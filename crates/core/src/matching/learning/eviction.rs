//! What to forget when a cap is reached.

use crate::vector::Vector;

/// How many phrasings an intent keeps, unless more than that are curated.
pub const MAX_PHRASINGS: usize = 200;

#[derive(Clone, Copy, Debug)]
pub struct StoredPhrasing<'a> {
    pub vector: &'a Vector,
    /// Curated or canonical.
    pub is_protected: bool,
}

/// The index of the phrasing that adds least: the one closest to another. `None` if all are protected.
pub fn least_useful_phrasing(phrasings: &[StoredPhrasing]) -> Option<usize> {
    let redundancy = |index: usize| {
        let others = phrasings.iter().enumerate().filter(|&(other, _)| other != index);
        others.map(|(_, other)| other.vector.cosine(phrasings[index].vector)).fold(-1.0, f32::max)
    };
    (0..phrasings.len())
        .filter(|&index| !phrasings[index].is_protected)
        .map(|index| (index, redundancy(index)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(index, _)| index)
}
