//! What an operator may choose about how a file is read.

use serde::{Deserialize, Serialize};

use crate::Encoding;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ReadOptions {
    /// Used instead of the one recognised. A byte order mark overrules both.
    pub encoding: Option<Encoding>,
    pub two_answers: TwoAnswers,
}

/// What to do when a file gives one question two answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TwoAnswers {
    #[default]
    Refuse,
    /// With a warning for each that is left out.
    KeepFirst,
}
