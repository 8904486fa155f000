//! What clients call. Each endpoint turns its request into a query for the one pipeline.
//!
//! The two that ask it return boxed futures: an `async fn` is compiled again in each crate that awaits it.

mod ask;
mod chat;
mod embeddings;
mod pass_through;
pub(crate) mod person;
#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Instant};

use askonce_core::names::{ConversationId, CustomerId, KbName};
use futures_util::future::BoxFuture;

use crate::{
    access::{Caller, Limits},
    customers::Customers,
    error::Result,
    models::{Embeddings, Models},
    pipeline::Pipeline,
    query::builder::QueryBuilder,
    request::Metadata,
    request_id::RequestId,
    response::{Repeat, Response},
    snapshots::{Snapshot, Snapshots},
    templates::Templates,
};

pub struct Endpoints {
    pub(crate) snapshots: Arc<Snapshots>,
    pub(crate) limits: Arc<Limits>,
    pub(crate) models: Arc<Models>,
    pub(crate) embeddings: Arc<Embeddings>,
    pub(crate) templates: Arc<Templates>,
    pub(crate) queries: QueryBuilder,
    pub(crate) customers: Arc<Customers>,
    pub(crate) pipeline: Arc<Pipeline>,
}

impl Endpoints {
    /// Counts the request and the hit and gives its id, unless anything has changed since it was first served, or the
    /// caller is over its limit.
    pub fn repeat(&self, repeat: &Repeat, caller: &Caller, received: Instant) -> Option<RequestId> {
        repeat.said.is_none().then(|| self.serve_again(repeat, caller, received))?
    }

    /// As [`Self::repeat`], as the next turn of a conversation, unless its earlier ones bear on the question.
    pub fn repeat_in<'a>(
        &'a self,
        conversation: ConversationId,
        customer: Option<CustomerId>,
        repeat: &'a Repeat,
        caller: &'a Caller,
        received: Instant,
    ) -> BoxFuture<'a, Option<RequestId>> {
        Box::pin(async move {
            let Customers { conversations, handoffs, .. } = &*self.customers;
            let (kb, said) = (self.snapshots.get(&repeat.kb).ok()?, repeat.said.as_ref()?);
            let conversation = conversations.of(&kb, caller, caller.customer(customer).ok()?, conversation);
            let turn = conversations.open_answered_turn(said, conversation).await?;
            let id = self.serve_again(repeat, caller, received)?;
            handoffs.close_turn(turn, id, Arc::clone(&repeat.answer), false).await;
            Some(id)
        })
    }

    fn serve_again(&self, repeat: &Repeat, caller: &Caller, received: Instant) -> Option<RequestId> {
        // After a reload, the model that it names may be another, or gone.
        std::ptr::eq(repeat.catalog.as_ptr(), Arc::as_ptr(&self.queries.catalog.load())).then_some(())?;
        let kb = self.pipeline.responder.kb_if_unchanged(repeat, caller)?;
        self.limits.count_request(caller).ok()?;
        Some(self.pipeline.responder.repeat(&kb, repeat, received))
    }

    /// With its customer's details masked by the knowledge base's rules.
    pub fn masked(&self, kb: &KbName, text: &str) -> Option<String> {
        Some(self.snapshots.get(kb).ok()?.rules.detector.mask(text).to_string())
    }

    fn open_kb(&self, metadata: &Metadata) -> Result<Arc<Snapshot>> {
        metadata.caller.require_kb(&metadata.kb)?;
        self.snapshots.get(&metadata.kb)
    }

    /// Counts an answer to the request that `metadata` came with.
    fn counter(&self, kb: &Arc<Snapshot>, metadata: &Metadata) -> impl FnOnce(&Response) + use<'_> {
        let (kb, caller, received) = (Arc::clone(kb), metadata.caller.clone(), metadata.received);
        move |response| self.pipeline.responder.count(&kb, &caller, received, response.outcome)
    }
}
