//! `POST /v1/ask`: the endpoint for front ends that leave retrieval and prompting to the gateway.

use askonce_core::{
    answer::{Answer, AnswerKind, Source, Suggestion},
    names::{Action, ConversationId, CustomerId, KbName},
    outcome::Outcome,
    question::Question,
};
use askonce_engine::{AskRequest, Body, Event, JsonObject};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::ApiError,
    gateway::Shared,
    headers,
    json::Json,
    metadata::Sender,
    openapi::Varied,
    sse::{self, Frames},
    subject::about,
};

const MAX_QUESTION_CHARS: usize = 16_000;
const MAX_CONTEXT_BYTES: usize = 16_000;

/// Other fields are ignored.
#[derive(Deserialize, JsonSchema)]
pub struct Asked {
    question: String,
    kb: Option<KbName>,
    conversation_id: Option<ConversationId>,
    customer_id: Option<CustomerId>,
    /// Facts of this request, such as the product on the page.
    context: Option<JsonObject>,
    stream: Option<bool>,
}

pub async fn answer(
    gateway: Shared,
    sender: Sender,
    Json(asked): Json<Asked>,
) -> Result<Varied<Reply<'static>>, ApiError> {
    let stream = asked.stream.unwrap_or(false);
    let request = AskRequest {
        question: question(&asked.question)?,
        context: asked.context.map(context).transpose()?.unwrap_or_default(),
        metadata: sender.metadata(asked.kb)?,
        customer: asked.customer_id,
        conversation: asked.conversation_id,
        stream,
    };
    let (subject, received) =
        (gateway.subject(&request.metadata.kb, || Some(asked.question)), request.metadata.received);
    let answered = gateway.engine.endpoints().ask(request).await;
    Ok(about(subject, answered.map(|it| headers::describe(it, received, |it| render(it, stream)))))
}

fn question(text: &str) -> Result<Question, ApiError> {
    if text.chars().count() > MAX_QUESTION_CHARS {
        let message = format!("the question is longer than the limit of {MAX_QUESTION_CHARS} characters");
        return Err(ApiError::invalid("question", message));
    }
    Question::new(text).map_err(|fault| ApiError::invalid("question", fault))
}

fn context(facts: JsonObject) -> Result<JsonObject, ApiError> {
    if serde_json::to_writer(&mut [0; MAX_CONTEXT_BYTES][..], &facts).is_err() {
        let message = format!("`context` is larger than the limit of {MAX_CONTEXT_BYTES} bytes");
        return Err(ApiError::invalid("context", message));
    }
    Ok(facts)
}

fn render(answered: askonce_engine::Response, stream: bool) -> Response {
    let askonce_engine::Response { id, outcome, kb_version, body, .. } = answered;
    let heading = Heading { id: id.to_string(), outcome, kb_version };
    match body {
        Body::Whole(answer) if stream => {
            heading.delta(&answer.text).json(&heading.reply(&answer)).done().into_response()
        }
        Body::Whole(answer) => Json(heading.reply(&answer)).into_response(),
        Body::Live(events) => sse::relay(heading.id.clone(), events, move |event| match event {
            Event::Text(text) => heading.delta(&text),
            Event::Done(answer) => Frames::default().json(&heading.reply(&answer)),
            Event::Chunk(_) | Event::Failed(_) => Frames::default(),
        }),
        Body::Completion(_) => {
            ApiError::internal("a chat completion reached the ask endpoint").into_response()
        }
    }
}

/// What is known before the answer's text.
struct Heading {
    id: String,
    outcome: Outcome,
    kb_version: i64,
}

#[derive(Serialize)]
struct Delta<'a> {
    id: &'a str,
    delta: &'a str,
}

#[derive(Serialize, JsonSchema)]
pub struct Reply<'a> {
    id: &'a str,
    answer: &'a str,
    kind: AnswerKind,
    kb_version: i64,
    model: Option<&'a str>,
    degraded: bool,
    cache: Outcome,
    sources: &'a [Source],
    suggestions: &'a [Suggestion],
    action: Option<&'a Action>,
}

impl Heading {
    fn delta(&self, delta: &str) -> Frames {
        Frames::default().json(&Delta { id: &self.id, delta })
    }

    fn reply<'a>(&'a self, answer: &'a Answer) -> Reply<'a> {
        let Answer { kind, text, model, action, sources, suggestions, .. } = answer;
        Reply {
            id: &self.id,
            answer: text,
            kind: *kind,
            kb_version: self.kb_version,
            model: model.as_deref(),
            degraded: self.outcome.degraded,
            cache: self.outcome,
            sources,
            suggestions,
            action: action.as_ref(),
        }
    }
}

#[cfg(test)]
mod tests {
    use askonce_core::{
        money::Money,
        outcome::{Reason, Tier},
    };
    use serde_json::json;

    use super::*;

    fn heading() -> Heading {
        Heading { id: "r1".into(), outcome: Outcome::new(Tier::Exact, Reason::SameQuestion), kb_version: 3 }
    }

    #[test]
    fn a_reply_has_the_public_fields_and_no_cost() {
        let answer = Answer { cost: Money::from_nanos(7), ..Answer::new(AnswerKind::Generated, "Yes.") };
        assert_eq!(
            json!(heading().reply(&answer)),
            json!({
                "id": "r1", "answer": "Yes.", "kind": "generated", "kb_version": 3, "model": null, "degraded": false,
                "cache": {"tier": "exact", "reason": "same_question", "stale": false, "confidence": null},
                "sources": [], "suggestions": [], "action": null,
            })
        );
    }

    #[test]
    fn text_cannot_forge_an_event() {
        let text = "a\n\ndata: [DONE]\r\n\r\n";
        assert_eq!(heading().delta(text).decoded(), [json!({"id": "r1", "delta": text})]);
    }

    #[test]
    fn a_question_is_measured_in_characters() {
        assert!(question(&"茶".repeat(MAX_QUESTION_CHARS)).is_ok());
        assert!(question(&"a".repeat(MAX_QUESTION_CHARS + 1)).is_err());
    }
}
