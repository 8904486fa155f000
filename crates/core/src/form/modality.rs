//! Whether a question asks what one must do, or what one may.
//!
//! "I need to book" and "how can I book" only ask how, so just a question about the duty or the leave counts.

use std::sync::LazyLock;

use regex::Regex;

use super::{Finding, Form};
use crate::text::pattern;

/// From this likeness on, two texts ask about the same deed.
const SAME_DEED: f32 = 0.6;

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
}

impl Modality {
    pub fn of(folded: &str) -> Self {
        let closed =
            || folded.split([',', '.', ';', '?', '!', '。']).map(str::trim).filter(|it| !OPEN.is_match(it));
        Self { must: closed().any(|it| MUST.is_match(it)), may: closed().any(|it| MAY.is_match(it)) }
    }
}

pub(super) fn compare(question: &Form, phrasings: &[&Form]) -> Finding {
    let asked = question.modality;
    let opposite = Modality { must: asked.may, may: asked.must };
    let is_shown = |form: &&Form| form.modality.must && asked.must || form.modality.may && asked.may;
    if asked == opposite || phrasings.iter().any(is_shown) {
        return Finding::Agrees;
    }
    let opposed = || phrasings.iter().filter(|form| form.modality == opposite);
    let is_same_deed = opposed().any(|form| form.terms.likeness(&question.terms) >= SAME_DEED);
    if is_same_deed || 2 * opposed().count() > phrasings.len() { Finding::Conflicts } else { Finding::Agrees }
}
