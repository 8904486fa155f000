//! A question's words against an intent's.

use super::{IntentProfile, Provenance};
use crate::text::{Role, Term, Wording};

pub(super) struct Comparison<'a> {
    pub phrasings: usize,
    /// Content words that the intent has never had.
    pub new_words: Vec<&'a Term>,
    pub new_light_words: usize,
    /// Content words that nearly every phrasing has and the question lacks.
    pub missing_words: usize,
    /// The fewest content words that any one phrasing has beyond the question's.
    pub least_surplus: usize,
    /// Some phrasing has the same content words.
    pub is_rewording: bool,
    /// Some phrasing becomes the question when one or two content words are added or swapped.
    pub is_small_edit: bool,
    /// The answer was generated for a question that holds this one and says more.
    pub is_part_of_canonical: bool,
}

impl<'a> Comparison<'a> {
    pub fn of(question: &'a Wording, profile: &IntentProfile) -> Self {
        let phrasings = profile.phrasings();
        let is_new = |term: &&Term| !profile.knows(term);
        let edits: Vec<(usize, usize, f32)> = phrasings
            .iter()
            .map(|known| {
                (surplus(question, known), surplus(known, question), question.spelling_similarity(known))
            })
            .collect();
        let missing_in = |known: &Wording| {
            known
                .content()
                .filter(|term| profile.count(term) * 5 >= phrasings.len() * 4 && !question.says(term))
                .count()
        };
        Self {
            phrasings: phrasings.len(),
            new_words: question.content().filter(is_new).collect(),
            new_light_words: question
                .terms()
                .iter()
                .filter(|term| term.role == Role::Light)
                .filter(is_new)
                .count(),
            missing_words: phrasings.iter().map(|known| missing_in(known)).min().unwrap_or(0),
            least_surplus: edits.iter().map(|edit| edit.1).min().unwrap_or(0),
            is_rewording: question.content().next().is_some()
                && edits.iter().any(|edit| edit.0 + edit.1 == 0),
            is_small_edit: edits
                .iter()
                .any(|&(added, dropped, spelling)| added <= 2 && dropped <= added && spelling > 0.6),
            is_part_of_canonical: match profile.provenance() {
                Provenance::Faq => false,
                Provenance::Generated { canonical } => is_part_of(question, canonical),
            },
        }
    }
}

/// How many content words `one` has that `other` lacks.
pub(super) fn surplus(one: &Wording, other: &Wording) -> usize {
    one.content().filter(|term| !other.says(term)).count()
}

pub(super) fn is_part_of(part: &Wording, whole: &Wording) -> bool {
    surplus(part, whole) == 0 && (surplus(whole, part) > 0 || whole.length() > part.length() + 6)
}
