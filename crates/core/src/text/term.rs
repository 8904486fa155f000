//! One word of a question, and the numbers that words are compared by.

use super::script::is_han;

/// How much a word says about what is being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    /// Greetings and politeness: "please", 请问.
    Filler,
    /// Grammar: "the", 的.
    Function,
    /// Words so general that rewording adds and drops them freely: "get", 东西.
    Light,
    /// Everything else, including every word that the lists do not know.
    Content,
}

/// What words are compared by: the hash of a stem, or of one Chinese character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StemId(u64);

impl StemId {
    pub fn of(stem: impl IntoIterator<Item = char>) -> Self {
        Self(hash(stem))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    units: Box<[StemId]>,
    pub stem: Box<str>,
    pub role: Role,
}

impl Term {
    pub fn new(stem: &str, role: Role) -> Self {
        let units = if stem.starts_with(is_han) {
            stem.chars().map(|c| StemId::of([c])).collect()
        } else {
            Box::from([StemId::of(stem.chars())])
        };
        Self { units, stem: stem.into(), role }
    }

    pub fn units(&self) -> &[StemId] {
        &self.units
    }

    pub fn is_chinese(&self) -> bool {
        self.stem.starts_with(is_han)
    }
}

/// A small set of stems.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stems(Box<[StemId]>);

impl Stems {
    pub fn iter(&self) -> impl Iterator<Item = StemId> {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, stem: StemId) -> bool {
        self.0.binary_search(&stem).is_ok()
    }

    pub fn shared(&self, other: &Self) -> impl Iterator<Item = StemId> {
        self.iter().filter(|&stem| other.has(stem))
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.iter().all(|stem| other.has(stem))
    }

    pub fn without(&self, other: &Self) -> Self {
        self.iter().filter(|&stem| !other.has(stem)).collect()
    }

    /// Dice's coefficient: 0 with nothing in common, 1 with everything.
    pub fn likeness(&self, other: &Self) -> f32 {
        (2 * self.shared(other).count()) as f32 / (self.len() + other.len()).max(1) as f32
    }
}

impl FromIterator<StemId> for Stems {
    fn from_iter<I: IntoIterator<Item = StemId>>(stems: I) -> Self {
        let mut stems: Vec<StemId> = stems.into_iter().collect();
        stems.sort_unstable();
        stems.dedup();
        Self(stems.into())
    }
}

/// FNV-1a with a final mix. Fixed, so that every instance and every run takes the same vote.
pub(super) fn hash(characters: impl IntoIterator<Item = char>) -> u64 {
    let folded = characters
        .into_iter()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, c| (hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3));
    let mixed = (folded ^ (folded >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 32)
}
