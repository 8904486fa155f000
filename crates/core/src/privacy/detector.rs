//! The built-in rules and a knowledge base's own patterns, put to a text.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::{
    addresses, contacts,
    detail::{self, Detail, DetailKind},
    folded::Folded,
    names, numbers,
    public::{self, PublicTexts},
    references,
    rule::{self, RuleSet},
};
use crate::text::{Wording, clauses};

pub const MOST_PATTERNS: usize = 32;
pub const LONGEST_PATTERN: usize = 512;
const LARGEST_COMPILED_PATTERN: usize = 1 << 20;
/// An answer with more is private without a closer look, which keeps the work linear.
const MOST_PUBLIC_DETAILS: usize = 64;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadPattern {
    #[error("there are {0} private patterns, and the limit is {MOST_PATTERNS}")]
    TooMany(usize),
    #[error("a private pattern has {0} characters, and the limit is {LONGEST_PATTERN}")]
    TooLong(usize),
    #[error("the private pattern `{0}` matches an empty text")]
    MatchesEmpty(String),
    #[error("the private pattern `{pattern}` cannot be used: {cause}")]
    Invalid { pattern: String, cause: String },
}

/// The built-in rules, and a knowledge base's own patterns. The default has the rules alone.
#[derive(Clone, Debug, Default)]
pub struct Detector {
    patterns: Vec<Regex>,
}

impl Detector {
    /// The built-in rules are compiled once in a process, on first use.
    ///
    /// The patterns are regular expressions. They ignore case, width and Chinese script, and `\b` also
    /// holds between a Chinese character and a letter or digit.
    pub fn new(extra_patterns: &[String]) -> Result<Self, BadPattern> {
        if extra_patterns.len() > MOST_PATTERNS {
            return Err(BadPattern::TooMany(extra_patterns.len()));
        }
        Ok(Self {
            patterns: extra_patterns.iter().map(|pattern| compile(pattern)).collect::<Result<_, _>>()?,
        })
    }

    /// The details in the order written. Those that overlap are joined into one.
    pub fn find(&self, text: &str) -> Vec<Detail> {
        let folded = Folded::of(text);
        let mut details: Vec<Detail> = self.details(&folded).collect();
        for detail in details.iter_mut().filter(|detail| detail.kind == DetailKind::Address) {
            detail.range.start = addresses::start_with_district(&folded, detail.range.start);
        }
        let mut details = detail::join_overlapping(details);
        folded.restore_offsets(&mut details);
        details
    }

    pub fn is_private(&self, text: &str) -> bool {
        self.details(&Folded::of(text)).next().is_some()
    }

    /// `text` with `[phone]`, `[name]` and so on in place of its details.
    pub fn mask(&self, text: &str) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        for Detail { kind, range } in self.find(text) {
            masked.extend([&text[copied..range.start], "[", kind.label(), "]"]);
            copied = range.end;
        }
        masked + &text[copied..]
    }

    /// `text` without its details, and without a clause that does little but give one.
    pub fn strip(&self, text: &str) -> String {
        const GAP: char = '\0';
        let (mut marked, mut copied) = (String::with_capacity(text.len()), 0);
        for Detail { range, .. } in self.find(text) {
            marked.extend(text[copied..range.start].chars().chain([GAP]));
            copied = range.end;
        }
        marked += &text[copied..];
        let gives_a_detail = |&(clause, mark): &(&str, &str)| {
            clause.trim_end().ends_with(GAP)
                && !matches!(mark, "?" | "？")
                && Wording::of(clause).content_words().count() <= 2
        };
        let mut clauses: Vec<_> = clauses(&marked, &[]).filter(|it| *it != ("", "")).collect();
        if !clauses.iter().all(gives_a_detail) {
            clauses.retain(|clause| !gives_a_detail(clause));
        }
        clauses.into_iter().flat_map(<[_; 2]>::from).collect::<String>().replace(GAP, "")
    }

    /// Whether an answer holds a detail that may be a customer's.
    ///
    /// `public` are the operator's own texts, such as FAQs and passages: whatever stands in them is nobody's
    /// secret. Never pass a text into which a customer's details may have been written.
    pub fn answer_is_private(&self, answer: &str, public: &[&str]) -> bool {
        let folded = Folded::of(answer);
        let details = detail::join_overlapping(self.details(&folded).collect());
        if details.len() > MOST_PUBLIC_DETAILS {
            return true;
        }
        let mut doubtful = details.iter().filter(|detail| !public::is_evident(&folded, detail)).peekable();
        doubtful.peek().is_some() && {
            let public = PublicTexts::read(public);
            doubtful.any(|detail| !public.hold(&folded[detail.range.clone()]))
        }
    }

    fn details<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Detail> + 'a {
        let own = self.patterns.iter().flat_map(|pattern| pattern.find_iter(text));
        let own = own.filter(|found| !found.is_empty());
        built_in(text).chain(own.map(|found| Detail { kind: DetailKind::Custom, range: found.range() }))
    }
}

fn compile(pattern: &str) -> Result<Regex, BadPattern> {
    let length = pattern.chars().count();
    if length > LONGEST_PATTERN {
        return Err(BadPattern::TooLong(length));
    }
    let regex = RegexBuilder::new(&for_folded_text(pattern))
        .case_insensitive(true)
        .size_limit(LARGEST_COMPILED_PATTERN)
        .build()
        .map_err(|cause| BadPattern::Invalid { pattern: pattern.into(), cause: cause.to_string() })?;
    if regex.is_match("") {
        return Err(BadPattern::MatchesEmpty(pattern.into()));
    }
    Ok(regex)
}

/// A full-width bracket folds to a plain one, which must not turn into syntax.
fn for_folded_text(pattern: &str) -> String {
    let mut adapted = String::with_capacity(pattern.len());
    let mut characters = pattern.chars();
    while let Some(c) = characters.next() {
        match c {
            '\\' => match characters.next() {
                Some('b') => adapted.push_str(rule::WORD_EDGE),
                escaped => adapted.extend([c].into_iter().chain(escaped)),
            },
            _ if c.is_ascii() => adapted.push(c),
            _ => adapted.push_str(&regex::escape(&Folded::of(c.encode_utf8(&mut [0; 4])))),
        }
    }
    adapted
}

static IN_WORDS: LazyLock<[RuleSet; 2]> = LazyLock::new(|| {
    let others = [contacts::in_words(), addresses::in_words(), references::in_words()];
    [names::rules(), others.into_iter().flatten().collect()].map(RuleSet::new)
});

/// Apart, because most questions have no digit, and small sets have small automata.
static WITH_DIGITS: LazyLock<[RuleSet; 4]> = LazyLock::new(|| {
    [numbers::rules(), contacts::with_digits(), references::with_digits(), addresses::with_digits()]
        .map(RuleSet::new)
});

/// The details in folded text, in no order and overlapping.
fn built_in(text: &str) -> impl Iterator<Item = Detail> + '_ {
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    let with_digits: &[RuleSet] = if has_digit { &*WITH_DIGITS } else { &[] };
    with_digits.iter().chain(&*IN_WORDS).flat_map(|set| set.details(text))
}
