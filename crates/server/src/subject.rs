//! Tells the log what a request was about.

use askonce_core::names::KbName;
use askonce_engine::Error;
use axum::response::{IntoResponse, Response};

use crate::{error::ApiError, gateway::Gateway, openapi::Varied};

/// What a route adds to its request's log line.
#[derive(Clone)]
pub struct Subject {
    pub kb: KbName,
    pub question: Option<String>,
}

impl Gateway {
    pub fn subject(&self, kb: &KbName, question: impl FnOnce() -> Option<String>) -> Subject {
        let question = self.config.log_questions.then(question).flatten();
        Subject {
            kb: kb.clone(),
            question: question.and_then(|text| self.engine.endpoints().masked(kb, &text)),
        }
    }
}

/// Names the subject in the request's log line, whether or not the engine answered.
pub fn about<T>(subject: Subject, result: Result<Response, Error>) -> Varied<T> {
    let mut response = result.unwrap_or_else(|error| ApiError::from(error).into_response());
    response.extensions_mut().insert(subject);
    Varied::of(response)
}
