//! What a customer is told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    money::Money,
    names::{Action, DocumentId, FaqId},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AnswerKind {
    /// An FAQ's text.
    Curated,
    /// A model's or an answering service's text.
    Generated,
    /// The knowledge base has no answer.
    NoAnswer,
    /// No origin could be asked.
    Fallback,
}

/// Stored as JSON in the database and in Redis: a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub kind: AnswerKind,
    pub text: String,
    pub model: Option<String>,
    pub action: Option<Action>,
    pub sources: Vec<Source>,
    pub suggestions: Vec<Suggestion>,
    /// What making it cost, which each hit on it avoids.
    pub cost: Money,
}

impl Answer {
    pub fn new(kind: AnswerKind, text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            kind,
            text,
            model: None,
            action: None,
            sources: vec![],
            suggestions: vec![],
            cost: Money::ZERO,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Source {
    Document {
        id: DocumentId,
        title: String,
    },
    Faq {
        id: FaqId,
        question: String,
    },
    /// An answering service's own source, passed on as it came.
    #[serde(untagged)]
    Foreign(Value),
}

/// Something near a question that could not be answered. Only operators' own text is ever suggested.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Suggestion {
    Faq { id: FaqId, question: String, answer: String },
    Document { id: DocumentId, title: String, passage: String },
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_foreign_source_survives_storage_whatever_its_shape() {
        for value in [json!("faq.html"), json!({"type": "document", "id": "a", "title": "A", "page": 3})] {
            let stored: Source = serde_json::from_value(value.clone()).unwrap();
            assert_eq!(serde_json::to_value(stored).unwrap(), value);
        }
    }
}
