//! Keeps knowledge bases, intents, vectors and the ledger in PostgreSQL or SQLite, and copies in Redis.
//!
//! Both databases run the same SQL through [`sql`]; only vector search and leases differ. This crate decides
//! nothing about answers: it stores what it is given, and gives every statement a deadline.

mod calibrations;
mod changes;
mod controls;
mod counters;
mod customers;
mod database;
mod documents;
mod error;
mod eviction;
mod faqs;
mod findings;
mod history;
mod intents;
mod kbs;
mod leases;
mod ledger;
mod membership;
mod redis;
mod refreshing;
mod reports;
mod retention;
mod sql;
mod unanswered;
mod vectors;

pub use crate::{
    changes::{KbTransaction, Tick},
    controls::{Controls, StoredKey},
    counters::Counter,
    database::Database,
    documents::{DocumentSummary, Passage},
    error::StoreError,
    eviction::{Caps, Crowded},
    faqs::StoredFaq,
    findings::Noted,
    history::{ContentKind, LoggedChange},
    intents::{Candidate, FaqMark, Intent, Made, Phrasing},
    kbs::Kb,
    leases::ChangeListener,
    ledger::{Account, Call, HitCount, HitGroup},
    membership::{NewPhrasing, Placed},
    redis::{Redis, RedisKey},
    reports::{Spend, UsageFilter, UsageSlice},
    unanswered::{NoAnswer, Unanswered},
    vectors::{Near, Space, Unembedded, VectorTable},
};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A positive random row id.
pub fn random_id() -> i64 {
    rand::random_range(1..=i64::MAX)
}

/// The wall clock that rows are stamped with.
pub fn now() -> askonce_core::time::Moment {
    std::time::SystemTime::now().into()
}
