//! The usual semantic cache, for comparison: serve the nearest stored question above a fixed cosine.

use serde::Serialize;

use crate::{question::Question, score::Score};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FixedThreshold {
    pub cosine: f32,
    pub score: Score,
}

/// One cache for each threshold. They share their cosines, which are most of the work.
pub(crate) struct ThresholdCaches<'a> {
    results: Vec<FixedThreshold>,
    /// Each question, with whether each cache holds it.
    stored: Vec<(&'a Question, Vec<bool>)>,
}

impl<'a> ThresholdCaches<'a> {
    pub fn new(thresholds: &[f32], faqs: &'a [Question]) -> Self {
        let faqs = faqs.iter().filter(|faq| faq.label.is_some() && !thresholds.is_empty());
        Self {
            results: thresholds
                .iter()
                .map(|&cosine| FixedThreshold { cosine, score: Score::default() })
                .collect(),
            stored: faqs.map(|faq| (faq, vec![true; thresholds.len()])).collect(),
        }
    }

    pub fn ask(&mut self, question: &'a Question, has_origin: bool) {
        let mut nearest: Vec<(f32, Option<&Question>)> =
            self.results.iter().map(|it| (it.cosine, None)).collect();
        for (stored, held) in &self.stored {
            let cosine = question.vector.cosine(&stored.vector);
            for (best, _) in nearest.iter_mut().zip(held).filter(|(best, held)| **held && cosine >= best.0) {
                *best = (cosine, Some(stored));
            }
        }
        for (result, (_, hit)) in self.results.iter_mut().zip(&nearest) {
            result.score.count(hit.map(|stored| stored.label == question.label));
        }
        let missed: Vec<bool> = nearest.iter().map(|(_, hit)| hit.is_none()).collect();
        if has_origin && question.label.is_some() && missed.contains(&true) {
            self.stored.push((question, missed));
        }
    }

    pub fn results(self) -> Vec<FixedThreshold> {
        self.results
    }
}
