//! From an assessment to a chance of being wrong, and the cut-off that holds those chances to the budget.

use serde::{Deserialize, Serialize};

use super::{
    Assessment, AuditedRate, Guard, Observation, Source, Standing,
    assessment::FEATURES,
    logistic::{Example, Weights},
};

const PRIOR: Weights = Weights([-2.0, 8.0, -6.0, 0.0, 0.0, 0.0, -0.5, 0.0]);
const SPREAD: [f32; FEATURES] = [2.0; FEATURES];
const AIM: f32 = 0.6;
const HIGHEST_CUT_OFF: f32 = 0.15;
const AUDITS_TO_CONFIRM: u32 = 100;
const PROBATION_AUDIT_RATE: f32 = 0.3;
const USUAL_AUDIT_RATE: f32 = 0.03;

/// The share of semantic hits that may be wrong.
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// `confidence` is the estimated chance that the answer is right.
    Serve {
        confidence: f32,
    },
    Refuse(Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Refusal {
    Guard(Guard),
    /// The chance of being wrong is above the cut-off.
    LowConfidence,
}

impl Refusal {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Guard(guard) => guard.as_str(),
            Self::LowConfidence => "low_confidence",
        }
    }
}

/// What one scope has learned. One that cannot be decoded was written by another version: start cold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    budget: Budget,
    prior: Weights,
    weights: Weights,
    cut_off: f32,
    audited: AuditedRate,
}

impl Calibration {
    pub fn cold(budget: Budget) -> Self {
        Self {
            budget,
            prior: PRIOR,
            weights: PRIOR,
            cut_off: budget.0 as f32,
            audited: AuditedRate::default(),
        }
    }

    /// The start for a new scope of the knowledge base that `self` belongs to. It begins on probation.
    pub fn inherit(&self) -> Self {
        Self { prior: self.weights, audited: AuditedRate::default(), ..self.clone() }
    }

    /// Fits afresh to all of a scope's observations, in any order. Of `self`, only its start matters.
    pub fn fit(&self, observations: &[Observation], budget: Budget) -> Self {
        let examples: Vec<Example> = observations
            .iter()
            .map(|seen| Example {
                features: &seen.assessment.features,
                right: seen.right,
                weight: if seen.source == Source::IntentLeftOut { 0.1 } else { 1.0 },
            })
            .collect();
        let weights = self.prior.fit(&SPREAD, &examples);
        let mut audited = AuditedRate::default();
        for seen in observations.iter().filter(|seen| matches!(seen.source, Source::Audit { .. })) {
            audited.audits += 1;
            audited.wrong += u32::from(!seen.right);
        }
        let mut chances: Vec<(f32, f32)> = observations
            .iter()
            .filter(|seen| seen.assessment.guard.is_none())
            .map(|seen| {
                let weight = match seen.source {
                    Source::Audit { rate } => 1.0 / rate.max(0.001),
                    Source::IntentLeftOut => 0.1,
                    Source::Miss | Source::PhrasingLeftOut => 1.0,
                };
                (weights.chance_wrong(&seen.assessment.features), weight)
            })
            .collect();
        chances.sort_by(|a, b| a.0.total_cmp(&b.0));
        let allowed = budget.0 as f32;
        let aim = AIM * allowed * (allowed / audited.lower_bound()).min(1.0);
        let (mut cut_off, mut excess) = (aim, 0.0);
        for (chance, weight) in chances {
            excess += weight * (chance - aim);
            if excess > 0.0 || chance > HIGHEST_CUT_OFF {
                break;
            }
            cut_off = cut_off.max(chance);
        }
        Self { budget, prior: self.prior, weights, cut_off, audited }
    }

    pub fn decide(&self, assessment: &Assessment) -> Verdict {
        let chance = self.chance_wrong(assessment);
        match assessment.guard {
            Some(guard) => Verdict::Refuse(Refusal::Guard(guard)),
            None if chance <= self.cut_off || assessment.is_rewording => {
                Verdict::Serve { confidence: 1.0 - chance }
            }
            None => Verdict::Refuse(Refusal::LowConfidence),
        }
    }

    /// The estimated chance that the vote's winner is the wrong answer, guards aside.
    pub fn chance_wrong(&self, assessment: &Assessment) -> f32 {
        self.weights.chance_wrong(&assessment.features)
    }

    /// The highest chance of being wrong that is still served.
    pub fn cut_off(&self) -> f32 {
        self.cut_off
    }

    /// The budget that this was fitted for. Fit again when the setting differs.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// The probability with which to audit a served hit.
    pub fn audit_rate(&self) -> f32 {
        if self.standing(true) == Standing::Confirmed { USUAL_AUDIT_RATE } else { PROBATION_AUDIT_RATE }
    }

    pub fn audited(&self) -> AuditedRate {
        self.audited
    }

    /// `can_audit`: the scope has an origin and a judge.
    pub fn standing(&self, can_audit: bool) -> Standing {
        if !can_audit {
            Standing::Unverified
        } else if f64::from(self.audited.lower_bound()) > self.budget.0 {
            Standing::Tightened
        } else if self.audited.audits < AUDITS_TO_CONFIRM {
            Standing::Probation
        } else {
            Standing::Confirmed
        }
    }
}
