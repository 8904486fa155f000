//! `/v1/chat/completions`: works out whom a request is for, its template, and whether a later turn may hit as a first one.

use std::sync::Arc;

use askonce_core::{cache_control::CacheControl, names::CustomerId, outcome::Tier};
use askonce_providers::JsonObject;
use futures_util::future::BoxFuture;

use super::{Endpoints, person::wants_person};
use crate::{
    error::{Error, Result},
    pipeline::{Delivery, StaleFallback},
    query::{Asker, Endpoint, Query},
    request::{ChatRequest, Metadata},
    response::Response,
    snapshots::Snapshot,
};

impl Endpoints {
    pub fn chat(self: &Arc<Self>, request: ChatRequest) -> BoxFuture<'_, Result<Response>> {
        Box::pin(self.chat_in_time(request))
    }

    async fn chat_in_time(self: &Arc<Self>, request: ChatRequest) -> Result<Response> {
        let kb = self.open_kb(&request.metadata)?;
        let count = self.counter(&kb, &request.metadata);
        let Some(deadline) = request.metadata.deadline else {
            return self.chat_in_full(kb, request, None).await.inspect(count);
        };
        let plain = self.queries.chat(
            Arc::clone(&kb),
            request.metadata.clone(),
            request.body.clone(),
            Asker::default(),
        )?;
        let this = Arc::clone(self);
        let work = |stale| async move { this.chat_in_full(kb, request, Some(stale)).await };
        Box::pin(self.pipeline.by_deadline(deadline, &plain, work)).await.inspect(count)
    }

    async fn chat_in_full(
        &self,
        kb: Arc<Snapshot>,
        request: ChatRequest,
        stale: Option<StaleFallback>,
    ) -> Result<Response> {
        let ChatRequest { metadata, mut body } = request;
        let is_personal = kb.settings.varies_by_customer();
        let customer = body.user().filter(|_| is_personal).map(str::parse::<CustomerId>).transpose();
        let customer = customer.map_err(|fault| Error::invalid("user", fault))?;
        let mut asker = self.customers.asker(&kb, customer.as_ref(), JsonObject::new()).await;
        if !asker.attributes.is_empty() {
            asker.attributes.sort_keys();
            body.add_profile(&asker.attributes);
        }
        let body = self.templates.apply(&kb, metadata.caller.actor(), body);
        let template = body.reading().map(|reading| reading.id);
        let delivery =
            Delivery { stream: body.streams(), repeats: metadata.repeats && template.is_none(), stale };
        let response = self.answer_any_turn(self.queries.chat(kb, metadata, body, asker)?, delivery).await?;
        template.into_iter().for_each(|id| self.templates.count(id, response.outcome.tier != Tier::Origin));
        Ok(response)
    }

    async fn answer_any_turn(&self, query: Arc<Query>, delivery: Delivery) -> Result<Response> {
        if let Some(response) = wants_person(&query).then(|| self.pass_to_person(&query)).flatten() {
            return Ok(response);
        }
        if let Some(first_turn) = self.as_first_turn(&query)?
            && let Ok(hit) =
                Box::pin(self.pipeline.answer(first_turn, &Delivery { stale: None, ..delivery })).await
        {
            return Ok(hit);
        }
        self.pipeline.answer(query, &delivery).await
    }

    /// It only reads: an answer that is made with the history stays with that history.
    fn as_first_turn(&self, query: &Query) -> Result<Option<Arc<Query>>> {
        let Endpoint::Chat(body) = &query.endpoint else { return Ok(None) };
        let Some(body) = query.reads_memory().then(|| body.as_first_turn(&query.question)).flatten() else {
            return Ok(None);
        };
        let control = CacheControl { only_if_cached: true, ..query.metadata.control };
        let metadata = Metadata { control, ..query.metadata.clone() };
        self.queries.chat(Arc::clone(&query.kb), metadata, body, query.asker.clone()).map(Some)
    }
}
