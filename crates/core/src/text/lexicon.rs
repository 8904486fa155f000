//! The word lists of a language, read from a file in `words/`.
//!
//! A file has `[sections]` of entries parted by white space. `_` joins the words of a phrase, and
//! `a=b=c` says that `b` and `c` are other ways to write `a`.

use std::collections::HashMap;

use super::Role;

pub(super) struct Lexicon {
    entries: HashMap<&'static str, (&'static str, Role)>,
}

impl Lexicon {
    pub fn read(file: &'static str) -> Self {
        let sections = [
            ("filler", Role::Filler),
            ("function", Role::Function),
            ("light", Role::Light),
            ("content", Role::Content),
        ];
        let mut entries = HashMap::new();
        for (name, role) in sections {
            for entry in section(file, name) {
                let usual = entry.split('=').next().unwrap_or(entry);
                entries.extend(entry.split('=').map(|spelling| (spelling, (usual, role))));
            }
        }
        Self { entries }
    }

    /// The usual spelling and the role of a listed word or phrase.
    pub fn get(&self, word: &str) -> Option<(&'static str, Role)> {
        self.entries.get(word).copied()
    }

    /// The longest listed phrase that `words` begin with: how many of them it takes, its spelling and role.
    pub fn phrase(&self, words: &[&str], joint: &str) -> Option<(usize, &'static str, Role)> {
        const LONGEST_PHRASE: usize = 4;
        (1..=words.len().min(LONGEST_PHRASE)).rev().find_map(|length| {
            self.get(&words[..length].join(joint)).map(|(usual, role)| (length, usual, role))
        })
    }
}

pub(super) fn section(file: &'static str, name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let heading = format!("[{name}]");
    file.lines()
        .skip_while(move |line| *line != heading)
        .skip(1)
        .take_while(|line| !line.starts_with('['))
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
}
