//! FAQ files. Each format gives rows, each row an FAQ, and the collector joins those that are one.

mod collector;
mod dates;
mod delimited;
mod field;
mod header;
mod json;
mod row;
mod table;
mod workbook;
mod write;

use askonce_core::knowledge::Faq;
use serde::{Deserialize, Serialize};
pub use write::{Format, UnknownFormat, WriteError, write_faqs};

use self::collector::Collector;
use crate::{
    Encoding, ReadError, ReadOptions,
    archive::{is_old_office, is_zip},
    error::without_panic,
    limits::BYTES,
    text::decode,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaqFile {
    /// At least one, and no question is in two of them.
    pub faqs: Vec<FileFaq>,
    /// What was left out or assumed.
    pub warnings: Vec<String>,
    /// What the text was read as. A workbook has none.
    pub encoding: Option<Encoding>,
}

/// An FAQ as a file gives it, which may be without some of the optional columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileFaq {
    pub faq: Faq,
    given: Given,
}

/// The columns that an FAQ's rows have, filled or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Given {
    action: bool,
    exact_only: bool,
    valid_from: bool,
    valid_until: bool,
    only_for: bool,
}

impl FileFaq {
    /// As an update of `stored`: a column that the file lacks leaves the stored value, and an empty cell
    /// clears it. The questions are the file's alone.
    pub fn over(&self, stored: &Faq) -> Faq {
        let source = |given: bool| if given { &self.faq } else { stored };
        Faq {
            id: self.faq.id.clone().or_else(|| stored.id.clone()),
            questions: self.faq.questions.clone(),
            answer: self.faq.answer.clone(),
            action: source(self.given.action).action.clone(),
            exact_only: source(self.given.exact_only).exact_only,
            valid_from: source(self.given.valid_from).valid_from,
            valid_until: source(self.given.valid_until).valid_until,
            only_for: source(self.given.only_for).only_for.clone(),
        }
    }
}

/// Reads xlsx, JSON lines, or text delimited by commas, tabs or semicolons, whichever the bytes are.
pub fn read_faqs(bytes: &[u8], options: ReadOptions) -> Result<FaqFile, ReadError> {
    BYTES.check(bytes.len())?;
    if is_old_office(bytes) {
        return Err(ReadError::Unsupported(
            "the file is in the old xls format or has a password; save it as xlsx without one",
        ));
    }
    let mut collector = Collector::default();
    let mut encoding = None;
    if is_zip(bytes) {
        without_panic(|| workbook::read(bytes, &mut collector))?;
    } else {
        let (text, used) = decode(bytes, options.encoding)?;
        encoding = Some(used);
        let read = if json::is_json(&text) { json::read } else { delimited::read };
        read(&text, &mut collector)?;
    }
    let (faqs, warnings) = collector.finish(options.two_answers)?;
    Ok(FaqFile { faqs, warnings, encoding })
}
