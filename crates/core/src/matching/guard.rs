//! Reasons to refuse the vote's winner however well it scored. The vote is blind to a rival that is not
//! stored yet; the guards look for the marks of one.

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use crate::form::Conflict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    /// The intent has never been asked in the question's language.
    Language,
    /// One says "not" where the other does not.
    Negation,
    /// A number or its unit differs.
    Quantity,
    /// The same things in another order: from B to A.
    Direction,
    /// The question has the opposite of one of the intent's words.
    Opposite,
    /// The question brings a content word that the intent has never had.
    NewWords,
    /// The stored phrasings say something that the question does not.
    UnaskedContent,
}

impl Guard {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Language => "language",
            Self::Negation => "negation",
            Self::Quantity => "quantity",
            Self::Direction => "direction",
            Self::Opposite => "opposite",
            Self::NewWords => "new_words",
            Self::UnaskedContent => "unasked_content",
        }
    }

    pub(super) fn refusing(words: &Comparison) -> Option<Self> {
        let small = words.phrasings < 8;
        if !words.new_words.is_empty() && (small || words.is_small_edit) {
            Some(Self::NewWords)
        } else if words.is_part_of_canonical || words.missing_words > 0 || words.least_surplus > 2 {
            Some(Self::UnaskedContent)
        } else {
            None
        }
    }
}

impl From<Conflict> for Guard {
    fn from(conflict: Conflict) -> Self {
        match conflict {
            Conflict::Negation => Self::Negation,
            Conflict::Quantity => Self::Quantity,
            Conflict::Direction => Self::Direction,
            Conflict::Language => Self::Language,
        }
    }
}
