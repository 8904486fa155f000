//! What an intent's phrasings have in common, and how far they vary.

use std::{collections::HashMap, sync::Arc};

use crate::text::{StemId, Term, Wording};

/// Where an intent's answer came from.
#[derive(Clone, Debug)]
pub enum Provenance {
    /// An operator wrote it.
    Faq,
    /// A model wrote it in reply to `canonical`, so whatever that question says may have shaped it.
    Generated { canonical: Arc<Wording> },
}

/// Derived from an intent's phrasings. Build it again when they or the canonical question change.
#[derive(Clone, Debug)]
pub struct IntentProfile {
    provenance: Provenance,
    phrasings: Vec<Arc<Wording>>,
    size: usize,
    /// How many phrasings have each word.
    counts: HashMap<StemId, usize>,
    core: Vec<(StemId, f32)>,
}

impl IntentProfile {
    /// `phrasings` are all of the intent's, the canonical one among them.
    pub fn of(provenance: Provenance, phrasings: impl IntoIterator<Item = Arc<Wording>>) -> Self {
        let phrasings: Vec<_> = phrasings.into_iter().collect();
        let mut counts = HashMap::new();
        for unit in phrasings.iter().flat_map(|phrasing| phrasing.units().iter()) {
            *counts.entry(unit).or_default() += 1;
        }
        let size = phrasings.len() as f32;
        let content = phrasings.iter().flat_map(|phrasing| phrasing.content()).flat_map(Term::units);
        let mut core: Vec<_> = content
            .map(|unit| (*unit, counts[unit] as f32 / size))
            .filter(|&(_, share)| share >= 0.5)
            .collect();
        core.sort_unstable_by_key(|&(unit, _)| unit);
        core.dedup();
        Self { provenance, size: phrasings.len(), phrasings, counts, core }
    }

    /// For a rehearsal. The size stays, or being one short would give the right intent away.
    pub(super) fn without(&self, left_out: &Wording) -> Self {
        let others = self.phrasings.iter().filter(|phrasing| !phrasing.is_same_text(left_out));
        Self { size: self.size, ..Self::of(self.provenance.clone(), others.cloned()) }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    pub(super) fn phrasings(&self) -> &[Arc<Wording>] {
        &self.phrasings
    }

    /// The share of phrasings that have the word. For Chinese, that have the rarest of its characters.
    pub(super) fn share(&self, term: &Term) -> f32 {
        let counts = term.units().iter().map(|unit| self.counts.get(unit).copied().unwrap_or(0));
        counts.min().unwrap_or(0) as f32 / self.phrasings.len().max(1) as f32
    }

    pub(super) fn knows(&self, term: &Term) -> bool {
        self.share(term) > 0.0
    }

    /// The content that at least half of the phrasings have, each with its share of them.
    pub(super) fn core(&self) -> &[(StemId, f32)] {
        &self.core
    }
}
