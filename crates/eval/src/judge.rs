//! Labels standing in for the judge.

use askonce_core::matching::learning::Opinion;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde::Serialize;

use crate::Label;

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

pub(crate) struct Judge {
    noise: JudgeNoise,
    draws: Xoshiro256PlusPlus,
}

impl Judge {
    pub fn new(noise: JudgeNoise, seed: u64) -> Self {
        Self { noise, draws: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    pub fn compare(&mut self, one: &Label, other: &Label) -> Opinion {
        let draw: f64 = self.draws.random();
        let same = if one == other {
            draw >= self.noise.equal_called_different
        } else {
            draw < self.noise.different_called_equal
        };
        if same { Opinion::Same } else { Opinion::Different }
    }
}
