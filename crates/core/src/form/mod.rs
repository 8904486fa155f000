//! The form guards: negation, quantities, direction, modality and language.
//!
//! An embedding barely moves when a question gains a "not", changes a number or swaps its two ends, yet the
//! answer does. Each guard reads one such feature from the grammar of English and Chinese, and compares a
//! question with what an intent's phrasings show. Whatever a phrasing has shown is known to be harmless, so
//! the guards loosen as an intent learns. New and missing content words are not their business.

mod direction;
mod language;
mod lexicon;
mod measure;
mod modality;
mod negation;
mod numeral;
mod quantity;
mod term;
#[cfg(test)]
mod tests;
mod token;
mod unit;

use serde::{Deserialize, Serialize};

/// What the guards need to know of one text. Read it once and keep it beside the phrasing.
#[derive(Clone, Debug)]
pub struct Form {
    terms: term::Terms,
    polarity: negation::Polarity,
    quantities: Vec<quantity::Quantity>,
    links: Vec<direction::Link>,
    modality: modality::Modality,
    language: language::Language,
}

impl Form {
    /// Reads a text as it was typed, up to its first 2,000 characters.
    pub fn of(text: &str) -> Self {
        let folded = token::fold(text);
        let tokens = token::split(&folded);
        Self {
            terms: tokens.iter().filter_map(|token| token.term).collect(),
            polarity: negation::Polarity::of(&tokens),
            quantities: measure::read(&tokens),
            links: direction::read(&tokens),
            modality: modality::Modality::of(&folded),
            language: language::Language::of(&tokens),
        }
    }

    pub fn has_negation(&self) -> bool {
        self.polarity.negates()
    }
}

/// Why a question must not get an intent's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conflict {
    /// One side denies what the other affirms.
    Negation,
    /// A number, its unit or its bound is not the intent's.
    Quantity,
    /// Source and target, or earlier and later, have changed places.
    Direction,
    /// One side asks what must be done, and the other what may.
    Modality,
    /// No phrasing is in the question's language.
    Language,
}

/// What one guard found, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// The phrasings show what the question shows, or there is nothing to compare.
    Agrees,
    /// They differ in a way that rewordings often do: evidence to weigh, not grounds to refuse.
    Differs,
    Conflicts,
}

/// The first guard that refuses `question` for the intent with these phrasings.
pub fn conflict<'a>(question: &Form, phrasings: impl Iterator<Item = &'a Form>) -> Option<Conflict> {
    let phrasings: Vec<&Form> = phrasings.collect();
    [Conflict::Language, Conflict::Negation, Conflict::Quantity, Conflict::Direction, Conflict::Modality]
        .into_iter()
        .find(|&guard| compare(guard, question, &phrasings) == Finding::Conflicts)
}

/// The finding of the one guard that reports this kind of conflict.
pub fn compare(guard: Conflict, question: &Form, phrasings: &[&Form]) -> Finding {
    if phrasings.is_empty() {
        return Finding::Agrees;
    }
    match guard {
        Conflict::Negation => negation::compare(question, phrasings),
        Conflict::Quantity => quantity::compare(question, phrasings),
        Conflict::Direction => direction::compare(question, phrasings),
        Conflict::Modality => modality::compare(question, phrasings),
        Conflict::Language => language::compare(question, phrasings),
    }
}
