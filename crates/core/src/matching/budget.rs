//! The operator's limit on wrong answers.

use serde::{Deserialize, Serialize};

/// The share of semantic hits that may be wrong. At 0 nothing is matched by meaning.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Budget(f64);

#[derive(Debug, thiserror::Error)]
#[error("a wrong-answer budget is a share between 0 and 1, such as 0.02, not {0}")]
pub struct BadBudget(f64);

impl Budget {
    pub fn share(self) -> f64 {
        self.0
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self(0.02)
    }
}

impl TryFrom<f64> for Budget {
    type Error = BadBudget;

    fn try_from(share: f64) -> Result<Self, BadBudget> {
        if (0.0..1.0).contains(&share) { Ok(Self(share)) } else { Err(BadBudget(share)) }
    }
}
