//! What a replay found.

use std::{cmp::Reverse, collections::BTreeMap};

use askonce_core::matching::{Assessment, Calibration, Refusal, Standing, Verdict};
use serde::Serialize;

use crate::{FixedThreshold, Label, Question};

const CURVE_POINTS: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Score {
    pub questions: usize,
    pub hits: usize,
    pub wrong: usize,
}

impl Score {
    pub fn hit_share(self) -> f64 {
        self.hits as f64 / self.questions.max(1) as f64
    }

    /// Of the hits.
    pub fn wrong_share(self) -> f64 {
        self.wrong as f64 / self.hits.max(1) as f64
    }

    /// `hit` is whether the served answer was right, or `None` for a miss.
    pub(crate) fn count(&mut self, hit: Option<bool>) {
        self.questions += 1;
        self.hits += usize::from(hit.is_some());
        self.wrong += usize::from(hit == Some(false));
    }
}

/// What became of one question.
#[derive(Clone, Debug)]
pub struct Decision<'a> {
    pub question: &'a Question,
    /// `None` if nothing was stored yet.
    pub best: Option<Match<'a>>,
}

/// The intent that the vote or the exact tier chose.
#[derive(Clone, Debug)]
pub struct Match<'a> {
    pub label: Label,
    /// Its phrasing nearest to the question.
    pub phrasing: &'a str,
    pub verdict: Verdict,
    pub chance_wrong: f32,
    /// `None` if the question is a stored phrasing, which the exact tier answers.
    pub assessment: Option<Assessment>,
}

impl Decision<'_> {
    pub fn served(&self) -> Option<&Match<'_>> {
        self.best.as_ref().filter(|best| matches!(best.verdict, Verdict::Serve { .. }))
    }

    fn is_right(&self, answer: &Match) -> bool {
        self.question.label.as_ref() == Some(&answer.label)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CurvePoint {
    /// The highest chance of being wrong that is served.
    pub cut_off: f32,
    pub score: Score,
}

/// Questions of one label that were served the answer of another.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Confusion<'a> {
    /// `None` is out of scope.
    pub asked: Option<Label>,
    pub served: Label,
    /// Each question, with the stored phrasing nearest to it.
    pub examples: Vec<(&'a str, &'a str)>,
}

#[derive(Clone, Debug)]
pub struct Report<'a> {
    /// One for each question, in order.
    pub decisions: Vec<Decision<'a>>,
    pub fixed_thresholds: Vec<FixedThreshold>,
    /// Second opinions included.
    pub judge_calls: usize,
    /// Each is one more call to the origin.
    pub audits: usize,
    pub intents: usize,
    pub calibration: Calibration,
    pub standing: Standing,
}

impl Report<'_> {
    /// Exact and semantic hits together.
    pub fn score(&self) -> Score {
        let mut score = Score::default();
        for decision in &self.decisions {
            score.count(decision.served().map(|answer| decision.is_right(answer)));
        }
        score
    }

    /// Hits that needed no matching, because the question repeats a stored phrasing.
    pub fn exact_hits(&self) -> usize {
        self.decisions
            .iter()
            .filter_map(Decision::served)
            .filter(|answer| answer.assessment.is_none())
            .count()
    }

    /// How often each reason refused, commonest first.
    pub fn refusals(&self) -> Vec<(Refusal, usize)> {
        let mut counts: Vec<(Refusal, usize)> = Vec::new();
        for best in self.decisions.iter().filter_map(|decision| decision.best.as_ref()) {
            let Verdict::Refuse(refusal) = best.verdict else { continue };
            match counts.iter_mut().find(|(counted, _)| *counted == refusal) {
                Some((_, count)) => *count += 1,
                None => counts.push((refusal, 1)),
            }
        }
        counts.sort_by_key(|&(_, count)| Reverse(count));
        counts
    }

    /// What each fixed cut-off would have served of the matches that passed the guards, by rising hits.
    ///
    /// It holds this run's learning fixed. A run at another cut-off would have learned from other misses.
    pub fn curve(&self) -> Vec<CurvePoint> {
        let mut passed: Vec<(f32, bool)> = self
            .decisions
            .iter()
            .filter_map(|decision| Some((decision, decision.best.as_ref()?)))
            .filter(|(_, best)| !matches!(best.verdict, Verdict::Refuse(Refusal::Guard(_))))
            .map(|(decision, best)| (best.chance_wrong, decision.is_right(best)))
            .collect();
        passed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut score = Score { questions: self.decisions.len(), ..Score::default() };
        let point = |step: &[(f32, bool)]| {
            score.hits += step.len();
            score.wrong += step.iter().filter(|(_, right)| !right).count();
            CurvePoint { cut_off: step[step.len() - 1].0, score }
        };
        passed.chunks(passed.len().div_ceil(CURVE_POINTS).max(1)).map(point).collect()
    }

    /// The wrong answers by pair of labels, commonest first.
    pub fn confusions(&self) -> Vec<Confusion<'_>> {
        let mut pairs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for decision in &self.decisions {
            if let Some(answer) = decision.served().filter(|answer| !decision.is_right(answer)) {
                let pair = (decision.question.label.clone(), answer.label.clone());
                pairs.entry(pair).or_default().push((decision.question.text.as_str(), answer.phrasing));
            }
        }
        let mut confusions: Vec<_> = pairs
            .into_iter()
            .map(|((asked, served), examples)| Confusion { asked, served, examples })
            .collect();
        confusions.sort_by_key(|confusion| Reverse(confusion.examples.len()));
        confusions
    }
}
