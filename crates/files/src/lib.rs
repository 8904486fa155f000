//! Turns the files that operators have into FAQs and documents, and FAQs back into files.
//!
//! Everything here works on bytes in memory and blocks, so call it from a thread that may. It knows nothing
//! of what a knowledge base holds. What it cannot read with certainty it refuses, within [`limits`].

mod archive;
mod documents;
mod error;
mod faqs;
pub mod limits;
pub mod spreadsheet;
mod text;

pub use documents::{is_document, read_document};
pub use error::{Place, ReadError};
pub use faqs::{FaqFile, FileFaq, Format, UnknownFormat, WriteError, read_faqs, write_faqs};
pub use text::{Encoding, UnknownEncoding};

#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// Used instead of the one recognised. A byte order mark overrules both.
    pub encoding: Option<Encoding>,
    pub two_answers: TwoAnswers,
}

/// What to do when a file gives one question two answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TwoAnswers {
    #[default]
    Refuse,
    /// With a warning for each that is left out.
    KeepFirst,
}
