//! Keeps knowledge bases, intents, vectors and the ledger in PostgreSQL or SQLite, and copies in Redis.
//!
//! Both databases run the same SQL through [`sql`]; only vector search and leases differ. This crate decides
//! nothing about answers: it stores what it is given, and gives every statement a deadline.

mod askings;
mod backup;
mod bars;
mod calibrations;
mod changes;
mod choices;
mod contradictions;
mod controls;
mod conversations;
mod counters;
mod customers;
mod database;
mod derived;
mod documents;
mod error;
mod eviction;
mod faqs;
mod fences;
mod findings;
mod handoffs;
mod history;
mod inbox;
mod index;
mod intents;
mod kbs;
mod leases;
mod ledger;
mod membership;
mod new_rows;
mod phrasing;
mod redis;
mod reembedding;
mod refreshing;
mod reports;
mod retention;
mod rollups;
mod sessions;
mod source_pages;
mod sources;
mod sql;
mod templates;
mod unanswered;
mod vectors;
mod webhooks;

pub use crate::{
    backup::{Backup, BackupError, Existing, Manifest, back_up},
    bars::StoredBar,
    changes::{KbTransaction, Tick},
    choices::{Choice, Tally},
    contradictions::{Comparison, StoredContradiction},
    controls::{Controls, StoredKey},
    conversations::{Endings, LastTurn},
    counters::Counter,
    database::{Database, RestoreId},
    derived::{Derivation, Derived},
    documents::{DocumentSummary, Passage},
    error::{Result, StoreError},
    eviction::{Caps, Crowded},
    faqs::StoredFaq,
    findings::Noted,
    handoffs::{HandoffTransaction, StoredHandoff},
    history::{ContentKind, LoggedChange},
    inbox::QueuedMessage,
    index::{Space, VectorTable},
    intents::{Candidate, FaqMark, Intent, Made},
    kbs::Kb,
    leases::ChangeListener,
    ledger::{Account, Call, HitCount, HitGroup},
    membership::{NewPhrasing, Placed},
    new_rows::{now, random_id},
    phrasing::Phrasing,
    redis::{Redis, RedisKey},
    reembedding::Unembedded,
    reports::{Grain, PaidAnswers, Spend, UsageFilter, UsageSlice},
    source_pages::PageVersion,
    sources::{StoredSource, SyncClaim},
    templates::{StoredTemplate, Uses},
    unanswered::{NoAnswer, Unanswered},
    vectors::Near,
    webhooks::{NewDelivery, StoredDelivery, StoredWebhook},
};
