//! Content words reduced to numbers, so that forms are small and quick to compare.

use std::hash::{DefaultHasher, Hash, Hasher};

/// The stem of a word, or one Chinese character. Never stored: the hash may change between builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term(u32);

impl Term {
    /// A character is its own number, and words take the numbers above all characters.
    const WORD: u32 = 1 << 31;

    pub fn character(c: char) -> Self {
        Self(c.into())
    }

    pub fn word(word: &str) -> Self {
        Self(fingerprint(stem(word)) | Self::WORD)
    }

    /// Two neighbouring characters, which stand in for a Chinese word.
    pub fn pair(first: &str, second: &str) -> Self {
        Self(fingerprint((first, second)) | Self::WORD)
    }
}

pub(super) fn fingerprint(value: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() as u32
}

/// Strips inflections and "-able", so that "non-returnable" denies what "returned" affirms.
fn stem(word: &str) -> &str {
    let word = match word {
        "sent" => "send",
        "paid" => "pay",
        "made" => "make",
        "bought" => "buy",
        "sold" => "sell",
        "took" | "taken" => "take",
        "gave" | "given" => "give",
        "went" | "gone" | "goes" | "going" => "go",
        "came" => "come",
        "found" => "find",
        "kept" => "keep",
        "saw" | "seen" => "see",
        "shown" => "show",
        "used" | "using" | "usable" => "use",
        _ => word,
    };
    let stem = ["ings", "ing", "able", "ied", "ies", "ed", "es", "s", "e", "y"]
        .iter()
        .find_map(|suffix| word.strip_suffix(suffix).filter(|stem| stem.len() >= 3))
        .unwrap_or(word);
    match stem.as_bytes() {
        [.., b'a', b'y'] => &stem[..stem.len() - 1],
        [_, .., one, other] if one == other && one.is_ascii() => &stem[..stem.len() - 1],
        [_, _, .., b's'] => &stem[..stem.len() - 1],
        _ => stem,
    }
}

/// A small set of terms.
#[derive(Clone, Debug, Default)]
pub(super) struct Terms(Box<[Term]>);

impl Terms {
    pub fn iter(&self) -> impl Iterator<Item = Term> {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, term: Term) -> bool {
        self.0.binary_search(&term).is_ok()
    }

    pub fn shared(&self, other: &Self) -> impl Iterator<Item = Term> {
        self.iter().filter(|&term| other.has(term))
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.iter().all(|term| other.has(term))
    }

    pub fn without(&self, other: &Self) -> Self {
        self.iter().filter(|&term| !other.has(term)).collect()
    }

    /// Dice's coefficient: 0 with nothing in common, 1 with everything.
    pub fn likeness(&self, other: &Self) -> f32 {
        (2 * self.shared(other).count()) as f32 / (self.len() + other.len()).max(1) as f32
    }
}

impl FromIterator<Term> for Terms {
    fn from_iter<I: IntoIterator<Item = Term>>(terms: I) -> Self {
        let mut terms: Vec<Term> = terms.into_iter().collect();
        terms.sort_unstable();
        terms.dedup();
        Self(terms.into())
    }
}
