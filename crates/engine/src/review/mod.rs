//! How people check and correct the cache: feedback, explanations, learned intents, purges and reports.

mod explain;
mod feedback;
mod findings;
mod intents;
mod purge;
mod report;
mod unanswered;

pub(crate) use self::report::pooled;
pub use self::{
    explain::{ExplainRequest, Explanation},
    feedback::{Feedback, FeedbackReceipt},
    findings::{Finding, FindingKind},
    intents::{IntentDetail, IntentSummary, Page, Promotion},
    purge::{Purge, Purged},
    report::{Checked, MatchingReport},
    unanswered::UnansweredGroup,
};
