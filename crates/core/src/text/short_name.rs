//! Names that are spelled like words of grammar: US, IT, vitamin A, A套餐, May.

use super::{lexicon::Lexicon, term::Role};

/// After these a lone letter is a label.
const LABELLED: &str =
    "vitamin hepatitis type class grade phase tier level series part size zone gate terminal";
const DETERMINERS: &str = "a an the my your our";
const PREPOSITIONS: &str = "in on of by from until till since before after during";
const AUXILIARIES: &str = "is are was were do does can will";

/// What the rest of a question tells of its capitals.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub is_chinese: bool,
    /// All of it is in capitals, which then mark nothing.
    pub is_shouted: bool,
}

/// Whether `words[at]`, which the lexicon has as grammar, is a name here. `words` are as typed, and `lower`
/// are the same in lower case.
pub(super) fn is_name(
    words: &[&str],
    lower: &[&str],
    at: usize,
    setting: Setting,
    lexicon: &Lexicon,
) -> bool {
    let (word, previous, next) = (words[at], at.checked_sub(1).map(|at| lower[at]), lower.get(at + 1));
    let follows = |list: &str| previous.is_some_and(|previous| list.split(' ').any(|it| it == previous));
    let has_role = |word: &str, role| lexicon.get(word).is_some_and(|(_, its)| its == role);
    let is_capitalised = |word: &&str| word.starts_with(char::is_uppercase);
    if setting.is_chinese && words.len() <= 2 {
        return true;
    }
    match lower[at] {
        "a" | "i"
            if follows(LABELLED) && (word == "A" || next.is_none_or(|it| has_role(it, Role::Function))) =>
        {
            // "The size I want", but "type I or II".
            word != "I" && word != "i" || next.is_none_or(|it| ["or", "and", "in", "is", "for"].contains(it))
        }
        "i" => false,
        // An article needs a noun after it, and has a capital only at the start or in a title.
        "a" => {
            next.is_none_or(|next| *next != "a" && has_role(next, Role::Function))
                || word == "A" && at > 0 && !words.iter().all(is_capitalised)
        }
        "us" if at == 0 || follows(AUXILIARIES) => true,
        "us" | "it" | "may" | "can" | "will" if follows(DETERMINERS) => true,
        "may" if follows(PREPOSITIONS) || next.is_some_and(|it| it.starts_with(char::is_numeric)) => true,
        _ => !setting.is_shouted && (2..=3).contains(&word.len()) && word.chars().all(char::is_uppercase),
    }
}
