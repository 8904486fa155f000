//! Whether a question asks what one must do, or what one may.
//!
//! "I need to book" and "how can I book" only ask how, so just a question about the duty or the leave counts.

use std::sync::LazyLock;

use regex::Regex;

use super::token::Reading;
use crate::text::{clause::clauses, pattern::pattern};

/// From this likeness on, two texts ask about the same deed.
const SAME_DEED: f32 = 0.6;
/// From this likeness on, "do I have to" stands in a known sentence in place of "how do I".
const SAME_SENTENCE: f32 = 0.8;

static MUST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:do|does|will|would|if|whether) (?:\w+ ){1,3}(?:(?:have|has|needs?) to|need an?)|must|should (?:i|we)
        |(?:is|are|am) (?:\w+ ){1,4}(?:required|mandatory|compulsory|obligatory|necessary|obliged|needed))\b
        |必须|一定要|非[得要]|务必|需不需要|要不要|用不用|是否需|(?:^|[^我想主重只不])(?:需要?|要)[^是].*[吗么嘛]",
    )
});

static MAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:can|could|may) (?:i|we)|(?:if|whether) (?:i|we) (?:can|could|may)
        |(?:is|are|am) (?:\w+ ){1,4}(?:possible|allowed|permitted|optional|able|ok|okay))\b
        |^(?:can|could|may) (?:[^y]|y[^o]|you[rn])
        |可不可以|能不能|[可能]否|是否(?:可以|能|允许)|(?:^|[^功性智可技])(?:可以|能|允许)(?:[^帮].*)?[吗么嘛不]",
    )
});

/// Asks for a way, a reason or a wait, whichever verb it uses.
static OPEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:how (?:do|does|can|could|may|should|would|will|to)|where|why|what (?:\w+ ){1,4}do)\b|怎|如何|咋|哪|什么|多久|几天",
    )
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Modality {
    must: bool,
    may: bool,
    /// It asks how, where or why, and so takes the deed for granted.
    is_open: bool,
}

impl Modality {
    pub fn of(folded: &str) -> Self {
        let closed = || clauses(folded, &[]).map(|(clause, _)| clause.trim()).filter(|it| !OPEN.is_match(it));
        Self {
            must: closed().any(|it| MUST.is_match(it)),
            may: closed().any(|it| MAY.is_match(it)),
            is_open: OPEN.is_match(folded),
        }
    }
}

type Form<'a> = Reading<'a, Modality>;

pub(super) fn conflicts(question: &Form, phrasings: &[Form]) -> bool {
    let asked = *question.feature;
    let is_shown = |form: &Form| form.feature.must && asked.must || form.feature.may && asked.may;
    if asked.must == asked.may || phrasings.iter().any(is_shown) {
        return false;
    }
    let is_opposed = |form: &Form| form.feature.must || form.feature.may;
    let is_same_deed = |form: &Form| {
        let likeness = form.terms.likeness(question.terms);
        is_opposed(form) && likeness >= SAME_DEED
            || asked.must && !asked.is_open && form.feature.is_open && likeness >= SAME_SENTENCE
    };
    let opposed = phrasings.iter().filter(|form| is_opposed(form)).count();
    phrasings.iter().any(is_same_deed) || 2 * opposed > phrasings.len()
}
