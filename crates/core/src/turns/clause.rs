//! Cutting a message into clauses, and telling those that ask from those that state.

use std::sync::LazyLock;

use regex::Regex;

pub(super) use crate::text::pattern;
use crate::{
    small_talk::is_small_talk,
    text::{clauses, fold_script},
};

pub(super) fn lower(text: &str) -> String {
    fold_script(text).to_lowercase().replace(['’', '‘'], "'")
}

/// The clauses of lower-case text that are more than small talk, without their punctuation.
pub(super) fn said(lower: &str) -> impl Iterator<Item = &str> {
    let parts = clauses(lower, &['~']).flat_map(|(clause, _)| clause.split(" - "));
    parts.map(str::trim).filter(|clause| !is_small_talk(clause))
}

/// Whether a clause is a question, or a request that amounts to one.
pub(super) fn asks(clause: &str) -> bool {
    static ASKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:(?:hi|hello|hey|please|also|and|but|so|ok|okay|in|at|to|for|by|from) )*
            (?:(?:what|how|where|when|why|who)s?|which|can|could|do|does|did|is|are|was|were|will|would|should|may|must|has|have|am|any
            |tell me|explain|show me|help me|(?:i|we)(?: want| need| would like|'d like) to|i wonder|i was wondering)\b
            |怎|如何|咋|什么|啥|哪|多[少久长大远重]|几|为何|何时|谁|吗|[么嘛没不]$|是否|能否|可否|有无
            |是不是|能不能|可不可以|有没有|会不会|要不要|支不支持|^(?:请问|我[想要]|想|帮我|介绍)",
        )
    });
    ASKS.is_match(clause)
}
