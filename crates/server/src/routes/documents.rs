//! Documents, for the operators who write them and the clients who follow a source.

use askonce_core::{
    knowledge::Document,
    names::{DocumentId, KbName},
};
use askonce_engine::DocumentSummary;
use axum::http::StatusCode;
use serde::Deserialize;

use crate::{
    Shared,
    envelope::Sender,
    error::ApiError,
    extract::{Caller, Path, Query},
    json::{self, Json, JsonResult, List},
};

#[derive(Deserialize)]
pub struct SourceQuery {
    kb: Option<KbName>,
}

pub async fn read_source(
    gateway: Shared,
    sender: Sender,
    Path(id): Path<DocumentId>,
    Query(query): Query<SourceQuery>,
) -> JsonResult<Document> {
    Ok(Json(gateway.engine.document(&sender.envelope(query.kb)?.kb, &id).await?))
}

pub async fn list(gateway: Shared, Path(kb): Path<KbName>) -> JsonResult<List<DocumentSummary>> {
    Ok(json::list(gateway.engine.documents(&kb).await?))
}

pub async fn read(gateway: Shared, Path((kb, id)): Path<(KbName, DocumentId)>) -> JsonResult<Document> {
    Ok(Json(gateway.engine.document(&kb, &id).await?))
}

pub async fn put(
    gateway: Shared,
    Caller(actor): Caller,
    Path((kb, id)): Path<(KbName, DocumentId)>,
    Json(document): Json<Document>,
) -> JsonResult<DocumentSummary> {
    Ok(Json(gateway.engine.put_document(&actor, &kb, &id, document).await?))
}

pub async fn delete(
    gateway: Shared,
    Caller(actor): Caller,
    Path((kb, id)): Path<(KbName, DocumentId)>,
) -> Result<StatusCode, ApiError> {
    gateway.engine.delete_document(&actor, &kb, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
