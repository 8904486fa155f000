//! Topics that an operator names by a word or a phrase.

use aho_corasick::AhoCorasick;
use rust_stemmers::{Algorithm, Stemmer};

use super::folded::Folded;
use crate::text::is_han;

/// Phrases found whatever their case, width, Chinese script or English inflection. An English phrase is
/// found only as whole words: "stock" is in "stocks" and not in "Stockholm".
#[derive(Clone, Debug, Default)]
pub struct Topics {
    phrases: Option<AhoCorasick>,
}

impl Topics {
    /// A phrase with no letter or digit matches nothing.
    pub fn new(phrases: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let stems = phrases.into_iter().map(|phrase| stems(phrase.as_ref()));
        let stems: Vec<String> = stems.filter(|stems| !stems.trim().is_empty()).collect();
        let build = || AhoCorasick::new(&stems).expect("the phrases take less than 2 GB");
        Self { phrases: (!stems.is_empty()).then(build) }
    }

    pub fn matches(&self, text: &str) -> bool {
        self.phrases.as_ref().is_some_and(|phrases| phrases.is_match(&stems(text)))
    }
}

/// Each word's stem and each Chinese character, between spaces.
fn stems(text: &str) -> String {
    let stemmer = Stemmer::create(Algorithm::English);
    let lower = Folded::of(text).to_lowercase();
    let mut stems = String::from(" ");
    for run in lower.split(|c: char| !c.is_alphanumeric() && c != '\'') {
        for piece in run.split_inclusive(is_han) {
            let word = piece.trim_end_matches(is_han);
            for part in [&*stemmer.stem(word.trim_matches('\'')), &piece[word.len()..]] {
                if !part.is_empty() {
                    stems.extend([undoubled(part), " "]);
                }
            }
        }
    }
    stems
}

/// The stemmer leaves the doubled letter of "cancelled".
fn undoubled(stem: &str) -> &str {
    if stem.len() > 5 && stem.ends_with("ll") { &stem[..stem.len() - 1] } else { stem }
}
