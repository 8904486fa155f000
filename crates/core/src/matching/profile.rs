//! What an intent's phrasings have in common, and how far they vary.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use crate::text::{Role, Term, Wording};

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
    /// How many phrasings have each word.
    counts: HashMap<u64, usize>,
    characters: HashSet<char>,
}

impl IntentProfile {
    /// `phrasings` are all of the intent's, the canonical one among them.
    pub fn of(provenance: Provenance, phrasings: impl IntoIterator<Item = Arc<Wording>>) -> Self {
        let phrasings: Vec<_> = phrasings.into_iter().collect();
        let mut counts = HashMap::new();
        let mut characters = HashSet::new();
        for term in phrasings.iter().flat_map(|phrasing| phrasing.terms()) {
            *counts.entry(term.id).or_default() += 1;
            if term.role >= Role::Light {
                characters.extend(term.characters());
            }
        }
        Self { provenance, phrasings, counts, characters }
    }

    pub(super) fn without(&self, left_out: &Wording) -> Self {
        let others = self.phrasings.iter().filter(|phrasing| !phrasing.is_same_text(left_out));
        Self::of(self.provenance.clone(), others.cloned())
    }

    pub(super) fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    pub(super) fn phrasings(&self) -> &[Arc<Wording>] {
        &self.phrasings
    }

    /// How many phrasings have the word.
    pub(super) fn count(&self, term: &Term) -> usize {
        self.counts.get(&term.id).copied().unwrap_or(0)
    }

    /// Whether some phrasing has the word, or for Chinese each of its characters.
    pub(super) fn knows(&self, term: &Term) -> bool {
        self.count(term) > 0
            || (term.characters().next().is_some() && term.characters().all(|c| self.characters.contains(&c)))
    }
}
