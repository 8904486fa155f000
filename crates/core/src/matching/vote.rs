//! Which intent the nearest phrasings point to: kernel ridge regression over them alone.
//!
//! Unlike counting neighbours, it gives many near-copies of a phrasing the weight of one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{PhrasingKind, cholesky};
use crate::{ids::IntentId, simd::vectorised, text::Wording, vector::Vector};

/// How many of the nearest phrasings vote.
pub const NEIGHBOURS: usize = 64;

const RIDGE: f64 = 0.1;

/// A stored phrasing near the question.
#[derive(Clone, Debug)]
pub struct Neighbour {
    pub intent: IntentId,
    pub kind: PhrasingKind,
    pub wording: Arc<Wording>,
    pub vector: Vector,
}

/// An intent's part of a vote: near 1 for a sure match, near or below 0 for none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub intent: IntentId,
    pub weight: f32,
}

/// One neighbour, as the question sees it.
#[derive(Clone, Debug)]
pub(super) struct Voter {
    pub intent: IntentId,
    pub kind: PhrasingKind,
    pub wording: Arc<Wording>,
    pub cosine: f32,
    /// Its part of the vote.
    pub weight: f32,
}

#[derive(Clone, Debug)]
pub struct Vote {
    shares: Vec<Share>,
    familiarity: f32,
    voters: Vec<Voter>,
}

impl Vote {
    /// `neighbours` may come in any order. Only the [`NEIGHBOURS`] nearest count.
    pub fn take(question: &Wording, vector: &Vector, neighbours: &[Neighbour]) -> Self {
        let mut nearest: Vec<(f32, &Neighbour)> =
            neighbours.iter().map(|neighbour| (vector.cosine(&neighbour.vector), neighbour)).collect();
        // An embedder puts a question next to its translation, whose answer is of no use to this customer.
        let is_native = |(_, near): &(f32, &Neighbour)| !question.form().is_foreign_to(near.wording.form());
        if nearest.iter().any(is_native) {
            nearest.retain(is_native);
        }
        nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
        nearest.truncate(NEIGHBOURS);

        let size = nearest.len();
        let mut matrix = vec![0.0; size * size];
        vectorised(
            #[inline(always)]
            || {
                for (row, (_, one)) in nearest.iter().enumerate() {
                    for (column, (_, other)) in nearest[..row].iter().enumerate() {
                        matrix[row * size + column] =
                            kernel(one.vector.cosine(&other.vector), &one.wording, &other.wording);
                    }
                    matrix[row * size + row] = 1.0 + RIDGE;
                }
            },
        );
        let likeness: Vec<f64> =
            nearest.iter().map(|(cosine, neighbour)| kernel(*cosine, question, &neighbour.wording)).collect();
        let weights = cholesky::solve(matrix, &likeness).unwrap_or_default();
        let familiarity =
            weights.iter().zip(&likeness).map(|(weight, like)| weight * like).sum::<f64>() as f32;

        let voter = |((cosine, near), &weight): ((f32, &Neighbour), &f64)| Voter {
            intent: near.intent,
            kind: near.kind,
            wording: Arc::clone(&near.wording),
            cosine,
            weight: weight as f32,
        };
        let voters: Vec<Voter> = nearest.into_iter().zip(&weights).map(voter).collect();
        let mut shares: Vec<Share> = Vec::new();
        for &Voter { intent, weight, .. } in
            voters.iter().filter(|voter| voter.kind != PhrasingKind::NearMiss)
        {
            match shares.iter_mut().find(|share| share.intent == intent) {
                Some(share) => share.weight += weight,
                None => shares.push(Share { intent, weight }),
            }
        }
        shares.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Self { shares, familiarity, voters }
    }

    /// Every intent among the neighbours, best first.
    pub fn leaders(&self) -> &[Share] {
        &self.shares
    }

    /// How much of the question the neighbours of all intents account for together, from 0 to 1.
    pub(super) fn familiarity(&self) -> f32 {
        self.familiarity
    }

    /// The neighbours of the first leader.
    pub(super) fn supporters(&self) -> impl Iterator<Item = &Voter> {
        self.voters.iter().filter(|voter| self.supports(voter))
    }

    /// The neighbours of every other intent, and all near misses.
    pub(super) fn rivals(&self) -> impl Iterator<Item = &Voter> {
        self.voters.iter().filter(|voter| !self.supports(voter))
    }

    fn supports(&self, voter: &Voter) -> bool {
        voter.kind != PhrasingKind::NearMiss
            && self.shares.first().is_some_and(|share| share.intent == voter.intent)
    }
}

/// 1 for equal texts and near 0 for unrelated ones, so that even a scope's only intent has to earn its vote.
#[inline(always)]
fn kernel(cosine: f32, one: &Wording, other: &Wording) -> f64 {
    let curve = |similarity: f32, bend: f32| ((bend * similarity).exp() - 1.0) / (bend.exp() - 1.0);
    let meaning = curve(cosine, 2.5);
    let spelling = curve(one.spelling_similarity(other), 1.0);
    let content = curve(one.content_similarity(other), 1.0);
    f64::from(0.6 * meaning + 0.22 * spelling + 0.18 * content)
}
