//! The line from a fill's task to the client that started it.
//!
//! Nothing is sent before the first token, so that a failure up to then is still an ordinary HTTP error.

use std::time::{Duration, Instant};

use askonce_core::outcome::{CacheStatus, Outcome, Reason};
use tokio::sync::{mpsc, oneshot};

use super::Produced;
use crate::{Body, Error, Event, Events, RequestId, Response, Result, Timings};

/// How an answer falls short of the one that was asked for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shortfall {
    pub reason: Reason,
    /// Set for an expired answer.
    pub age: Option<Duration>,
}

impl Shortfall {
    pub fn of(reason: Reason) -> Self {
        Self { reason, age: None }
    }

    pub fn mark(&self, Response { outcome, age, .. }: &mut Response) {
        if outcome.status() == CacheStatus::Miss {
            outcome.reason = self.reason;
        }
        // With no origin to ask, no need to, or a refusal, nothing better was to be had.
        outcome.degraded =
            !matches!(self.reason, Reason::NoOrigin | Reason::NothingRelevant | Reason::ContentFilter);
        outcome.stale |= self.age.is_some();
        *age = self.age.unwrap_or_default();
    }
}

type Head = Result<(Body, Option<Shortfall>)>;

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
    pub fn send(&mut self, event: Event, downgrade: Option<Reason>) {
        if let Some(rest) = &self.rest {
            let _ = rest.send(event);
        } else if let Some(head) = self.head.take() {
            let (sender, receiver) = mpsc::unbounded_channel();
            self.rest = Some(sender);
            let events = Events { first: Some(event), rest: Some(receiver), turn: None };
            let _ = head.send(Ok((Body::Live(events), downgrade.map(Shortfall::of))));
        }
    }

    pub fn finish(mut self, produced: Result<Produced>) {
        match self.head.take() {
            Some(head) => {
                let whole = |it: Produced| {
                    let shortfall =
                        it.shortfall.or(it.is_unasked.then_some(Shortfall::of(Reason::NothingRelevant)));
                    (it.completion.map_or(Body::Whole(it.answer), Body::Completion), shortfall)
                };
                let _ = head.send(produced.map(whole));
            }
            None => {
                self.send(produced.map_or_else(Event::Failed, |produced| Event::Done(produced.answer)), None)
            }
        }
    }
}

impl Delivery {
    pub async fn respond(
        self,
        id: RequestId,
        outcome: Outcome,
        kb_version: i64,
        timings: Timings,
    ) -> Result<Response> {
        let started = Instant::now();
        let (body, shortfall) = self.0.await.unwrap_or(Err(Error::Interrupted))?;
        let timings = Timings { origin: Some(started.elapsed()), ..timings };
        let mut response =
            Response { id, outcome, kb_version, age: Duration::ZERO, timings, body, repeat: None };
        shortfall.inspect(|shortfall| shortfall.mark(&mut response));
        Ok(response)
    }
}
