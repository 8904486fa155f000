//! The way of a question through the tiers to its origin, the knowledge bases, and the work that goes on
//! behind both.
//!
//! The rules are in `askonce-core` and the SQL in `askonce-store`. This crate knows nothing of HTTP routes
//! or headers: the front doors hand it a request and put its [`Response`] in their own shape.

mod config;
mod copies;
mod doors;
mod embedding;
mod embeddings_proxy;
mod engine;
mod error;
mod fleet;
mod keys;
mod knowledge;
mod learning;
mod ledger;
mod matcher;
mod origin;
mod pipeline;
mod request;
mod request_id;
mod resident;
mod response;
mod review;
mod upkeep;
mod usage;

pub use askonce_embed::{EmbedError, EmbeddingConfig};
pub use askonce_providers::{Chunk, Failure, JsonObject, ModelConfig, ModelKind, http_client};
pub use askonce_store::{StoreError, UsageGroup};

pub use crate::{
    config::{CacheConfig, EngineConfig, MatchingConfig, StorageConfig},
    engine::{Backlog, Engine},
    error::{Error, StartError},
    knowledge::{DocumentSummary, ImportOptions, ImportReport, KbSummary},
    request::{AskRequest, ChatRequest, Envelope},
    request_id::RequestId,
    response::{Body, Event, Events, Response, Timings},
    review::{
        ExplainRequest, Explanation, Feedback, FeedbackReceipt, IntentDetail, IntentSummary, MatchingReport,
        Page, Promotion,
    },
    usage::{UsageQuery, UsageReport},
};

type Result<T, E = Error> = std::result::Result<T, E>;
