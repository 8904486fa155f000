//! A response planned in full as a list of steps, and played onto the connection.

use std::{collections::VecDeque, io, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use futures_util::stream;
use serde_json::{Value, json};
use tokio::{task::yield_now, time::sleep};

use super::{Behaviour, Gate, Usage, script::InFlight};

const KEEP_ALIVE_INTERVAL: Duration = Duration::from_millis(20);
const EVENT_STREAM: &str = "text/event-stream";

pub(super) enum Step {
    Send(Bytes),
    Wait(Duration),
    Hold(Gate),
    /// Sends these bytes again and again.
    KeepAlive(&'static str),
    Cut,
}

impl Step {
    pub fn event(data: impl std::fmt::Display) -> Self {
        Self::Send(format!("data: {data}\n\n").into())
    }
}

pub(super) struct Plan {
    pub status: u16,
    pub content_type: String,
    pub steps: VecDeque<Step>,
    pub usage: Usage,
}

impl Plan {
    pub fn new(content_type: &str, steps: impl IntoIterator<Item = Step>) -> Self {
        let steps = steps.into_iter().collect();
        Self { status: 200, content_type: content_type.into(), steps, usage: Usage::default() }
    }

    pub fn events(steps: Vec<Step>) -> Self {
        Self::new(EVENT_STREAM, steps)
    }

    pub fn json(body: &Value) -> Self {
        Self::new("application/json", [Step::Send(body.to_string().into())])
    }

    pub fn half_of_json(body: &Value) -> Self {
        let body = Bytes::from(body.to_string());
        Self::new("application/json", [Step::Send(body.slice(..body.len() / 2)), Step::Cut])
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self { status, ..Self::json(&error(message)) }
    }

    pub fn charging(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    pub async fn play(self, behaviour: &Behaviour, in_flight: InFlight) -> Response {
        let holds_later = self.steps.iter().any(|step| matches!(step, Step::Hold(_)));
        let before_status = async {
            if !behaviour.delay.is_zero() {
                sleep(behaviour.delay).await;
            }
            if let Some(gate) = behaviour.hold.as_ref().filter(|_| !holds_later) {
                gate.pass().await;
            }
        };
        tokio::select! {
            () = before_status => {}
            () = in_flight.stopped() => {}
        }

        let body = stream::unfold((self.steps, in_flight), |(mut steps, in_flight)| async move {
            let part = tokio::select! {
                biased;
                () = in_flight.stopped() => Err(io::Error::other("the provider was stopped")),
                part = next_part(&mut steps) => part?,
            };
            Some((part, (steps, in_flight)))
        });
        let mut response = Response::builder().status(self.status).header(CONTENT_TYPE, self.content_type);
        for (name, value) in &behaviour.headers {
            response = response.header(name, value);
        }
        response.body(Body::from_stream(body)).unwrap_or_else(|error| {
            (StatusCode::INTERNAL_SERVER_ERROR, format!("this behaviour cannot be played: {error}"))
                .into_response()
        })
    }
}

async fn next_part(steps: &mut VecDeque<Step>) -> Option<io::Result<Bytes>> {
    loop {
        match steps.pop_front()? {
            Step::Send(bytes) => return Some(Ok(bytes)),
            // Pausing at all makes the server write out what it has.
            Step::Wait(Duration::ZERO) => yield_now().await,
            Step::Wait(delay) => sleep(delay).await,
            Step::Hold(gate) => gate.pass().await,
            Step::KeepAlive(bytes) => {
                steps.push_front(Step::KeepAlive(bytes));
                sleep(KEEP_ALIVE_INTERVAL).await;
                return Some(Ok(bytes.into()));
            }
            Step::Cut => {
                // Or what came before the cut would be lost with it.
                yield_now().await;
                return Some(Err(io::Error::other("a scripted cut")));
            }
        }
    }
}

pub(super) fn error(message: &str) -> Value {
    json!({ "error": { "message": message, "type": "scripted_error", "param": null, "code": null } })
}
