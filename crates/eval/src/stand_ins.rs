//! Labels standing in for the origin and the judge.

use std::{collections::HashMap, sync::Arc};

use askonce_core::{
    matching::learning::{JudgeCandidate, JudgePrompt, Opinion},
    question::{Question, QuestionKey},
};
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde::Serialize;

use crate::question::Label;

/// How often the judge errs. Each opinion errs independently, a second one too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct JudgeNoise {
    pub equal_called_different: f64,
    pub different_called_equal: f64,
}

impl JudgeNoise {
    pub const NONE: Self = Self { equal_called_different: 0.0, different_called_equal: 0.0 };
    pub const TYPICAL: Self = Self { equal_called_different: 0.05, different_called_equal: 0.01 };
}

/// Shared by the origin, the judge and whoever counts their calls.
pub(crate) type Labels = Arc<Mutex<Labeller>>;

pub(crate) struct Labeller {
    /// What the origin knows: the label that each question had when it was last asked.
    pub truth: HashMap<QuestionKey, Option<Label>>,
    pub origin_calls: usize,
    pub judge_calls: usize,
    /// By the number that is each answer's text.
    answers: Vec<Label>,
    noise: JudgeNoise,
    draws: Xoshiro256PlusPlus,
}

impl Labeller {
    pub fn new(noise: JudgeNoise, seed: u64) -> Self {
        let draws = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { truth: HashMap::new(), origin_calls: 0, judge_calls: 0, answers: vec![], noise, draws }
    }

    /// No two answers have the same words, as with a model: only the judge can tell that they agree.
    pub fn new_answer(&mut self, label: Label) -> String {
        self.answers.push(label);
        (self.answers.len() - 1).to_string()
    }

    pub fn label_of(&self, answer: &str) -> Option<&Label> {
        self.answers.get(answer.parse::<usize>().ok()?)
    }

    pub fn answer(&mut self, question: &Question) -> Option<String> {
        self.origin_calls += 1;
        let label = self.truth.get(&question.key())?.clone()?;
        Some(self.new_answer(label))
    }

    pub fn judge(&mut self, prompt: &JudgePrompt) -> Vec<Opinion> {
        self.judge_calls += 1;
        let opinion = |stored: &JudgeCandidate| {
            let draw: f64 = self.draws.random();
            let is_same = match stored.answer.and_then(|it| self.label_of(it)) == self.label_of(prompt.answer)
            {
                true => draw >= self.noise.equal_called_different,
                false => draw < self.noise.different_called_equal,
            };
            if is_same { Opinion::Same } else { Opinion::Different }
        };
        prompt.stored.iter().map(opinion).collect()
    }
}
