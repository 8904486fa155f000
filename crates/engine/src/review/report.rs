//! How a knowledge base's matching stands against the budget, and what shadow mode has seen.

use askonce_core::{
    access::Permission,
    matching::{AuditedRate, Budget, Calibration, Standing},
    money::{Amount, Money},
    names::KbName,
    scope::Scope,
};
use askonce_store::Counter;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Caller, Engine, Result, resident::ResidentKb};

const LISTED_SCOPES: usize = 100;

#[derive(Debug, Serialize, JsonSchema)]
pub struct MatchingReport {
    #[schemars(with = "f64")]
    pub budget: Budget,
    /// Over all scopes.
    pub audited: Checked,
    pub judge: Option<String>,
    pub learning_calls_this_hour: i64,
    /// Those fitted last come first.
    pub scopes: Vec<ScopeReport>,
    pub shadow: ShadowReport,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ScopeReport {
    /// Null for the fit on the FAQs alone, from which scopes start.
    pub scope: Option<Scope>,
    #[schemars(with = "String")]
    pub standing: Standing,
    pub cut_off: f32,
    pub audit_rate: f32,
    #[serde(flatten)]
    pub audited: Checked,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Checked {
    pub audits: u32,
    pub wrong: u32,
    pub wrong_share: Option<f32>,
    /// The 95% interval of `wrong_share`.
    pub interval: (f32, f32),
}

pub(crate) fn pooled(rates: impl Iterator<Item = AuditedRate>) -> AuditedRate {
    rates.fold(AuditedRate::default(), |sum, it| AuditedRate {
        audits: sum.audits + it.audits,
        wrong: sum.wrong + it.wrong,
    })
}

impl From<AuditedRate> for Checked {
    fn from(rate: AuditedRate) -> Self {
        Self { audits: rate.audits, wrong: rate.wrong, wrong_share: rate.share(), interval: rate.interval() }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ShadowReport {
    pub on: bool,
    pub requests: i64,
    pub would_hit: i64,
    /// What the origin was paid for those. Null for a key that sees no costs.
    #[schemars(required, extend("type" = ["string", "null"]))]
    pub would_save: Option<Amount>,
    /// Of the hits by meaning.
    #[serde(flatten)]
    pub audited: Checked,
}

impl Engine {
    pub async fn matching_report(&self, caller: &Caller, kb: &KbName) -> Result<MatchingReport> {
        let kb = self.fleet.kb(kb)?;
        let can_audit = self.can_audit(&kb).await?;
        let scope_report = |(scope, calibration): (Scope, Calibration)| ScopeReport {
            scope: (scope != Scope::CURATED).then_some(scope),
            standing: calibration.standing(can_audit),
            cut_off: calibration.cut_off(),
            audit_rate: if can_audit { calibration.audit_rate() } else { 0.0 },
            audited: calibration.audited().into(),
        };
        let calibrations = self.db.calibrations(kb.id, self.embeddings.id(), LISTED_SCOPES).await?;
        let counted = |counter| self.db.counted(kb.id, counter);
        let small = |count: i64| u32::try_from(count).unwrap_or(u32::MAX);
        let (audits, wrong) =
            (small(counted(Counter::ShadowJudged).await?), small(counted(Counter::ShadowWrong).await?));
        let saved = Amount(Money::from_nanos(counted(Counter::ShadowSaved).await?));
        Ok(MatchingReport {
            budget: self.matching.wrong_answer_budget,
            audited: pooled(calibrations.iter().map(|(_, it): &(_, Calibration)| it.audited())).into(),
            judge: self.learning.judge().map(str::to_owned),
            learning_calls_this_hour: counted(Counter::LearningCalls)
                .await?
                .min(self.matching.max_learning_calls_per_hour.into()),
            scopes: calibrations.into_iter().map(scope_report).collect(),
            shadow: ShadowReport {
                on: kb.settings.shadow,
                requests: counted(Counter::ShadowRequests).await?,
                would_hit: counted(Counter::ShadowHits).await?,
                would_save: caller.may(Permission::ReadReports).then_some(saved),
                audited: AuditedRate { audits, wrong }.into(),
            },
        })
    }

    pub(super) async fn can_audit(&self, kb: &ResidentKb) -> Result<bool> {
        Ok(self.matching.audits && self.has_origin(kb) && self.can_compare_answers(kb.id).await?)
    }
}
