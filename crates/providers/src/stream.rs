//! A streamed completion, handed on chunk by chunk and put together on the way.

use std::{collections::VecDeque, num::NonZeroUsize, sync::Arc, time::Duration};

use bytes::Bytes;
use reqwest::{Response, header::CONTENT_TYPE};
use serde_json::{Value, json};
use sse_core::{SseDecoder, SseEvent};

use crate::{
    Credentials, Failure, JsonObject, Reply,
    failure::object_or_failure,
    http::{self, Deadline},
    limits,
    merge::Gathered,
    reply::{Assembly, read_completion},
    usage::estimate_input,
};

const EVENT_LIMIT: NonZeroUsize = NonZeroUsize::new(limits::COMPLETION_BYTES).unwrap();
/// How long to wait after `[DONE]` for the end of the body, without which the connection is not reused.
const LINGER: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk {
    /// The JSON on one line: as it came, unless thinking had to be moved out of its content.
    pub data: String,
    /// What it adds to the content of choice 0.
    pub text: String,
    /// It has usage and no choices, which a client expects only if it asked for usage.
    pub usage_only: bool,
    /// It holds text, reasoning, a tool call, a refusal or a finish reason: more than a role.
    pub has_output: bool,
}

/// Dropping it hangs up on the provider.
#[derive(Debug)]
pub struct ChatStream {
    source: Source,
    credentials: Arc<Credentials>,
    assembly: Assembly,
    choices_asked: usize,
    /// The first token's deadline, until there is output. Then `end`.
    deadline: Deadline,
    end: Deadline,
    outcome: Option<Result<(), Failure>>,
}

#[derive(Debug)]
enum Source {
    Events(Box<Events>),
    /// The provider ignored `stream`, and these chunks were made from its completion.
    Whole(VecDeque<String>),
}

enum Event {
    Data(String),
    Done,
    /// The body ended in good order but without `[DONE]`, which not every provider sends.
    Closed,
}

impl ChatStream {
    pub(crate) async fn open(
        response: Response,
        request: &JsonObject,
        starts_thinking: bool,
        credentials: Arc<Credentials>,
        first_token: Deadline,
        end: Deadline,
    ) -> Result<Self, Failure> {
        let source = if has_type(&response, "application/json") {
            let body = http::read_body(response, limits::COMPLETION_BYTES, first_token).await?;
            Source::Whole(as_chunks(read_completion(&body)?))
        } else {
            let decoder = SseDecoder::with_limit(EVENT_LIMIT);
            Source::Events(Box::new(Events { response, decoder, unread: Bytes::new(), bytes: 0, any: false }))
        };
        Ok(Self {
            source,
            credentials,
            assembly: Assembly::new(estimate_input(request), starts_thinking),
            choices_asked: request.get("n").and_then(Value::as_u64).map_or(1, |n| n.max(1) as usize),
            deadline: first_token,
            end,
            outcome: None,
        })
    }

    /// Gives `Ok(None)` only once every choice has a finish reason and the stream has ended in good
    /// order. The end, or the failure, is repeated on every later call. Cancel safe.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Failure> {
        if let Some(outcome) = &self.outcome {
            return outcome.clone().map(|()| None);
        }
        let step = self.advance().await.map_err(|failure| self.credentials.mask_failure(failure));
        if !matches!(step, Ok(Some(_))) {
            self.outcome = Some(step.clone().map(drop));
        }
        step
    }

    /// What has arrived so far, with its tokens. It is never complete unless the stream ended properly.
    pub fn reply(&self) -> Reply {
        let reply = self.assembly.reply();
        Reply { finish: reply.finish.filter(|_| matches!(self.outcome, Some(Ok(())))), ..reply }
    }

    /// Reads all of it into the completion that a call without a stream would have got.
    pub(crate) async fn into_completion(mut self) -> Result<(JsonObject, Reply), Failure> {
        let mut gathered = Gathered::default();
        while let Some(chunk) = self.next().await? {
            gathered.add(&object_or_failure(chunk.data.as_bytes())?);
        }
        Ok((gathered.into_completion(), self.reply()))
    }

    async fn advance(&mut self) -> Result<Option<Chunk>, Failure> {
        let event = match &mut self.source {
            Source::Events(events) => events.next(self.deadline).await?,
            Source::Whole(chunks) => chunks.pop_front().map_or(Event::Done, Event::Data),
        };
        let data = match event {
            Event::Data(data) => data,
            Event::Done if self.assembly.has_finished(1) => return Ok(None),
            Event::Closed if self.assembly.has_finished(self.choices_asked) => return Ok(None),
            Event::Done | Event::Closed => return Err(Failure::Cut),
        };
        let mut chunk = object_or_failure(data.as_bytes())?;
        let added = self.assembly.add_chunk(&mut chunk)?;
        let data = if added.is_rewritten { Value::Object(chunk).to_string() } else { data };
        if added.has_output {
            self.deadline = self.end;
        }
        // In valid JSON a line break can only stand between tokens.
        let data = if data.contains('\n') { data.replace('\n', " ") } else { data };
        Ok(Some(Chunk { data, text: added.text, usage_only: added.usage_only, has_output: added.has_output }))
    }
}

#[derive(Debug)]
struct Events {
    response: Response,
    decoder: SseDecoder,
    unread: Bytes,
    bytes: usize,
    any: bool,
}

impl Events {
    async fn next(&mut self, deadline: Deadline) -> Result<Event, Failure> {
        loop {
            while let Some(event) = self.decoder.next(&mut self.unread) {
                let event = event.map_err(|_| Failure::too_large(EVENT_LIMIT.get()))?;
                let SseEvent::Message(message) = event else { continue };
                self.any = true;
                match (&*message.event, message.data.trim()) {
                    ("error", _) => return Err(Failure::ErrorBody(message.data.into())),
                    ("ping", _) | (_, "") => {}
                    (_, "[DONE]") => {
                        // Put back, so that it is read again if this wait is cancelled.
                        self.unread = Bytes::from_static(b"data: [DONE]\n\n");
                        let _ = http::read_some(&mut self.response, Deadline::after(LINGER)).await;
                        return Ok(Event::Done);
                    }
                    _ => return Ok(Event::Data(message.data)),
                }
            }
            match http::read_some(&mut self.response, deadline).await? {
                Some(part) => self.unread = part,
                None if self.any || has_type(&self.response, "text/event-stream") => {
                    return Ok(Event::Closed);
                }
                None => return Err(Failure::malformed("it is neither an event stream nor JSON")),
            }
            self.bytes += self.unread.len();
            if self.bytes > limits::STREAM_BYTES {
                return Err(Failure::too_large(limits::STREAM_BYTES));
            }
        }
    }
}

fn has_type(response: &Response, media_type: &str) -> bool {
    let header = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    header
        .and_then(|value| value.split(';').next())
        .is_some_and(|name| name.trim().eq_ignore_ascii_case(media_type))
}

/// The chunks that a completion would have been: all its choices, then its usage.
fn as_chunks(mut completion: JsonObject) -> VecDeque<String> {
    let usage = completion.shift_remove("usage").filter(Value::is_object);
    completion.insert("object".into(), "chat.completion.chunk".into());
    let mut chunk = Value::Object(completion);
    for choice in chunk["choices"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        let mut delta = choice.shift_remove("message").unwrap_or_else(|| json!({}));
        let calls = delta.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
        for (index, call) in calls.filter_map(Value::as_object_mut).enumerate() {
            call.insert("index".into(), index.into());
        }
        choice.insert("delta".into(), delta);
    }
    let mut chunks = VecDeque::from([chunk.to_string()]);
    if let Some(usage) = usage {
        chunk["choices"] = json!([]);
        chunk["usage"] = usage;
        chunks.push_back(chunk.to_string());
    }
    chunks
}
