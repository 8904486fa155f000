//! Offline replay of questions through the askonce matcher.
//!
//! Every decision is taken by `askonce_core::matching`, as in the gateway. The store is in memory with exact
//! search, and labels stand in for the origin and the judge. Reading files and embedding are the caller's job.

mod judge;
mod labelling;
mod question;
mod replay;
mod report;
mod store;
mod thresholds;

pub use judge::JudgeNoise;
pub use labelling::label_by_judge;
pub use question::{Label, Question};
pub use replay::{Options, replay};
pub use report::{Confusion, CurvePoint, Decision, Match, Report, Score};
pub use thresholds::FixedThreshold;
