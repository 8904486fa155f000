//! Lists of words, parted by white space.
//!
//! `_` joins the words of a phrase, and `a=b=c` says that `b` and `c` are other ways to write `a`. A list may
//! have `[sections]` that give its words a role, and lines of comment that begin with `#`.

use std::{collections::HashMap, sync::OnceLock};

use super::term::Role;

/// The longest entry, in words or Chinese characters.
const LONGEST_ENTRY: usize = 4;

pub(crate) struct Lexicon {
    list: &'static str,
    entries: OnceLock<HashMap<&'static str, (&'static str, Role)>>,
}

impl Lexicon {
    pub const fn new(list: &'static str) -> Self {
        Self { list, entries: OnceLock::new() }
    }

    /// Each spelling, with the usual one and its role.
    pub fn entries(&self) -> &HashMap<&'static str, (&'static str, Role)> {
        self.entries.get_or_init(|| {
            let roles = [
                ("filler", Role::Filler),
                ("function", Role::Function),
                ("light", Role::Light),
                ("content", Role::Content),
            ];
            let sections =
                roles.into_iter().flat_map(|(name, role)| self.section(name).map(move |it| (it, role)));
            let mut entries = HashMap::new();
            for (entry, role) in words(self.list.lines()).map(|it| (it, Role::Content)).chain(sections) {
                let spellings: Vec<_> = if entry == "=" { vec![entry] } else { entry.split('=').collect() };
                entries.extend(spellings.iter().map(|&spelling| (spelling, (spellings[0], role))));
            }
            entries
        })
    }

    pub fn section(&self, name: &str) -> impl Iterator<Item = &'static str> + use<> {
        let heading = format!("[{name}]");
        words(self.list.lines().skip_while(move |line| *line != heading).skip(1))
    }

    pub fn get(&self, word: &str) -> Option<(&'static str, Role)> {
        self.entries().get(word).copied()
    }

    pub fn has(&self, word: &str) -> bool {
        self.entries().contains_key(word)
    }

    /// The longest listed phrase that `words` begin with: how many of them it takes, its spelling and role.
    pub fn phrase(&self, words: &[&str], joint: &str) -> Option<(usize, &'static str, Role)> {
        (1..=words.len().min(LONGEST_ENTRY)).rev().find_map(|length| {
            self.get(&words[..length].join(joint)).map(|(usual, role)| (length, usual, role))
        })
    }

    /// The length in characters of the longest entry that unspaced `text` starts with.
    pub fn starts(&self, text: &str) -> Option<usize> {
        prefixes(text).filter(|(_, prefix)| self.has(prefix)).map(|(length, _)| length).last()
    }

    /// Whether unspaced `text` ends with an entry.
    pub fn ends(&self, text: &str) -> bool {
        text.char_indices().rev().take(LONGEST_ENTRY).any(|(at, _)| self.has(&text[at..]))
    }
}

/// The beginnings of `text` that could be a Chinese word, shortest first, each with its length in characters.
pub(super) fn prefixes(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ends = text.char_indices().take_while(|(_, c)| !c.is_ascii()).map(|(at, c)| at + c.len_utf8());
    (1..=LONGEST_ENTRY).zip(ends).map(|(length, end)| (length, &text[..end]))
}

/// Up to the next section.
fn words(lines: impl Iterator<Item = &'static str>) -> impl Iterator<Item = &'static str> {
    lines
        .take_while(|line| !line.starts_with('['))
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
}
