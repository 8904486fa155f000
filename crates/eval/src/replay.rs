//! Asks a gateway questions in order, beside the caches that it is compared with.

use anyhow::Result;

use crate::{
    gateway::{Gateway, Options, Totals},
    question::Question,
    report::{Decision, Report},
    thresholds::ThresholdCaches,
};

/// Imports `faqs`, then asks `questions` in order, telling `progress` how many are done.
pub async fn replay<'a>(
    faqs: &'a [Question],
    questions: &'a [Question],
    options: &Options,
    mut progress: impl FnMut(usize),
) -> Result<Report<'a>> {
    let mut gateway = Gateway::start(faqs, questions, options).await?;
    let mut thresholds = ThresholdCaches::new(&options.fixed_thresholds, faqs);
    let mut decisions = Vec::with_capacity(questions.len());
    for question in questions {
        decisions.push(Decision { question, best: gateway.ask(question).await? });
        thresholds.ask(question, options.has_origin);
        if decisions.len() % options.background_every == 0 || decisions.len() == questions.len() {
            gateway.learn().await?;
        }
        progress(decisions.len());
    }
    let Totals { judge_calls, audits, intents, calibration } = gateway.finish().await?;
    let (fixed_thresholds, standing) = (thresholds.results(), calibration.standing(options.has_origin));
    Ok(Report { decisions, fixed_thresholds, judge_calls, audits, intents, standing, calibration })
}
