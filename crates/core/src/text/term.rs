//! One word of a question.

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
pub(crate) struct Unit(u64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    units: Box<[Unit]>,
    pub stem: Box<str>,
    pub role: Role,
}

impl Term {
    pub fn new(stem: &str, role: Role) -> Self {
        let units = if stem.starts_with(is_han) {
            stem.chars().map(|c| Unit(hash([c]))).collect()
        } else {
            Box::from([Unit(hash(stem.chars()))])
        };
        Self { units, stem: stem.into(), role }
    }

    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    pub fn is_chinese(&self) -> bool {
        self.stem.starts_with(is_han)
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
