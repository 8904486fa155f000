//! Regular expressions that are written over several lines.

use regex::Regex;

/// A line break, with the indentation after it, is layout, and `\b` also holds beside a Chinese character.
pub(crate) fn pattern(source: &str) -> Regex {
    let joined: String = source.lines().map(str::trim_start).collect();
    Regex::new(&joined.replace(r"\b", r"(?-u:\b)")).expect("the pattern is valid")
}
