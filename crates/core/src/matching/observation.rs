//! One piece of evidence: how a match looked, and whether it was right.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Assessment, IntentProfile, Neighbour, Vote};
use crate::ids::IntentId;

/// How many of a scope's latest observations are kept. Traffic pushes an import's out in time.
pub const WINDOW: usize = 3000;
/// How many imported phrasings are rehearsed at most.
pub const REHEARSED_PHRASINGS: usize = 1500;
/// How many neighbours a rehearsal wants, so that a vote is left after taking out a whole intent.
pub const REHEARSAL_NEIGHBOURS: usize = 192;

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

    /// Rehearses an imported phrasing as if it were a new question, and as if its intent were not stored.
    ///
    /// `nearest` are its [`REHEARSAL_NEIGHBOURS`] nearest phrasings, with or without itself.
    pub fn of_import(
        phrasing: &Neighbour,
        nearest: &[Neighbour],
        mut profile_of: impl FnMut(IntentId) -> Option<Arc<IntentProfile>>,
    ) -> Vec<Self> {
        let mut rehearse = |source, stays: &dyn Fn(&Neighbour) -> bool| {
            let others: Vec<Neighbour> = nearest.iter().filter(|near| stays(near)).cloned().collect();
            let vote = Vote::take(&phrasing.wording, &phrasing.vector, &others);
            let winner = vote.leaders().first()?.intent;
            let profile = profile_of(winner)?.without(&phrasing.wording);
            let assessment = Assessment::of(&phrasing.wording, &vote, &profile);
            Some(Self { assessment, right: winner == phrasing.intent, source })
        };
        let is_other_text = |near: &Neighbour| !near.wording.is_same_text(&phrasing.wording);
        let has_sibling = nearest.iter().any(|near| near.intent == phrasing.intent && is_other_text(near));
        let as_new = has_sibling.then(|| rehearse(Source::PhrasingLeftOut, &is_other_text)).flatten();
        let as_unknown =
            rehearse(Source::IntentLeftOut, &|near| near.intent != phrasing.intent && is_other_text(near));
        as_new.into_iter().chain(as_unknown).collect()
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
