//! Words of opposite meaning, which an embedding places side by side.

use std::{collections::HashMap, sync::LazyLock};

use super::{
    chinese, english,
    term::{Role, Term},
};

/// Prefixes that undo a verb: unlock, deactivate, disconnect.
const REVERSING: [&str; 4] = ["un", "de", "dis", "non"];
/// Shorter roots match by accident: "de-al", "un-it".
const SHORTEST_ROOT: usize = 3;

static LISTED: LazyLock<HashMap<String, Vec<Term>>> = LazyLock::new(|| {
    let mut listed: HashMap<String, Vec<Term>> = HashMap::new();
    let entries = [&english::LEXICON, &chinese::LEXICON].into_iter().flat_map(|it| it.section("opposites"));
    for (left, right) in entries.filter_map(|entry| entry.split_once('/')) {
        for (words, others) in [(left, right), (right, left)] {
            for word in words.split(',') {
                let others = others.split(',').map(|other| Term::new(&english::stem(other), Role::Content));
                listed.entry(english::stem(word)).or_default().extend(others);
            }
        }
    }
    listed
});

/// Whether the word reverses its opposite when both are said: 取消订阅.
pub(crate) fn undoes(term: &Term) -> bool {
    ["解除", "取消", "停止", "暂停"].contains(&&*term.stem)
}

/// The words that would be this one's opposite. Not all of them exist.
pub(crate) fn opposites(term: &Term) -> Vec<Term> {
    let mut found = LISTED.get(&*term.stem).cloned().unwrap_or_default();
    if term.stem.is_ascii() && term.stem.len() >= SHORTEST_ROOT {
        for prefix in REVERSING {
            let root = term.stem.strip_prefix(prefix).filter(|root| root.len() >= SHORTEST_ROOT);
            let reversed = root.map_or_else(|| format!("{prefix}{}", term.stem), str::to_owned);
            found.push(Term::new(&reversed, Role::Content));
        }
    }
    found
}
