//! Hits and wrong answers, counted.

use serde::Serialize;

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
