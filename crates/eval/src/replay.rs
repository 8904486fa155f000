//! The gateway's round of lookup, miss, audit and refit, without the gateway.

use std::{num::NonZeroUsize, sync::Arc};

use askonce_core::{
    ids::IntentId,
    matching::{
        Assessment, Budget, Calibration, NEIGHBOURS, Neighbour, Observation, Share, Verdict, Vote, WINDOW,
        learning::{self, CANDIDATES, Inquiry, Lesson, Step},
        refit_is_due, rehearse,
    },
    text::Wording,
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::{
    Decision, JudgeNoise, Label, Match, Question, Report, judge::Judge, store::Store,
    thresholds::ThresholdCaches,
};

#[derive(Clone, Debug)]
pub struct Options {
    pub budget: Budget,
    /// Without an origin nothing is learned or audited: only the FAQs answer.
    pub has_origin: bool,
    pub judge_noise: JudgeNoise,
    /// Background work runs after this many questions.
    pub background_every: NonZeroUsize,
    /// The plain cosine thresholds to compare with.
    pub fixed_thresholds: Vec<f32>,
    /// For audit draws and judge noise.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            budget: Budget::default(),
            has_origin: true,
            judge_noise: JudgeNoise::NONE,
            background_every: NonZeroUsize::MIN,
            fixed_thresholds: vec![0.80, 0.90, 0.95],
            seed: 0,
        }
    }
}

/// Imports `faqs`, then asks `questions` in order, telling `progress` how many are done.
///
/// FAQ phrasings with one label are one FAQ, and any without a label is ignored.
pub fn replay<'a>(
    faqs: &'a [Question],
    questions: &'a [Question],
    options: &Options,
    mut progress: impl FnMut(usize),
) -> Report<'a> {
    let mut gateway = Gateway::importing(faqs, options);
    let mut thresholds = ThresholdCaches::new(&options.fixed_thresholds, faqs);
    let mut decisions = Vec::with_capacity(questions.len());
    for question in questions {
        decisions.push(Decision { question, best: gateway.ask(question) });
        thresholds.ask(question, options.has_origin);
        if decisions.len() % options.background_every == 0 || decisions.len() == questions.len() {
            gateway.work_off_queue();
        }
        progress(decisions.len());
    }
    Report {
        decisions,
        fixed_thresholds: thresholds.results(),
        judge_calls: gateway.judge_calls,
        audits: gateway.audits,
        intents: gateway.store.intent_count(),
        standing: gateway.calibration.standing(options.has_origin),
        calibration: gateway.calibration,
    }
}

/// A question waiting for the judge.
struct Job<'a> {
    question: &'a Question,
    wording: Arc<Wording>,
    leaders: Vec<Share>,
    assessment: Assessment,
    cause: Cause,
}

#[derive(Clone, Copy)]
enum Cause {
    /// With the intent that the origin's answer founded, if it had one.
    Miss(Option<IntentId>),
    Audit {
        rate: f32,
    },
}

struct Gateway<'a, 'o> {
    options: &'o Options,
    store: Store<'a>,
    calibration: Calibration,
    observations: Vec<Observation>,
    since_fit: usize,
    queue: Vec<Job<'a>>,
    judge: Judge,
    draws: Xoshiro256PlusPlus,
    judge_calls: usize,
    audits: usize,
}

impl<'a, 'o> Gateway<'a, 'o> {
    fn importing(faqs: &'a [Question], options: &'o Options) -> Self {
        let store = Store::of_faqs(faqs);
        let mut draws = Xoshiro256PlusPlus::seed_from_u64(options.seed);
        let phrasings: Vec<Neighbour> = store.phrasings().iter().map(|it| it.as_neighbour()).collect();
        let observations = rehearse(&phrasings);
        Self {
            options,
            store,
            calibration: Calibration::cold(options.budget).fit(&observations, options.budget),
            observations,
            since_fit: 0,
            queue: Vec::new(),
            judge: Judge::new(options.judge_noise, draws.random()),
            draws,
            judge_calls: 0,
            audits: 0,
        }
    }

    fn ask(&mut self, question: &'a Question) -> Option<Match<'a>> {
        if let Some(stored) = self.store.literal(&question.text) {
            return Some(Match {
                label: self.store.label(stored.intent).clone(),
                phrasing: &stored.question.text,
                verdict: Verdict::Serve { confidence: 1.0 },
                chance_wrong: 0.0,
                assessment: None,
            });
        }
        let wording = Arc::new(Wording::of(&question.text));
        let nearest = self.store.nearest(&question.vector, NEIGHBOURS);
        let neighbours: Vec<_> = nearest.iter().map(|(_, near)| near.as_neighbour()).collect();
        let vote = Vote::take(&wording, &question.vector, &neighbours);
        let winner =
            vote.leaders().first().and_then(|top| nearest.iter().find(|(_, near)| near.intent == top.intent));
        let Some((intent, phrasing)) = winner.map(|(_, near)| (near.intent, near.question)) else {
            self.store_origins_answer(question, &wording);
            return None;
        };

        let assessment = Assessment::of(&wording, &vote, &self.store.profile(intent));
        let verdict = self.calibration.decide(&assessment);
        let best = Match {
            label: self.store.label(intent).clone(),
            phrasing: &phrasing.text,
            verdict,
            chance_wrong: self.calibration.chance_wrong(&assessment),
            assessment: Some(assessment.clone()),
        };
        let rate = self.calibration.audit_rate();
        let cause = match verdict {
            _ if !self.options.has_origin => None,
            Verdict::Serve { .. } => (self.draws.random::<f32>() < rate).then_some(Cause::Audit { rate }),
            Verdict::Refuse(_) => Some(Cause::Miss(self.store_origins_answer(question, &wording))),
        };
        let leaders = vote.leaders().iter().take(CANDIDATES).copied().collect();
        self.queue.extend(cause.map(|cause| Job { question, wording, leaders, assessment, cause }));
        Some(best)
    }

    fn store_origins_answer(&mut self, question: &'a Question, wording: &Arc<Wording>) -> Option<IntentId> {
        let label = question.label.as_ref().filter(|_| self.options.has_origin)?;
        Some(self.store.found(question, wording.clone(), label))
    }

    fn work_off_queue(&mut self) {
        for job in std::mem::take(&mut self.queue) {
            let right = job.question.label.as_ref().is_some_and(|label| self.learn(&job, label));
            self.audits += usize::from(matches!(job.cause, Cause::Audit { .. }));
            self.observe(match job.cause {
                Cause::Miss(_) => Observation::of_miss(job.assessment, right),
                Cause::Audit { rate } => Observation::of_audit(job.assessment, right, rate),
            });
        }
    }

    /// Returns whether the judge found the vote's winner right.
    fn learn(&mut self, job: &Job<'a>, label: &Label) -> bool {
        let candidates = job.leaders.iter().map(|&share| self.store.candidate(share));
        let mut inquiry = match job.cause {
            Cause::Miss(_) => Inquiry::after_miss(candidates),
            Cause::Audit { .. } => Inquiry::after_hit(candidates),
        };
        let mut lesson = self.inquire(&mut inquiry, label);
        let own = match job.cause {
            Cause::Miss(own) => own,
            Cause::Audit { .. } if lesson.top_was_right => None,
            Cause::Audit { .. } => self.store_origins_answer(job.question, &job.wording),
        };
        let takes_over =
            |home: &IntentId| own.is_some() && learning::takes_over(&job.wording, &self.store.profile(*home));
        let taken_over = lesson.home.filter(takes_over);
        if let Some(home) = taken_over {
            inquiry.confirm(home);
            lesson = self.inquire(&mut inquiry, label);
        }
        if let (Some(own), Some(home)) = (own, lesson.home) {
            self.store.merge(own, home, taken_over == Some(home));
            for duplicate in lesson.absorb {
                let canonical = self.store.canonical(duplicate);
                let takes_over =
                    canonical.is_some_and(|it| learning::takes_over(&it, &self.store.profile(home)));
                self.store.merge(duplicate, home, takes_over);
            }
        }
        lesson.top_was_right
    }

    fn inquire(&mut self, inquiry: &mut Inquiry, label: &Label) -> Lesson {
        loop {
            match inquiry.next_step() {
                Step::Done(lesson) => return lesson,
                Step::Ask { intents, .. } => {
                    self.judge_calls += 1;
                    for intent in intents {
                        inquiry.hear(intent, self.judge.compare(label, self.store.label(intent)));
                    }
                }
            }
        }
    }

    fn observe(&mut self, observation: Observation) {
        self.observations.push(observation);
        self.since_fit += 1;
        if refit_is_due(self.observations.iter().filter(|seen| seen.is_live()).count(), self.since_fit) {
            self.observations.drain(..self.observations.len().saturating_sub(WINDOW));
            self.calibration = self.calibration.fit(&self.observations, self.options.budget);
            self.since_fit = 0;
        }
    }
}
