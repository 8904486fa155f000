//! The way of a question through the tiers to its origin, the knowledge bases, and the work that goes on
//! behind both.
//!
//! The rules are in `askonce-core` and the SQL in `askonce-store`. This crate knows nothing of HTTP routes
//! or headers: the front doors hand it a request and put its [`Response`] in their own shape.

mod access;
mod check;
mod config;
mod copies;
mod customers;
mod doors;
mod embedding;
mod engine;
mod error;
mod fleet;
mod knowledge;
mod learning;
mod ledger;
mod matcher;
mod metrics;
mod origin;
mod pipeline;
mod protection;
mod request;
mod request_id;
mod resident;
mod response;
mod review;
mod upkeep;

pub use askonce_embed::{EmbedError, EmbeddingConfig};
pub use askonce_providers::{Chunk, Failure, JsonObject, ModelConfig, ModelKind, http_client};
pub use askonce_store::StoreError;

pub use crate::{
    access::{Caller, KeySummary, MadeKey, NewKey, TokenRequest, VisitorToken},
    check::{Diagnosis, check},
    config::{
        CacheConfig, EngineConfig, LimitsConfig, MatchingConfig, ProtectionConfig, StorageConfig, UsageConfig,
    },
    engine::{Backlog, Engine},
    error::{Error, StartError},
    knowledge::{
        DocumentSummary, FaqChange, HistoryEntry, ImportOptions, ImportProgress, ImportReport, KbSummary,
        Restored, Treatment,
    },
    ledger::{Dimension, Time, UsageFigures, UsageQuery, UsageReport, UsageRow},
    pipeline::Repeat,
    protection::{Forced, Forcing, States},
    request::{AskRequest, ChatRequest, Envelope},
    request_id::RequestId,
    response::{Body, Event, Events, Response, Timings},
    review::{
        Checked, ExplainRequest, Explanation, Feedback, FeedbackReceipt, Finding, FindingKind, IntentDetail,
        IntentSummary, MatchingReport, Page, Promotion, Purge, Purged, UnansweredGroup,
    },
};

type Result<T, E = Error> = std::result::Result<T, E>;
