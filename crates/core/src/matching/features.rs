//! The numbers that a chance of being wrong is estimated from, and the weight that each starts with.

use serde::{Deserialize, Serialize};

use super::{IntentProfile, Vote, comparison::Comparison, vote::Voter};
use crate::text::{Term, Wording};

pub(super) const FEATURES: usize = 14;

/// Weights in the log odds of being right, in the order of [`Features::of`]: a rounded fit to English and
/// Chinese traffic pooled. They decide only until a scope has evidence of its own.
pub(super) const PRIOR: [f32; FEATURES] =
    [4.6, 8.0, -1.5, -3.0, 1.5, -2.0, -2.3, -0.2, 0.5, -1.3, -0.4, -0.2, 0.7, -0.4];

/// Each is centred on a usual value, so that learning one weight leaves the others valid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Features(pub [f32; FEATURES]);

impl Features {
    pub fn of(
        question: &Wording,
        vote: &Vote,
        profile: &IntentProfile,
        words: &Comparison,
        is_rewording: bool,
    ) -> Self {
        let share = |rank: usize| vote.leaders().get(rank).map_or(0.0, |share| share.weight);
        let content = |voter: &Voter| question.content_similarity(&voter.wording);
        let spelling = |voter: &Voter| question.spelling_similarity(&voter.wording);
        Self([
            1.0,
            share(0) - 0.7,
            // Certainty levels off: the surest matches still meet the judge's and the origin's mistakes.
            (share(0) - 0.7).max(0.0),
            share(1) - 0.15,
            vote.supporters().map(|voter| voter.cosine).fold(0.0, f32::max) - 0.8,
            // Rivals have a floor, because a scope that holds none yet is no safer for it.
            vote.rivals().map(|voter| voter.cosine).fold(0.5, f32::max) - 0.7,
            vote.supporters().map(content).fold(0.0, f32::max) - 0.7,
            vote.rivals().map(content).fold(0.25, f32::max) - 0.5,
            vote.supporters().map(spelling).fold(0.0, f32::max) - 0.6,
            words.new_words as f32 / question.content().count().max(1) as f32,
            (words.new_light_words as f32).ln_1p(),
            words.missing_core,
            question.content().map(|term| telling(term, vote, profile)).fold(0.0, f32::max) - 0.5,
            f32::from(is_rewording),
        ])
    }
}

/// How much commoner a word is in the winner's phrasings than in those of the two runners-up.
fn telling(term: &Term, vote: &Vote, profile: &IntentProfile) -> f32 {
    let in_rivals = vote.leaders().iter().skip(1).take(2).map(|rival| {
        let phrasings = || vote.rivals().filter(|voter| voter.intent == rival.intent);
        phrasings().filter(|voter| voter.wording.says(term)).count() as f32 / (phrasings().count() + 1) as f32
    });
    profile.share(term) - in_rivals.fold(0.0, f32::max)
}
