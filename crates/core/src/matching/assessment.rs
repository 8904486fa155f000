//! The evidence for and against serving the vote's winner.

use serde::{Deserialize, Serialize};

use super::{Guard, IntentProfile, Vote, comparison::Comparison};
use crate::{form, text::Wording};

pub(super) const FEATURES: usize = 8;

/// Holds numbers only, and none of the question's text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    pub(super) features: [f32; FEATURES],
    pub(super) guard: Option<Guard>,
    pub(super) is_rewording: bool,
}

impl Assessment {
    /// `profile` is that of the vote's first leader.
    pub fn of(question: &Wording, vote: &Vote, profile: &IntentProfile) -> Self {
        let words = Comparison::of(question, profile);
        let weight = |rank: usize| vote.leaders().get(rank).map_or(0.0, |share| share.weight);
        let top = vote.leaders().first().map(|share| share.intent);
        let nearest = vote.voters().iter().find(|voter| Some(voter.intent) == top);
        let features = [
            1.0,
            weight(0),
            weight(1),
            vote.unexplained(),
            nearest.map_or(0.0, |voter| voter.cosine),
            nearest.map_or(0.0, |voter| question.content_similarity(&voter.wording)),
            (words.new_words.len() as f32).ln_1p(),
            (words.new_light_words as f32).ln_1p(),
        ];
        let is_rewording = words.is_rewording && weight(0) > 2.0 * weight(1);
        let voters =
            vote.voters().iter().filter(|voter| Some(voter.intent) == top).map(|voter| &voter.wording);
        let conflict =
            form::conflict(question.form(), voters.chain(profile.phrasings()).map(|known| known.form()));
        Self { features, guard: conflict.map(Guard::from).or_else(|| Guard::refusing(&words)), is_rewording }
    }

    /// The guard that refuses, whatever the calibration.
    pub fn guard(&self) -> Option<Guard> {
        self.guard
    }
}
