//! Cuts a text into words, Chinese characters, numbers and marks.
//!
//! Chinese is not segmented: segmenters glue 不 and numerals to their neighbours in ways that change with
//! the context, and those are the very characters that the guards look for.

use super::lexicon::{CHINESE_GRAMMAR, ENGLISH_GRAMMAR, Lexicon};
use super::term::Term;
use crate::normalise::narrow;
use crate::text::fold_script;

/// Well past the embedder's window, beyond which nothing is matched by meaning.
const MAX_CHARS: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Han,
    Digits,
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// All the text before this token.
    pub before: &'a str,
    /// The text from this token's start to the end.
    pub onward: &'a str,
    /// What the token is about, unless it is only grammar.
    pub term: Option<Term>,
}

impl<'a> Token<'a> {
    pub fn after(&self) -> &'a str {
        &self.onward[self.text.len()..]
    }

    /// Whether no space stands between this token and the one before.
    pub fn is_glued(&self) -> bool {
        self.before.ends_with(|c| c != ' ')
    }

    /// How many tokens the entry of `lexicon` that starts here takes up.
    pub fn opens(&self, lexicon: &Lexicon) -> Option<usize> {
        match self.kind {
            Kind::Han => lexicon.starts(self.onward),
            _ => lexicon.has(self.text).then_some(1),
        }
    }

    /// Whether this character forms a two-character entry of `lexicon` with either neighbour.
    pub fn is_part_of(&self, lexicon: &Lexicon) -> bool {
        let with_previous = |c| lexicon.has(&format!("{c}{}", self.text));
        self.opens(lexicon).is_some() || self.before.chars().next_back().is_some_and(with_previous)
    }
}

/// The text of the token at `index`, or nothing past either end.
pub(super) fn text_at<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

/// The stretches between punctuation marks.
pub(super) fn clauses<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    tokens.split(|token| matches!(token.text, "," | "." | ";" | ":" | "?" | "!" | "。" | "…" | "(" | ")"))
}

/// Lower case, half width and simplified characters, with no apostrophes: "don't" is typed "dont" as well.
pub(super) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars().take(MAX_CHARS).map(narrow) {
        match c {
            '\'' | '`' | '´' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {}
            '−' => folded.push('-'),
            '￥' => folded.push('¥'),
            _ if c.is_whitespace() => folded.push(' '),
            // Only Chinese characters go through this: it would also turn 10² into 102.
            _ if is_han(c) => folded.push_str(&fold_script(c.encode_utf8(&mut [0; 4]))),
            _ => folded.extend(c.to_lowercase()),
        }
    }
    folded
}

fn is_han(c: char) -> bool {
    matches!(c, '〇' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !is_han(c)
}

pub(super) fn split(folded: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::with_capacity(folded.len() / 3);
    let mut onward = folded.trim_start();
    while let Some(first) = onward.chars().next() {
        let (kind, length) = match first {
            '0'..='9' => (Kind::Digits, digits_length(onward)),
            _ if is_han(first) => (Kind::Han, first.len_utf8()),
            _ if is_letter(first) => (Kind::Word, onward.find(|c| !is_letter(c)).unwrap_or(onward.len())),
            _ => (Kind::Mark, first.len_utf8()),
        };
        let text = &onward[..length];
        let term = match kind {
            Kind::Han if !CHINESE_GRAMMAR.has(text) => Some(Term::character(first)),
            Kind::Word if !ENGLISH_GRAMMAR.has(text) => Some(Term::word(text)),
            _ => None,
        };
        tokens.push(Token { kind, text, before: &folded[..folded.len() - onward.len()], onward, term });
        onward = onward[length..].trim_start();
    }
    tokens
}

/// Digits, with the points, colons and thousands' commas between them.
fn digits_length(text: &str) -> usize {
    let run = |from: usize| text.bytes().skip(from).take_while(u8::is_ascii_digit).count();
    let mut length = run(0);
    loop {
        match (text.as_bytes().get(length), run(length + 1)) {
            (Some(b'.' | b':'), digits @ 1..) | (Some(b','), digits @ 3) => length += 1 + digits,
            _ => return length,
        }
    }
}
