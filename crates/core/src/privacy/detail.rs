//! One personal detail and its place in a text.

use std::ops::Range;

/// Where two rules find the same stretch of text, the kind listed first names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DetailKind {
    /// Found by a knowledge base's own pattern.
    Custom,
    Email,
    /// An identity card, passport, licence, number plate or date of birth.
    Identity,
    /// A bank or customer account, or a user name.
    Account,
    /// An order, tracking, ticket or similar number.
    Reference,
    Card,
    Messenger,
    Phone,
    /// A password or a one-time code.
    Secret,
    Address,
    Name,
    /// A long number or code with nothing to say what it is.
    Number,
}

impl DetailKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Custom => "private",
            Self::Email => "email",
            Self::Identity => "identity",
            Self::Account => "account",
            Self::Reference => "reference",
            Self::Card => "card",
            Self::Messenger => "messenger",
            Self::Phone => "phone",
            Self::Secret => "secret",
            Self::Address => "address",
            Self::Name => "name",
            Self::Number => "number",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Detail {
    pub kind: DetailKind,
    /// In bytes of the text as it was given.
    pub range: Range<usize>,
}

pub(super) fn join_overlapping(mut details: Vec<Detail>) -> Vec<Detail> {
    details.sort_by_key(|detail| (detail.range.start, std::cmp::Reverse(detail.range.end), detail.kind));
    details.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    details
}
