//! Cutting a text into clauses, and a clause into runs of one script.

use std::{
    iter::once,
    mem::{replace, take},
};

use super::{
    chinese, english,
    grams::Grams,
    script::is_han,
    short_name::Setting,
    term::{Role, Term},
};
use crate::normalise::narrow;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Han,
    Letter,
    Digit,
    /// Emoji and the like, and the signs of "C#" and "S24+".
    Symbol,
    Gap,
}

impl Class {
    fn of(c: char) -> Self {
        match c {
            _ if is_han(c) => Self::Han,
            _ if c.is_numeric() => Self::Digit,
            _ if c.is_alphabetic() || c == '\'' => Self::Letter,
            '+' | '#' => Self::Symbol,
            _ if c.is_ascii() || c.is_whitespace() => Self::Gap,
            '¡' | '¿' | '«' | '·' | '»' | '\u{2010}'..='\u{2027}' | '\u{3000}'..='\u{301f}' => Self::Gap,
            _ => Self::Symbol,
        }
    }
}

/// Whether the mark that `rest` begins with ends a clause, or is one of `also`. The point in "1.5" and
/// "example.com" ends none.
pub(super) fn ends_clause(rest: &str, also: &[char]) -> bool {
    let mut characters = rest.chars();
    match characters.next().map(narrow) {
        Some('.') => !characters.next().is_some_and(|c| c.is_ascii_lowercase() || c.is_ascii_digit()),
        mark => mark.is_some_and(|mark| ",;?!。\n".contains(mark) || also.contains(&mark)),
    }
}

/// Each clause, and the mark after it, if any.
pub(crate) fn clauses<'a>(text: &'a str, also: &[char]) -> impl Iterator<Item = (&'a str, &'a str)> {
    let ends = text.char_indices().filter(move |&(at, _)| ends_clause(&text[at..], also));
    let marks = ends.map(|(at, mark)| at..at + mark.len_utf8()).chain(once(text.len()..text.len()));
    marks.scan(0, |start, mark| Some((&text[replace(start, mark.end)..mark.start], &text[mark])))
}

/// The terms of a clause. Words that are written with spaces are also added to `spelling`.
pub(super) fn read(clause: &str, setting: Setting, spelling: &mut Grams<32>) -> Vec<Term> {
    let characters: Vec<char> = clause.chars().collect();
    let runs: Vec<(Class, String)> = characters
        .chunk_by(|&a, &b| Class::of(a) == Class::of(b))
        .map(|run| (Class::of(run[0]), run.iter().collect()))
        .collect();
    let (mut terms, mut spaced) = (Vec::new(), Vec::new());
    for (class, run) in &runs {
        let run = run.trim_matches('\'');
        match class {
            _ if run.is_empty() => {}
            Class::Gap => {}
            Class::Letter | Class::Digit => {
                spelling.add_word(&run.to_lowercase(), 2..=4);
                spaced.push(run);
            }
            Class::Han => {
                english::add_terms(&take(&mut spaced), setting, &mut terms);
                chinese::add_terms(run, &mut terms);
            }
            Class::Symbol => terms.extend(run.chars().map(|c| {
                let role = if c.is_ascii() { Role::Content } else { Role::Light };
                Term::new(c.encode_utf8(&mut [0; 4]), role)
            })),
        }
    }
    english::add_terms(&spaced, setting, &mut terms);
    terms
}
