//! Documents, for the operators who write them and the clients who follow a source.

use askonce_core::{
    knowledge::Document,
    names::{DocumentId, KbName},
};
use askonce_engine::DocumentSummary;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Shared,
    envelope::Sender,
    error::ApiError,
    extract::{By, Path, Query, Upload},
    json::{self, Json, JsonResult, List},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileQuery {
    /// The file's name, whose extension says what it is.
    name: String,
    /// By default the name without its extension.
    id: Option<DocumentId>,
    encoding: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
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
    By(caller): By,
    Path((kb, id)): Path<(KbName, DocumentId)>,
    Json(document): Json<Document>,
) -> JsonResult<DocumentSummary> {
    Ok(Json(gateway.engine.put_document(caller.actor(), &kb, &id, document).await?))
}

pub async fn import(
    gateway: Shared,
    By(caller): By,
    Path(kb): Path<KbName>,
    Query(FileQuery { name, id, encoding }): Query<FileQuery>,
    Upload(file): Upload,
) -> JsonResult<DocumentSummary> {
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let id = id.map_or_else(|| stem.parse(), Ok).map_err(|fault| ApiError::invalid("name", fault))?;
    Ok(Json(
        gateway.engine.import_document(caller.actor(), &kb, &id, &name, file, encoding.as_deref()).await?,
    ))
}

pub async fn delete(
    gateway: Shared,
    By(caller): By,
    Path((kb, id)): Path<(KbName, DocumentId)>,
) -> Result<NoContent, ApiError> {
    gateway.engine.delete_document(caller.actor(), &kb, &id).await?;
    Ok(NoContent)
}
