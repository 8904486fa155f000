//! What operators put into a knowledge base.

use serde::{Deserialize, Serialize};

use crate::{
    answer::{Answer, AnswerKind, Source},
    names::{Action, FaqId},
    question::Question,
};

/// A knowledge base's settings, as `PUT /admin/kbs/{kb}` takes them. `{}` gives the defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The model that answers `/v1/ask`, instead of the first one configured.
    pub model: Option<String>,
    /// Added to that model's prompt: the shop's name, its tone.
    pub instructions: Option<String>,
    /// The knowledge base's own answering service, instead of our retrieval and a model.
    pub origin_url: Option<String>,
    /// Said when no origin can be asked, instead of the built-in Chinese or English text.
    pub fallback_text: Option<String>,
    /// Said when there is no answer, instead of the origin's own words.
    pub no_answer_text: Option<String>,
    /// Send every question to the origin, and only count what the cache would have done.
    pub shadow: bool,
}

/// An FAQ as operators write and read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Faq {
    /// Made up when the FAQ is first saved without one.
    #[serde(default)]
    pub id: Option<FaqId>,
    /// The first is the one shown in suggestions and sources.
    pub questions: Vec<Question>,
    pub answer: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// Served only for its own phrasings, never by meaning.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exact_only: bool,
}

impl Faq {
    pub fn to_answer(&self) -> Answer {
        let source = self.id.clone().zip(self.questions.first());
        let source = source.map(|(id, question)| Source::Faq { id, question: question.text().to_owned() });
        Answer {
            action: self.action.clone(),
            sources: source.into_iter().collect(),
            ..Answer::new(AnswerKind::Curated, &self.answer)
        }
    }
}

/// Markdown or plain text that answers are drawn from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    #[serde(default)]
    pub title: String,
    pub text: String,
}
