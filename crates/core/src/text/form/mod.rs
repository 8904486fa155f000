//! The form guards: negation, quantities, direction, modality and language.
//!
//! An embedding barely moves when a question gains a "not", changes a number or swaps its two ends, yet the
//! answer does. Each guard reads one such feature from the grammar of English and Chinese, and compares a
//! question with what an intent's phrasings show. Whatever a phrasing has shown is known to be harmless, so
//! the guards loosen as an intent learns. New and missing content words are not their business.

mod direction;
mod guards;
mod language;
mod measure;
mod modality;
mod negation;
mod numeral;
mod quantity;
#[cfg(test)]
mod tests;
mod token;
mod unit;

pub use guards::{Conflict, Form, conflict};
