//! Cuts a text into words, Chinese characters, numbers and marks.
//!
//! Chinese is not segmented: segmenters glue 不 and numerals to their neighbours in ways that change with
//! the context, and those are the very characters that the guards look for.

use crate::{
    normalise::narrow,
    text::{
        clause::ends_clause,
        english::root,
        lexicon::Lexicon,
        script::{fold_script, is_han},
        term::{StemId, Stems},
    },
};

/// Well past the embedder's window, beyond which nothing is matched by meaning.
const MAX_CHARS: usize = 2_000;

/// English words that carry grammar, not a topic. Apostrophes are dropped before the look-up.
pub(super) static ENGLISH_GRAMMAR: Lexicon = Lexicon::new(
    "a an the this that these those some any each every all another other such \
     i me my mine myself you your yours we us our he him his she her it its they them their there here \
     im ive youre youve theyre thats theres whats wheres hows something anything someone anyone \
     am is are was were be been being do does did doing done have has had having get gets got gotten getting \
     can could will would shall should may might must able want wants wanted need needs needed like please \
     what which who whom whose when where why how whether if because so and or but although though while \
     than then as of in on at by for with without from to into onto about before after since until unless \
     not no never nor neither none cannot yet still even ever just really very quite too also already \
     actually currently always longer anymore seem seems",
);

/// Chinese characters that carry grammar, not a topic.
static CHINESE_GRAMMAR: Lexicon = Lexicon::new(
    "的 了 吗 呢 吧 啊 呀 哦 嘛 么 啦 哈 呗 我 你 您 他 她 它 们 咱 这 那 哪 些 什 啥 怎 咋 如 何 谁 几 \
     是 有 在 能 可 以 会 要 想 请 问 帮 给 被 把 将 从 和 与 或 就 都 也 还 又 再 才 已 很 太 个 之 不 没 未 否",
);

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
    pub term: Option<StemId>,
}

/// A text as one guard sees it.
pub(super) struct Reading<'a, T> {
    pub terms: &'a Stems,
    pub feature: &'a T,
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
    tokens.split(|token| ends_clause(token.onward, &[':', '…', '(', ')']))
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
            Kind::Han if !CHINESE_GRAMMAR.has(text) => Some(StemId::of([first])),
            Kind::Word if !ENGLISH_GRAMMAR.has(text) => Some(root(text)),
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
