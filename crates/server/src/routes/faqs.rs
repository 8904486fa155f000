//! FAQs, one at a time and by the file.

use askonce_core::{
    knowledge::Faq,
    names::{FaqId, KbName},
};
use askonce_engine::{ImportOptions, ImportReport};
use askonce_files::Format;
use axum::{http::header, response::NoContent};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Shared,
    error::ApiError,
    extract::{By, Path, Query, Upload},
    json::{self, Created, Json, JsonResult, List},
    openapi::Varied,
};

#[derive(Deserialize, JsonSchema)]
pub struct ExportOptions {
    /// `csv`, `xlsx` or, by default, `jsonl`.
    format: Option<String>,
}

pub async fn import(
    gateway: Shared,
    By(caller): By,
    Path(kb): Path<KbName>,
    Query(options): Query<ImportOptions>,
    Upload(file): Upload,
) -> JsonResult<ImportReport> {
    Ok(Json(gateway.engine.import_faqs(caller.actor(), &kb, file, options).await?))
}

pub async fn export(
    gateway: Shared,
    Path(kb): Path<KbName>,
    Query(options): Query<ExportOptions>,
) -> Result<Varied<Faq>, ApiError> {
    let format = options.format.map_or(Ok(Format::Jsonl), |name| name.parse());
    let format = format.map_err(|fault| ApiError::invalid("format", fault))?;
    let name = format!("attachment; filename=\"faqs.{}\"", format.extension());
    let headers = [(header::CONTENT_TYPE, format.media_type()), (header::CONTENT_DISPOSITION, &name)];
    Ok(Varied::of((headers, gateway.engine.export_faqs(&kb, format).await?)))
}

pub async fn list(gateway: Shared, Path(kb): Path<KbName>) -> JsonResult<List<Faq>> {
    Ok(json::list(gateway.engine.faqs(&kb).await?))
}

pub async fn create(
    gateway: Shared,
    By(caller): By,
    Path(kb): Path<KbName>,
    Json(faq): Json<Faq>,
) -> Result<Created<Faq>, ApiError> {
    Ok(Created(gateway.engine.create_faq(caller.actor(), &kb, faq).await?))
}

pub async fn read(gateway: Shared, Path((kb, id)): Path<(KbName, FaqId)>) -> JsonResult<Faq> {
    Ok(Json(gateway.engine.faq(&kb, &id).await?))
}

pub async fn put(
    gateway: Shared,
    By(caller): By,
    Path((kb, id)): Path<(KbName, FaqId)>,
    Json(faq): Json<Faq>,
) -> JsonResult<Faq> {
    Ok(Json(gateway.engine.put_faq(caller.actor(), &kb, id, faq).await?))
}

pub async fn delete(
    gateway: Shared,
    By(caller): By,
    Path((kb, id)): Path<(KbName, FaqId)>,
) -> Result<NoContent, ApiError> {
    gateway.engine.delete_faq(caller.actor(), &kb, &id).await?;
    Ok(NoContent)
}
