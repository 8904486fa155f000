//! Operators' writes: knowledge bases, FAQs and documents. Each embeds first, then commits in one transaction.

mod documents;
mod faqs;
mod history;
mod import;
mod import_plan;
mod kbs;
mod passages;

pub(crate) use self::import::Imports;
pub use self::{
    documents::DocumentSummary,
    history::{HistoryEntry, Restored},
    import::{ImportOptions, ImportProgress, ImportReport},
    import_plan::{FaqChange, Treatment},
    kbs::KbSummary,
};
