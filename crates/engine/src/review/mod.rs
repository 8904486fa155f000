//! How people check and correct the cache: feedback, explanations, the learned intents and the budget's report.

mod explain;
mod feedback;
mod intents;
mod report;

pub use self::{
    explain::{ExplainRequest, Explanation},
    feedback::{Feedback, FeedbackReceipt},
    intents::{IntentDetail, IntentSummary, Page, Promotion},
    report::MatchingReport,
};
