//! The sections of the config file that the engine reads. Field names are the file's keys.

use std::{path::PathBuf, time::Duration};

use askonce_core::matching::{Budget, learning::MAX_PHRASINGS};
use askonce_embed::EmbeddingConfig;
use askonce_providers::ModelConfig;
use secrecy::SecretString;
use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct EngineConfig {
    pub storage: StorageConfig,
    pub embedding: EmbeddingConfig,
    pub models: Vec<ModelConfig>,
    pub cache: CacheConfig,
    pub matching: MatchingConfig,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StorageConfig {
    pub database_url: SecretString,
    /// The most connections that one instance opens to the database for questions and writes.
    pub database_connections: u32,
    pub redis_url: Option<SecretString>,
    /// Reserved for the ledger's spool. Nothing is kept there yet.
    pub state_dir: Option<PathBuf>,
}

impl Default for StorageConfig {
    fn default() -> Self {
        Self {
            database_url: "sqlite://askonce.db".into(),
            database_connections: 16,
            redis_url: None,
            state_dir: None,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CacheConfig {
    /// How long a hot answer stays in the memory tier. Zero leaves only FAQ literals there.
    #[serde(with = "humantime_serde")]
    pub memory_ttl: Duration,
    /// The size of the memory tier, and of the exact tier when there is no Redis.
    pub memory_megabytes: u32,
    #[serde(with = "humantime_serde")]
    pub exact_ttl: Duration,
    #[serde(with = "humantime_serde")]
    pub ttl_jitter: Duration,
    #[serde(with = "humantime_serde")]
    pub refresh_after: Duration,
    pub refresh_min_hits: u32,
    /// No generated answer older than this is served.
    #[serde(with = "humantime_serde")]
    pub max_stale: Duration,
    #[serde(with = "humantime_serde")]
    pub no_answer_ttl: Duration,
    /// On the chat route, a reply that contains one of these is a no-answer.
    pub no_answer_markers: Vec<String>,
    /// What one question may wait for Redis and the database together.
    #[serde(with = "humantime_serde")]
    pub tier_deadline: Duration,
}

impl Default for CacheConfig {
    fn default() -> Self {
        Self {
            memory_ttl: Duration::from_secs(10),
            memory_megabytes: 32,
            exact_ttl: Duration::from_secs(300),
            ttl_jitter: Duration::from_secs(60),
            refresh_after: Duration::from_secs(300),
            refresh_min_hits: 20,
            max_stale: Duration::from_secs(24 * 3600),
            no_answer_ttl: Duration::from_secs(45),
            no_answer_markers: vec![],
            tier_deadline: Duration::from_millis(800),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MatchingConfig {
    /// The share of semantic hits that may be wrong.
    pub wrong_answer_budget: Budget,
    /// A model's name, or `none`. The cheapest model if absent.
    pub judge: Option<String>,
    /// Whether served hits are sampled and checked against the origin.
    pub audits: bool,
    /// The most calls that judging and audits may make for one knowledge base in an hour, across the fleet.
    pub max_learning_calls_per_hour: u32,
    pub max_phrasings_per_intent: usize,
    pub max_intents_per_kb: u32,
    pub max_scopes_per_kb: u32,
}

impl Default for MatchingConfig {
    fn default() -> Self {
        Self {
            wrong_answer_budget: Budget::default(),
            judge: None,
            audits: true,
            max_learning_calls_per_hour: 20_000,
            max_phrasings_per_intent: MAX_PHRASINGS,
            max_intents_per_kb: 100_000,
            max_scopes_per_kb: 1_000,
        }
    }
}
