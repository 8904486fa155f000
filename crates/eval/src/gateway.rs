//! A throw-away gateway whose origin and judge follow the labels.

use std::{
    collections::{HashMap, HashSet},
    num::NonZeroUsize,
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use askonce_core::{
    knowledge::Faq,
    matching::{Budget, Calibration},
    outcome::Tier,
    question,
    text::fold_script,
};
use askonce_embed::Embedder;
use askonce_engine::{Best, Replay, StandIns};
use futures_util::FutureExt;
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use tempfile::TempDir;

use crate::{
    question::Question,
    report::Match,
    stand_ins::{JudgeNoise, Labeller, Labels},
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

pub struct Gateway {
    engine: Replay,
    labels: Labels,
    misses: usize,
    _folder: TempDir,
}

/// What a gateway has come to, and what that took.
pub(crate) struct Totals {
    pub judge_calls: usize,
    pub audits: usize,
    pub intents: usize,
    pub calibration: Calibration,
}

impl Gateway {
    /// Imports `faqs`, of which those with one label are one FAQ. It can then be asked any of `questions`.
    pub async fn start(faqs: &[Question], questions: &[Question], options: &Options) -> Result<Self> {
        let mut draws = Xoshiro256PlusPlus::seed_from_u64(options.seed);
        let labels = Labels::new(Labeller::new(options.judge_noise, draws.random()).into());
        let vectors =
            faqs.iter().chain(questions).map(|it| Ok((fold_script(parse(it)?.text()), it.vector.clone())));
        let (origin, judge, draws) = (Arc::clone(&labels), Arc::clone(&labels), Mutex::new(draws));
        let mut stand_ins = StandIns {
            embedder: Some(Embedder::of_known(vectors.collect::<Result<_>>()?)),
            origin: Some(Box::new(move |question| {
                std::future::ready(origin.lock().answer(question)).boxed()
            })),
            judge: Some(Box::new(move |prompt| judge.lock().judge(prompt))),
            draw: Some(Box::new(move || draws.lock().random())),
        };
        stand_ins.origin.take_if(|_| !options.has_origin);
        let folder = tempfile::Builder::new()
            .prefix("askonce-eval-")
            .tempdir()
            .context("cannot make a temporary folder")?;
        let engine = Replay::start(folder.path(), options.budget, stand_ins).await?;

        let (mut places, mut seen, mut grouped) = (HashMap::new(), HashSet::new(), vec![]);
        for (label, phrasing) in faqs.iter().filter_map(|faq| Some((faq.label.as_ref()?, faq))) {
            // As in an import, a question that stands twice keeps its first answer.
            let Some(phrasing) = Some(parse(phrasing)?).filter(|it| seen.insert(it.key())) else { continue };
            let place = *places.entry(label).or_insert_with(|| {
                grouped.push(Faq::new(vec![], labels.lock().new_answer(label.clone())));
                grouped.len() - 1
            });
            grouped[place].questions.push(phrasing);
        }
        if !grouped.is_empty() {
            engine.import(grouped).await?;
        }
        Ok(Self { engine, labels, misses: 0, _folder: folder })
    }

    /// What [`Self::ask`] would find. Nothing is learned from it.
    pub async fn look_up(&self, question: &Question) -> Result<Option<Match>> {
        let best = self.engine.look_up(&parse(question)?).await?;
        Ok(best.and_then(|Best { answer, phrasing, verdict, chance_wrong, is_exact }| {
            let label = self.labels.lock().label_of(&answer)?.clone();
            Some(Match { label, phrasing: phrasing.into(), verdict, chance_wrong, is_exact })
        }))
    }

    pub async fn ask(&mut self, question: &Question) -> Result<Option<Match>> {
        let (asked, best) = (parse(question)?, self.look_up(question).await?);
        self.labels.lock().truth.insert(asked.key(), question.label.clone());
        let is_hit = self.engine.ask(&asked).await? != Tier::Origin;
        ensure!(
            is_hit == best.as_ref().is_some_and(Match::is_served),
            "{:?} was not served as it was found",
            question.text
        );
        self.misses += usize::from(!is_hit);
        Ok(best)
    }

    /// Does the lessons and audits that wait.
    pub async fn learn(&self) -> Result<()> {
        Ok(self.engine.learn().await?)
    }

    pub(crate) async fn finish(self) -> Result<Totals> {
        let (intents, calibration) = self.engine.finish().await?;
        let Labeller { judge_calls, origin_calls, .. } = *self.labels.lock();
        Ok(Totals { judge_calls, audits: origin_calls.saturating_sub(self.misses), intents, calibration })
    }
}

fn parse(question: &Question) -> Result<question::Question> {
    question::Question::new(&question.text).with_context(|| format!("{:?} is no question", question.text))
}
