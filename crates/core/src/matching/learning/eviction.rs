//! What to forget when a cap is reached.

use std::time::Duration;

use crate::{ids::IntentId, vector::Vector};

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

#[derive(Clone, Copy, Debug)]
pub struct IntentUse {
    pub intent: IntentId,
    pub is_faq: bool,
    pub phrasings: usize,
    pub hits: u64,
    /// Since it was last served, joined or founded.
    pub idle: Duration,
}

/// The intent least likely to be asked again: rarely asked, and long ago. `None` if all are FAQs.
pub fn least_useful_intent(intents: impl IntoIterator<Item = IntentUse>) -> Option<IntentId> {
    // The hour keeps a burst of one-off questions from pushing out an intent that is asked daily.
    let worth =
        |used: &IntentUse| (used.hits as f64 + used.phrasings as f64) / (used.idle.as_secs_f64() + 3600.0);
    intents
        .into_iter()
        .filter(|used| !used.is_faq)
        .min_by(|a, b| worth(a).total_cmp(&worth(b)))
        .map(|used| used.intent)
}
