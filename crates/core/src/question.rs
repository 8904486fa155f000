//! A customer's question and its exact key.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{digest::Digest, normalise::normalise};

/// Equal for two questions that differ only in letter case, width, spacing and closing punctuation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct QuestionKey(pub Digest);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadQuestion {
    #[error("the question is empty")]
    Empty,
    #[error("the question holds a NUL character")]
    Nul,
}

/// A question as it was typed.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Question {
    text: Arc<str>,
    key: QuestionKey,
}

impl Question {
    pub fn new(text: &str) -> Result<Self, BadQuestion> {
        if text.contains('\0') {
            return Err(BadQuestion::Nul);
        }
        let normalised = normalise(text);
        if normalised.is_empty() {
            return Err(BadQuestion::Empty);
        }
        Ok(Self { text: text.trim().into(), key: QuestionKey(Digest::of(&normalised)) })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn key(&self) -> QuestionKey {
        self.key
    }
}

/// Shows the key alone, so that a stray `{:?}` puts no customer's words in a log.
impl fmt::Debug for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Question({})", self.key.0)
    }
}

crate::schema_of!(Question, {"type": "string", "minLength": 1});

impl From<Question> for String {
    fn from(question: Question) -> Self {
        question.text().to_owned()
    }
}

impl TryFrom<String> for Question {
    type Error = BadQuestion;

    fn try_from(text: String) -> Result<Self, BadQuestion> {
        Self::new(&text)
    }
}
