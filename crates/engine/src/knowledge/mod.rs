//! Operators' writes: knowledge bases, FAQs and documents. Each embeds first, then commits in one transaction.

mod documents;
mod faq_file;
mod faqs;
mod import;
mod import_plan;
mod kbs;
mod passages;

pub use self::{
    documents::DocumentSummary,
    import::{ImportOptions, ImportReport},
    kbs::KbSummary,
};
