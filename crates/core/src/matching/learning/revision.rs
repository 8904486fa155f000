//! What an edit of an FAQ does to the phrasings that it has learned.

use std::collections::HashSet;

use crate::{knowledge::Faq, question::Question, text::Wording};

/// A new policy can split an intent, so one whose answer changed owes this many audits.
pub const AUDITS_AFTER_CHANGE: i64 = 5;

/// Whether what was judged to be answered by `before` can be trusted to be answered by `after`: the answer
/// speaks of the same things, if with other figures, and no question has left without a rewording in its place.
pub fn keeps_its_lessons(before: &Faq, after: &Faq) -> bool {
    let matters = |text: &str| {
        let mut words = words(text);
        words.retain(|word| !word.starts_with(char::is_numeric));
        words
    };
    let kept: HashSet<_> = after.questions.iter().map(|question| question.key()).collect();
    let lost: Vec<_> = before.questions.iter().filter(|it| !kept.contains(&it.key())).collect();
    let are_reworded = || {
        let kept: Vec<_> = after.questions.iter().map(|question| words(question.text())).collect();
        lost.iter().all(|question| kept.contains(&words(question.text())))
    };
    (before.answer == after.answer || matters(&before.answer) == matters(&after.answer))
        && (lost.is_empty() || are_reworded())
}

/// Whether an FAQ that was made of a generated answer still asks what one of its `learned` phrasings did.
pub fn inherits_lessons(learned: &[Question], faq: &Faq) -> bool {
    let asked: Vec<_> = faq.questions.iter().map(|question| words(question.text())).collect();
    learned.iter().any(|phrasing| asked.contains(&words(phrasing.text())))
}

fn words(text: &str) -> HashSet<String> {
    Wording::of(text).content_words().map(String::from).collect()
}
