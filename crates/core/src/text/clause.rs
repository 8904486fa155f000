//! Cutting a text into clauses, and a clause into runs of one script.

use std::mem::take;

use super::{Role, Term, chinese, english, grams::Grams, script::is_han, short_name::Setting};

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

pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(['.', ',', ';', ':', '?', '!', '\n', '。', '、'])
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
