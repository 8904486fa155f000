//! A replay's figures, as JSON and as text.

use std::fmt;

use askonce_core::matching::Standing;
use askonce_eval::{Options, Report, Score};
use serde::Serialize;

use super::judge::Labelling;

#[derive(Serialize)]
pub struct Summary {
    pub questions: usize,
    pub budget: f64,
    #[serde(flatten)]
    pub figures: Figures,
    /// Of the hits, those that repeat a stored phrasing.
    exact_hits: usize,
    pub fixed_thresholds: Vec<Threshold>,
    pub refusals: Vec<Refused>,
    intents: usize,
    /// What the gateway would have spent on learning. The replay makes none of these calls.
    judge_calls: usize,
    audits: usize,
    standing: Standing,
    /// Of a raw log.
    labelling: Option<Labelling>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Figures {
    pub hits: usize,
    pub wrong: usize,
    pub hit_share: f64,
    /// Of the hits.
    pub wrong_share: f64,
}

#[derive(Serialize)]
pub struct Threshold {
    pub cosine: f32,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Serialize)]
pub struct Refused {
    pub reason: &'static str,
    pub questions: usize,
}

impl From<Score> for Figures {
    fn from(score: Score) -> Self {
        Self {
            hits: score.hits,
            wrong: score.wrong,
            hit_share: score.hit_share(),
            wrong_share: score.wrong_share(),
        }
    }
}

impl Summary {
    pub fn of(report: &Report, options: &Options, labelling: Option<Labelling>) -> Self {
        let thresholds = report.fixed_thresholds.iter();
        let refusals = report.refusals().into_iter();
        Self {
            questions: report.decisions.len(),
            budget: options.budget.share(),
            figures: report.score().into(),
            exact_hits: report.exact_hits(),
            fixed_thresholds: thresholds
                .map(|it| Threshold { cosine: it.cosine, figures: it.score.into() })
                .collect(),
            refusals: refusals.map(|(why, questions)| Refused { reason: why.as_str(), questions }).collect(),
            intents: report.intents,
            judge_calls: report.judge_calls,
            audits: report.audits,
            standing: report.standing,
            labelling,
        }
    }

    /// askonce first, then the thresholds.
    pub fn methods(&self) -> Vec<(String, Figures)> {
        let own = (format!("askonce, budget {}", percent(self.budget)), self.figures);
        let thresholds =
            self.fixed_thresholds.iter().map(|it| (format!("cosine ≥ {:.2}", it.cosine), it.figures));
        [own].into_iter().chain(thresholds).collect()
    }

    /// Sentences to go with the figures.
    pub fn notes(&self) -> Vec<String> {
        let Self { questions, exact_hits, intents, judge_calls, audits, .. } = self;
        let mut notes = vec![format!(
            "Questions: {questions}. Exact repeats among the hits: {exact_hits}. Intents at the end: {intents}."
        )];
        notes.push(match self.standing {
            Standing::Unverified => "With no origin nothing was audited, so a gateway would report its budget as unverified.".into(),
            standing => format!(
                "A gateway would have made {judge_calls} judge calls and {audits} audits (standing: {}). Labels stood in for both.",
                standing.as_str()
            ),
        });
        notes.extend(self.labelling.as_ref().map(|Labelling { judge, calls, failed_calls, answers }| match judge {
            Some(judge) => format!(
                "The judge `{judge}` labelled the log in {calls} calls, of which {failed_calls} failed. Distinct answers: {answers}."
            ),
            None => format!(
                "No judge is configured, so only identical answers counted as the same (0 calls). Distinct answers: {answers}."
            ),
        }));
        notes
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:22}{:>16}{:>18}", "", "hits", "wrong, of hits")?;
        for (method, Figures { hits, wrong, hit_share, wrong_share }) in self.methods() {
            writeln!(
                f,
                "{method:22}{hits:>8}{:>8}{wrong:>10}{:>8}",
                percent(hit_share),
                percent(wrong_share)
            )?;
        }
        self.notes().iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
