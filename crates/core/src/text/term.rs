//! One word of a question.

/// How much a word says about what is being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    /// A hash of `stem`, to compare by.
    pub id: u64,
    pub stem: Box<str>,
    pub role: Role,
}

impl Term {
    pub fn new(stem: &str, role: Role) -> Self {
        Self { id: hash(stem.chars()), stem: stem.into(), role }
    }

    pub fn is_content(&self) -> bool {
        self.role == Role::Content
    }

    /// The characters of a Chinese word, most of which mean something alone. None for other words.
    pub fn characters(&self) -> impl Iterator<Item = char> {
        self.stem.chars().filter(|&c| super::script::is_han(c))
    }
}

/// FNV-1a with a final mix. Fixed, so that every instance and every run takes the same vote.
pub(super) fn hash(characters: impl Iterator<Item = char>) -> u64 {
    let folded = characters
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, c| (hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3));
    let mixed = (folded ^ (folded >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 32)
}
