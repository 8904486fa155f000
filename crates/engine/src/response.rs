//! What the pipeline hands back to the endpoints.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use askonce_core::{
    answer::Answer, fence::Stamp, ids::IntentId, names::KbName, outcome::Outcome, scope::ExactKey,
    time::Moment, turns::Said,
};
use askonce_providers::{Catalog, Chunk};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use tokio::sync::mpsc;

use crate::{access::Caller, error::Error, request_id::RequestId};

pub struct Response {
    pub id: RequestId,
    pub outcome: Outcome,
    pub kb_version: i64,
    /// Since the answer was generated. Zero for an FAQ and for a miss.
    pub age: Duration,
    pub timings: Timings,
    pub body: Body,
    /// For a memory hit whose metadata asked for it.
    pub repeat: Option<Box<Repeat>>,
}

/// A memory hit that the same request may be given again, for as long as nothing changes.
#[derive(Debug)]
pub struct Repeat {
    pub(crate) kb: KbName,
    pub(crate) caller: Caller,
    pub(crate) stamp: Stamp,
    pub(crate) catalog: Weak<Catalog>,
    pub(crate) key: ExactKey,
    pub(crate) intent: IntentId,
    pub(crate) answer: Arc<Answer>,
    pub(crate) until: Moment,
    pub(crate) is_for_anyone: bool,
    /// Set if it was a turn of a conversation.
    pub(crate) said: Option<Arc<Said>>,
}

impl Repeat {
    /// Whether the customer and the conversation that a request names may be others.
    pub fn is_for_anyone(&self) -> bool {
        self.is_for_anyone
    }
}

/// Time spent in each step that ran, for `Server-Timing`. For a stream, `origin` ends at the first token.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    pub exact: Option<Duration>,
    pub embed: Option<Duration>,
    pub semantic: Option<Duration>,
    pub verified: Option<Duration>,
    pub origin: Option<Duration>,
}

pub enum Body {
    /// A finished answer, which the server puts in its own shape and streams if the client asked.
    Whole(Arc<Answer>),
    /// Chat only.
    Completion(Relayed),
    /// Only for a client that asked for a stream.
    Live(Events),
}

/// A provider's whole reply.
#[derive(Clone)]
pub struct Relayed {
    pub json: Bytes,
    /// It is no chat completion, but in the protocol of the request's `native`.
    pub is_native: bool,
}

#[derive(Debug)]
pub enum Event {
    /// `/v1/ask`: the next piece of the answer's text.
    Text(String),
    /// Chat: the provider's next chunk, the one with the usage included.
    Chunk(Chunk),
    /// The stream is complete. The pieces of `Text` add up to this answer's text.
    Done(Arc<Answer>),
    /// The stream broke, and what was sent is not a whole answer.
    Failed(Error),
}

/// An answer being written. Its last event is `Done` or `Failed`. Dropping it does not stop the fill.
///
/// The queue needs no bound of its own, as the size of a provider's stream has one; a client that stops
/// reading therefore holds up nobody.
pub struct Events {
    pub(crate) first: Option<Event>,
    pub(crate) rest: Option<mpsc::UnboundedReceiver<Event>>,
    /// Runs once the answer is whole, and may add an action to it.
    pub(crate) on_done: Option<OnDone>,
}

type OnDone = Box<dyn FnOnce(Arc<Answer>) -> BoxFuture<'static, Arc<Answer>> + Send + Sync>;

impl Events {
    pub async fn next(&mut self) -> Option<Event> {
        let mut event = match self.first.take() {
            Some(event) => event,
            None => self.rest.as_mut()?.recv().await.unwrap_or(Event::Failed(Error::Interrupted)),
        };
        if matches!(event, Event::Done(_) | Event::Failed(_)) {
            self.rest = None;
        }
        if let Event::Done(answer) = &mut event
            && let Some(on_done) = self.on_done.take()
        {
            *answer = on_done(Arc::clone(answer)).await;
        }
        Some(event)
    }
}
