//! Running the built-in rules. A rule is a pattern that proposes details and a check that confirms them.

use std::ops::Range;

use regex::{Regex, RegexSet, RegexSetBuilder};

use super::detail::{Detail, DetailKind};

/// Unicode's own word boundary would not part 单号 from the digits after it.
pub(super) const WORD_EDGE: &str = r"(?-u:\b)";
/// How far a check looks to each side, in bytes.
const CONTEXT: usize = 80;

/// What patterns may say for short. Later entries are used by earlier ones.
const SHORTHANDS: [(&str, &str); 9] = [
    // Whatever stands between a label and its value: "is", a colon, Markdown.
    ("<is>", r#"[ :=*`"'(]*(?:(?:is|was|to|as|是|为|改成|改为|换成)[ :*`"'\n]*)?"#),
    ("<Word>", "(?-i:[A-ZÀ-ÖØ-Þ][A-Za-zß-öø-ž'-]+)"),
    ("<word>", "(?-i:[A-Za-zÀ-ÖØ-öø-ž][A-Za-zß-öø-ž'-]+)"),
    ("<han>", "[一-鿿]"),
    // The end of a Chinese phrase.
    ("<stop>", "(?:$|[^一-鿿])"),
    ("<clause>", r"(?:^|[.,!?;:\n] *)"),
    (r"\b", WORD_EDGE),
    (r"\d", "[0-9]"),
    (r"\s", r"[ \t\r\n]"),
];

pub(super) struct Rule {
    kind: DetailKind,
    pattern: String,
    check: fn(&Candidate) -> bool,
}

impl Rule {
    /// The detail is the first group of `pattern` that took part, or else the whole match. Case is ignored,
    /// and a line break, with the indentation after it, is layout.
    pub fn new(kind: DetailKind, pattern: &str) -> Self {
        Self { kind, pattern: expand(pattern), check: |_| true }
    }

    pub fn when(self, check: fn(&Candidate) -> bool) -> Self {
        Self { check, ..self }
    }
}

/// What a pattern found, with the text around it.
pub(super) struct Candidate<'a> {
    pub before: &'a str,
    pub text: &'a str,
    pub after: &'a str,
}

impl<'a> Candidate<'a> {
    pub fn at(text: &'a str, range: Range<usize>) -> Self {
        Self {
            before: &text[text.ceil_char_boundary(range.start.saturating_sub(CONTEXT))..range.start],
            after: &text[range.end..text.floor_char_boundary(range.end + CONTEXT)],
            text: &text[range],
        }
    }

    pub fn digits(&self) -> usize {
        self.text.bytes().filter(u8::is_ascii_digit).count()
    }
}

/// A pattern written as a rule's is, for use in a check.
pub(super) fn cue(pattern: &str) -> Regex {
    Regex::new(&expand(pattern)).expect("the cue is a valid pattern")
}

fn expand(pattern: &str) -> String {
    let joined: String = ["(?i)"].into_iter().chain(pattern.lines().map(str::trim_start)).collect();
    SHORTHANDS.iter().fold(joined, |pattern, (short, long)| pattern.replace(short, long))
}

/// One pass over the text tells which of its rules are worth running, and usually that none is.
pub(super) struct RuleSet {
    screen: RegexSet,
    rules: Vec<(Regex, Rule)>,
}

impl RuleSet {
    pub fn new(rules: Vec<Rule>) -> Self {
        let patterns = rules.iter().map(|rule| &rule.pattern);
        let screen = RegexSetBuilder::new(patterns).build().expect("the rules are valid patterns");
        let compile = |rule: Rule| (Regex::new(&rule.pattern).expect("the rule is a valid pattern"), rule);
        Self { screen, rules: rules.into_iter().map(compile).collect() }
    }

    pub fn details<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Detail> + 'a {
        let matching = self.screen.is_match(text).then(|| self.screen.matches(text));
        matching.into_iter().flatten().flat_map(move |index| {
            let (regex, rule) = &self.rules[index];
            regex.captures_iter(text).filter_map(move |groups| {
                let range = groups.iter().skip(1).flatten().next().or(groups.get(0))?.range();
                (rule.check)(&Candidate::at(text, range.clone())).then_some(Detail { kind: rule.kind, range })
            })
        })
    }
}
