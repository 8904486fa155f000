//! What is read from an FAQ file.

use askonce_core::knowledge::Faq;
use serde::{Deserialize, Serialize};

use crate::Encoding;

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
    pub(super) given: Given,
}

/// The columns that an FAQ's rows have, filled or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Given {
    pub action: bool,
    pub exact_only: bool,
    pub valid_from: bool,
    pub valid_until: bool,
    pub only_for: bool,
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
