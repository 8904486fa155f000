//! Everything that matching derives from one question's text.

use super::{Role, Term, chinese, english, fold_script, grams::Grams, script::is_han, term::hash};
use crate::form::Form;

/// A question, read once. Traditional and simplified Chinese, case and character width fold together.
#[derive(Clone, Debug)]
pub struct Wording {
    /// Distinct, in the order written, without filler.
    terms: Box<[Term]>,
    grams: Grams<32>,
    content_grams: Grams<16>,
    form: Form,
    length: usize,
    fingerprint: u64,
}

impl Wording {
    pub fn of(text: &str) -> Self {
        let folded = fold_script(text);
        let lower = folded.to_lowercase().replace(['’', '‘', '`'], "'");
        let mut written = Vec::new();
        let mut grams = Grams::new();
        for clause in lower.split(ends_clause) {
            read_clause(clause, &mut written, &mut grams);
        }
        written.retain(|term| term.role != Role::Filler);

        let length = written.len();
        let mut terms: Vec<Term> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        terms.extend(written.into_iter().filter(|term| seen.insert(term.id)));
        let mut content_grams = Grams::new();
        for term in terms.iter().filter(|term| term.is_content()) {
            match term.characters().collect::<Vec<_>>() {
                han if han.is_empty() => content_grams.add(&padded(&term.stem), 3..=3),
                han => content_grams.add(&han, 1..=2),
            }
        }
        Self {
            terms: terms.into(),
            grams,
            content_grams,
            form: Form::of(&folded),
            length,
            fingerprint: hash(lower.chars()),
        }
    }

    /// The stems of the words that say what is asked, in the order written.
    pub fn content_words(&self) -> impl Iterator<Item = &str> {
        self.content().map(|term| &*term.stem)
    }

    pub(crate) fn form(&self) -> &Form {
        &self.form
    }

    pub(crate) fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub(crate) fn content(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| term.is_content())
    }

    /// Whether the word is here, or for Chinese all of its characters, however they were segmented.
    pub(crate) fn says(&self, term: &Term) -> bool {
        let has = |c| self.terms.iter().any(|own| own.role >= Role::Light && own.stem.contains(c));
        self.terms.iter().any(|own| own.id == term.id)
            || (term.characters().next().is_some() && term.characters().all(has))
    }

    /// In words, without filler.
    pub(crate) fn length(&self) -> usize {
        self.length
    }

    pub(crate) fn is_same_text(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }

    /// How alike the two are spelled, up to 1.
    pub(crate) fn spelling_similarity(&self, other: &Self) -> f32 {
        self.grams.similarity(&other.grams)
    }

    /// The same, of the content words alone.
    pub(crate) fn content_similarity(&self, other: &Self) -> f32 {
        self.content_grams.similarity(&other.content_grams)
    }
}

fn ends_clause(c: char) -> bool {
    matches!(c, '.' | ',' | ';' | ':' | '?' | '!' | '\n' | '。' | '、')
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Han,
    Letter,
    Digit,
    /// Emoji and the like.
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

fn read_clause(clause: &str, terms: &mut Vec<Term>, grams: &mut Grams<32>) {
    let characters: Vec<char> = clause.chars().collect();
    let runs: Vec<(Class, String)> = characters
        .chunk_by(|&a, &b| Class::of(a) == Class::of(b))
        .map(|run| (Class::of(run[0]), run.iter().collect()))
        .collect();
    let mut spaced = Vec::new();
    for (class, run) in &runs {
        let run = run.trim_matches('\'');
        match class {
            _ if run.is_empty() => {}
            Class::Gap => {}
            Class::Letter | Class::Digit => {
                grams.add(&padded(run), 2..=4);
                spaced.push(run);
            }
            Class::Han => {
                english::add_terms(&std::mem::take(&mut spaced), terms);
                grams.add(&run.chars().collect::<Vec<_>>(), 1..=3);
                chinese::add_terms(run, terms);
            }
            Class::Symbol => terms.extend(run.chars().map(|c| {
                let role = if c.is_ascii() { Role::Content } else { Role::Light };
                Term::new(c.encode_utf8(&mut [0; 4]), role)
            })),
        }
    }
    english::add_terms(&spaced, terms);
}

fn padded(word: &str) -> Vec<char> {
    [' '].into_iter().chain(word.chars()).chain([' ']).collect()
}
