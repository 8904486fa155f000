//! The memory and exact tiers: short-lived copies of answers, by exact key.
//!
//! Nothing is ever deleted from them. Whoever reads a copy asks its knowledge base's fence whether it stands.

use std::{sync::Arc, time::Duration};

use askonce_core::{
    answer::{Answer, AnswerKind},
    fence::Stamp,
    ids::IntentId,
    question::Question,
    scope::ExactKey,
    time::Moment,
};
use askonce_store::{Redis, StoreError, now};
use moka::sync::Cache;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use crate::{CacheConfig, resident::ResidentKb};

/// An answer as one question was given it. In Redis it is JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AnswerCopy {
    pub answer: Arc<Answer>,
    pub intent: IntentId,
    pub stamp: Stamp,
    pub made: Moment,
    /// Never later than its source's own expiry.
    pub until: Moment,
    pub by_meaning: Option<ByMeaning>,
}

/// What an audit of a promoted semantic hit needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ByMeaning {
    pub question: Question,
    pub confidence: f32,
    pub audit_rate: f32,
}

impl AnswerCopy {
    pub fn stands(&self, kb: &ResidentKb, key: ExactKey, now: Moment) -> bool {
        now < self.until && kb.fence.admits(self.stamp, key.question, self.intent)
    }

    /// An FAQ is as good as new until it is edited.
    pub fn age(&self, now: Moment) -> Duration {
        if self.answer.kind == AnswerKind::Curated { Duration::ZERO } else { now.since(self.made) }
    }

    fn bytes(&self) -> u32 {
        let Answer { text, sources, suggestions, .. } = &*self.answer;
        let question = self.by_meaning.as_ref().map_or(0, |hit| hit.question.text().len());
        u32::try_from(512 + text.len() + question + 256 * sources.len() + 1024 * suggestions.len())
            .unwrap_or(u32::MAX)
    }
}

type Tier = Cache<ExactKey, Arc<AnswerCopy>>;

enum ExactTier {
    InProcess(Tier),
    Redis(Box<Redis>),
}

pub(crate) struct Copies {
    memory: Option<Tier>,
    exact: ExactTier,
    exact_ttl: Duration,
    jitter: Duration,
}

impl Copies {
    pub fn new(config: &CacheConfig, redis_url: Option<&SecretString>) -> Result<Self, StoreError> {
        let tier = |lifetime: Duration| {
            Cache::builder()
                .max_capacity(u64::from(config.memory_megabytes) << 20)
                .weigher(|_, copy: &Arc<AnswerCopy>| copy.bytes())
                // Only frees the room: `until` and the fence decide what is served.
                .time_to_live(lifetime.min(Duration::from_secs(365 * 24 * 3600)))
                .build()
        };
        let exact = match redis_url {
            // A hanging Redis must leave the database most of the shared deadline.
            Some(url) => {
                ExactTier::Redis(Box::new(Redis::new(url.expose_secret(), config.tier_deadline / 4)?))
            }
            None => ExactTier::InProcess(tier(config.exact_ttl.saturating_add(config.ttl_jitter))),
        };
        let memory = (!config.memory_ttl.is_zero()).then(|| tier(config.memory_ttl));
        Ok(Self { memory, exact, exact_ttl: config.exact_ttl, jitter: config.ttl_jitter })
    }

    /// When a copy made now should lapse. The jitter keeps copies made together from lapsing together.
    pub fn expiry(&self, source_expiry: Moment) -> Moment {
        source_expiry.min(now() + self.exact_ttl + self.jitter.mul_f64(rand::random()))
    }

    pub fn in_memory(&self, key: ExactKey) -> Option<Arc<AnswerCopy>> {
        self.memory.as_ref()?.get(&key)
    }

    pub async fn in_exact(&self, key: ExactKey) -> Option<Arc<AnswerCopy>> {
        match &self.exact {
            ExactTier::InProcess(tier) => tier.get(&key),
            ExactTier::Redis(redis) => serde_json::from_slice(&redis.get(key).await?).ok(),
        }
    }

    pub fn keep_in_memory(&self, key: ExactKey, copy: &Arc<AnswerCopy>) {
        if let Some(memory) = &self.memory {
            memory.insert(key, Arc::clone(copy));
        }
    }

    pub async fn keep(&self, key: ExactKey, copy: &Arc<AnswerCopy>) {
        self.keep_in_memory(key, copy);
        match &self.exact {
            ExactTier::InProcess(tier) => tier.insert(key, Arc::clone(copy)),
            ExactTier::Redis(redis) => {
                if let Ok(value) = serde_json::to_vec(copy) {
                    redis.set(key, &value, copy.until.since(now())).await;
                }
            }
        }
    }
}
