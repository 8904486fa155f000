//! The gateway's own pipeline, matcher and learner on a throw-away database, driven one question at a time.
//!
//! Nothing runs in the background and nothing expires, so the result depends on the questions alone.

use std::{path::Path, sync::Arc, time::Duration};

use askonce_core::{
    knowledge::Faq,
    matching::{Budget, Calibration, Verdict},
    names::KbName,
    outcome::Tier,
    question::Question,
    scope::Sharing,
};

use crate::{
    access::Caller,
    admin::{Admin, handle::may},
    clock::Clock,
    config::{CacheConfig, EngineConfig, MatchingConfig, StorageConfig},
    engine::wiring::{Components, StandIns},
    error::{Result, StartError},
    pipeline::{Delivery, lookup::Found},
    query::{Asker, Query},
    request::Metadata,
};

const FOR_EVER: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct Replay(Arc<Admin>);

/// The stored answer that is served for a question, or that came nearest to it.
pub struct Best {
    pub answer: String,
    /// Its phrasing nearest to the question.
    pub phrasing: Question,
    pub verdict: Verdict,
    pub chance_wrong: f32,
    /// The question is a stored phrasing.
    pub is_exact: bool,
}

impl Replay {
    /// Keeps its database in `folder`.
    pub async fn start(folder: &Path, budget: Budget, stand_ins: StandIns) -> Result<Self, StartError> {
        let cache = CacheConfig {
            // No copies, and no no-answer that outlives its request: either would hit or not by the machine's speed.
            memory_ttl: Duration::ZERO,
            exact_ttl: Duration::ZERO,
            ttl_jitter: Duration::ZERO,
            no_answer_ttl: Duration::from_micros(1),
            refresh_after: FOR_EVER,
            max_stale: FOR_EVER,
            tier_deadline: FOR_EVER,
            ..CacheConfig::default()
        };
        let matching = MatchingConfig {
            wrong_answer_budget: budget,
            max_learning_calls_per_hour: u32::MAX,
            ..Default::default()
        };
        let config = EngineConfig {
            storage: StorageConfig::embedded_in(folder),
            cache,
            matching,
            ..Default::default()
        };
        Ok(Self(Components::wire(&config, stand_ins, Clock::System).await?.admin))
    }

    /// No two may share a question.
    pub async fn import(&self, faqs: Vec<Faq>) -> Result<()> {
        self.0.kb::<may::EditContent>(&Caller::gateway(), &KbName::default())?.add_faqs(faqs).await
    }

    /// What [`Self::ask`] would find. Nothing is learned from it.
    pub async fn look_up(&self, question: &Question) -> Result<Option<Best>> {
        let query = self.query(question)?;
        let lookup = self.0.pipeline.tiers.look_up(&query).await;
        Ok(match (lookup.matched, lookup.found) {
            (Some(vote), _) => Some(Best {
                answer: vote.winner.intent.answer.text.clone(),
                chance_wrong: vote.calibration.chance_wrong(&vote.assessment),
                phrasing: vote.nearest,
                verdict: vote.verdict,
                is_exact: false,
            }),
            (None, Found::Hit(hit)) => {
                let confidence = hit.copy.by_meaning.as_ref().map_or(1.0, |hit| hit.confidence);
                Some(Best {
                    answer: hit.copy.answer.text.clone(),
                    phrasing: question.clone(),
                    verdict: Verdict::Serve { confidence },
                    chance_wrong: 1.0 - confidence,
                    is_exact: hit.tier != Tier::Semantic,
                })
            }
            (None, _) => None,
        })
    }

    /// Returns the tier that answered. What there is to learn from it waits for [`Self::learn`].
    pub async fn ask(&self, question: &Question) -> Result<Tier> {
        Ok(self.0.pipeline.answer(self.query(question)?, &Delivery::default()).await?.outcome.tier)
    }

    pub async fn learn(&self) -> Result<()> {
        while self.0.learner.work.queue.pending() > 0 {
            self.0.learner.do_next().await?;
        }
        Ok(())
    }

    /// Returns the number of intents, and the calibration.
    pub async fn finish(self) -> Result<(usize, Calibration)> {
        let (kb, db) = (self.0.snapshots.get(&KbName::default())?.id, &self.0.storage.db);
        let intents = db.intents(kb, true, u32::MAX, 0).await?.len();
        let calibration = self.0.matcher.calibrations.of(kb, Sharing::of_ask(&Default::default())).await?;
        db.close().await;
        Ok((intents, Calibration::clone(&calibration)))
    }

    fn query(&self, question: &Question) -> Result<Arc<Query>> {
        let metadata = Metadata::new(KbName::default(), Caller::gateway());
        let kb = self.0.snapshots.get(&metadata.kb)?;
        Ok(self.0.recipes.builder.ask(kb, metadata, question.clone(), Asker::default()))
    }
}
