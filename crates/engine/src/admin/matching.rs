//! How a knowledge base's matching stands against the budget, and what shadow mode has seen.

use askonce_core::{
    access::Permission,
    matching::{AuditedRate, Budget, Calibration, Standing},
    money::{Amount, Money},
    scope::Scope,
};
use askonce_store::Counter;
use schemars::JsonSchema;
use serde::Serialize;

use super::handle::{KbHandle, ReadsContent};
use crate::{error::Result, learner::findings::Finding};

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

pub(super) fn pooled(rates: impl Iterator<Item = AuditedRate>) -> AuditedRate {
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

impl<P: ReadsContent> KbHandle<P> {
    /// Failed audits and feedback, the latest first.
    pub async fn findings(&self) -> Result<Vec<Finding>> {
        self.admin.learner.findings(self.kb()?.id).await
    }

    pub async fn matching_report(&self) -> Result<MatchingReport> {
        let kb = self.kb()?;
        let can_audit = self.admin.learner.can_audit(&kb).await?;
        let scope_report = |(scope, calibration): (Option<Scope>, Calibration)| ScopeReport {
            scope,
            standing: calibration.standing(can_audit),
            cut_off: calibration.cut_off(),
            audit_rate: if can_audit { calibration.audit_rate() } else { 0.0 },
            audited: calibration.audited().into(),
        };
        let calibrations = self.admin.matcher.calibrations.latest(kb.id).await?;
        let counted = |counter| self.admin.storage.db.counted(kb.id, counter);
        let small = |count: i64| u32::try_from(count).unwrap_or(u32::MAX);
        let (audits, wrong) =
            (small(counted(Counter::ShadowJudged).await?), small(counted(Counter::ShadowWrong).await?));
        let saved = Amount(Money::from_nanos(counted(Counter::ShadowSaved).await?));
        Ok(MatchingReport {
            budget: self.admin.learner.config.wrong_answer_budget,
            audited: pooled(calibrations.iter().map(|(_, it)| it.audited())).into(),
            judge: self.admin.learner.judge.as_ref().map(|judge| judge.name().to_owned()),
            learning_calls_this_hour: counted(Counter::LearningCalls)
                .await?
                .min(self.admin.learner.config.max_learning_calls_per_hour.into()),
            scopes: calibrations.into_iter().map(scope_report).collect(),
            shadow: ShadowReport {
                on: kb.settings.shadow,
                requests: counted(Counter::ShadowRequests).await?,
                would_hit: counted(Counter::ShadowHits).await?,
                would_save: self.caller.may(Permission::ReadReports).then_some(saved),
                audited: AuditedRate { audits, wrong }.into(),
            },
        })
    }
}
