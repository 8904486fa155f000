//! One piece of evidence: how a match looked, and whether it was right.

use serde::{Deserialize, Serialize};

use super::Assessment;

/// How many of a scope's latest observations are kept. Traffic pushes an import's out in time.
pub const WINDOW: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A question that was refused, sent to the origin and judged.
    Miss,
    /// A served hit that was drawn for an audit with this probability.
    Audit { rate: f32 },
    /// An imported phrasing, asked of all the others.
    PhrasingLeftOut,
    /// An imported phrasing, asked of the other intents: it stands for a question that has no answer.
    IntentLeftOut,
}

impl Source {
    /// An audit also stands for the hits that were not drawn.
    pub(super) fn questions_represented(self) -> f32 {
        match self {
            Self::Audit { rate } if rate > 0.0 => rate.recip(),
            _ => 1.0,
        }
    }
}

/// One that cannot be decoded was written by another version, and is to be skipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub(super) assessment: Assessment,
    pub(super) right: bool,
    pub(super) source: Source,
}

impl Observation {
    /// `right`: the vote's winner has the answer that the origin gave.
    pub fn of_miss(assessment: Assessment, right: bool) -> Self {
        Self { assessment, right, source: Source::Miss }
    }

    /// `rate` is the probability with which this hit was drawn.
    pub fn of_audit(assessment: Assessment, right: bool, rate: f32) -> Self {
        Self { assessment, right, source: Source::Audit { rate } }
    }

    pub fn source(&self) -> Source {
        self.source
    }

    pub fn was_right(&self) -> bool {
        self.right
    }

    /// Whether it comes from traffic rather than from an import.
    pub fn is_live(&self) -> bool {
        matches!(self.source, Source::Miss | Source::Audit { .. })
    }
}

/// Whether to fit again, given the live observations that the scope holds and how many came since the last fit.
/// A young scope learns from every few; a full one from every fifty.
pub fn refit_is_due(held: usize, since_fit: usize) -> bool {
    since_fit >= (held / 20).clamp(5, 50)
}
