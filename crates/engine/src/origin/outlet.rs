//! The line from a fill's task to the client that started it.
//!
//! Nothing is sent before the first token, so that a failure up to then is still an ordinary HTTP error.

use std::time::{Duration, Instant};

use askonce_core::outcome::{CacheStatus, Outcome, Reason};
use tokio::sync::{mpsc, oneshot};

use super::Produced;
use crate::{Body, Error, Event, Events, RequestId, Response, Result, Timings};

/// The body, with the reason if it is a fallback.
type Head = Result<(Body, Option<Reason>)>;

pub(crate) struct Outlet {
    streams: bool,
    head: Option<oneshot::Sender<Head>>,
    rest: Option<mpsc::UnboundedSender<Event>>,
}

pub(crate) struct Delivery(oneshot::Receiver<Head>);

impl Outlet {
    pub fn new(streams: bool) -> (Self, Delivery) {
        let (head, delivery) = oneshot::channel();
        (Self { streams, head: Some(head), rest: None }, Delivery(delivery))
    }

    /// For a call that no client waits for.
    pub fn unheard() -> Self {
        Self { streams: false, head: None, rest: None }
    }

    pub fn streams(&self) -> bool {
        self.streams
    }

    pub fn has_begun(&self) -> bool {
        self.rest.is_some()
    }

    /// A client that has gone is no error: the fill goes on for the cache and the ledger.
    pub fn send(&mut self, event: Event) {
        if let Some(rest) = &self.rest {
            let _ = rest.send(event);
        } else if let Some(head) = self.head.take() {
            let (sender, receiver) = mpsc::unbounded_channel();
            self.rest = Some(sender);
            let _ = head.send(Ok((Body::Live(Events { first: Some(event), rest: Some(receiver) }), None)));
        }
    }

    pub fn finish(mut self, produced: Result<Produced>) {
        match self.head.take() {
            Some(head) => {
                let whole = |it: Produced| {
                    (it.completion.map_or(Body::Whole(it.answer), Body::Completion), it.fallback)
                };
                let _ = head.send(produced.map(whole));
            }
            None => self.send(produced.map_or_else(Event::Failed, |produced| Event::Done(produced.answer))),
        }
    }
}

impl Delivery {
    pub async fn respond(
        self,
        id: RequestId,
        mut outcome: Outcome,
        kb_version: i64,
        timings: Timings,
    ) -> Result<Response> {
        let started = Instant::now();
        let (body, fallback) = self.0.await.unwrap_or(Err(Error::Interrupted))?;
        if outcome.status() == CacheStatus::Miss {
            outcome.reason = fallback.unwrap_or(outcome.reason);
        }
        let timings = Timings { origin: Some(started.elapsed()), ..timings };
        Ok(Response { id, outcome, kb_version, age: Duration::ZERO, timings, body })
    }
}
