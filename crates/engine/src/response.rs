//! What the pipeline hands back to the front doors.

use std::{sync::Arc, time::Duration};

use askonce_core::{answer::Answer, outcome::Outcome};
use askonce_providers::Chunk;
use bytes::Bytes;
use tokio::sync::mpsc;

use crate::{Error, Repeat, RequestId, customers::OpenTurn};

#[derive(Debug)]
pub struct Response {
    pub id: RequestId,
    pub outcome: Outcome,
    pub kb_version: i64,
    /// Since the answer was generated. Zero for an FAQ and for a miss.
    pub age: Duration,
    pub timings: Timings,
    pub body: Body,
    /// For a memory hit whose envelope asked for it.
    pub repeat: Option<Box<Repeat>>,
}

/// Time spent in each step that ran, for `Server-Timing`. For a stream, `origin` ends at the first token.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    pub exact: Option<Duration>,
    pub embed: Option<Duration>,
    pub semantic: Option<Duration>,
    pub origin: Option<Duration>,
}

#[derive(Debug)]
pub enum Body {
    /// A finished answer, which the door puts in its own shape and streams if the client asked.
    Whole(Arc<Answer>),
    /// Chat door only: the provider's JSON as it came.
    Completion(Bytes),
    /// Only for a client that asked for a stream.
    Live(Events),
}

#[derive(Debug)]
pub enum Event {
    /// Ask door: the next piece of the answer's text.
    Text(String),
    /// Chat door: the provider's next chunk, the one with the usage included.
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
#[derive(Debug)]
pub struct Events {
    pub(crate) first: Option<Event>,
    pub(crate) rest: Option<mpsc::UnboundedReceiver<Event>>,
    /// The turn that is remembered once the answer is whole.
    pub(crate) turn: Option<Box<OpenTurn>>,
}

impl Events {
    pub async fn next(&mut self) -> Option<Event> {
        let event = match self.first.take() {
            Some(event) => event,
            None => self.rest.as_mut()?.recv().await.unwrap_or(Event::Failed(Error::Interrupted)),
        };
        if matches!(event, Event::Done(_) | Event::Failed(_)) {
            self.rest = None;
        }
        if let Event::Done(answer) = &event
            && let Some(turn) = self.turn.take()
        {
            turn.close(answer).await;
        }
        Some(event)
    }
}
