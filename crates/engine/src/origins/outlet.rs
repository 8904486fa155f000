//! The line from a fill's task to the client that started it.
//!
//! Nothing is sent before the first token, so that a failure up to then is still an ordinary HTTP error.

use askonce_core::outcome::Reason;
use tokio::sync::{mpsc, oneshot};

use super::produced::{Produced, Shortfall};
use crate::{
    error::Result,
    response::{Body, Event, Events},
};

/// What a response begins with.
type Head = Result<(Body, Option<Shortfall>)>;

pub(crate) struct Outlet {
    streams: bool,
    head: Option<oneshot::Sender<Head>>,
    rest: Option<mpsc::UnboundedSender<Event>>,
}

impl Outlet {
    pub fn new(streams: bool) -> (Self, oneshot::Receiver<Head>) {
        let (head, delivery) = oneshot::channel();
        (Self { streams, head: Some(head), rest: None }, delivery)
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
            let events = Events { first: Some(event), rest: Some(receiver), on_done: None };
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
