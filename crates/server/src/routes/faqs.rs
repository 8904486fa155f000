//! FAQs, one at a time and by the file.

use askonce_core::{
    knowledge::Faq,
    names::{FaqId, KbName},
};
use askonce_engine::{ImportOptions, ImportReport};
use axum::{
    http::{StatusCode, header},
    response::IntoResponse,
};
use serde::Deserialize;

use crate::{
    Shared,
    error::ApiError,
    extract::{Caller, Path, Query, Upload},
    json::{self, Json, JsonResult, List},
};

#[derive(Deserialize)]
pub struct ExportOptions {
    #[serde(default)]
    format: ExportFormat,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ExportFormat {
    #[default]
    Jsonl,
}

pub async fn import(
    gateway: Shared,
    Caller(actor): Caller,
    Path(kb): Path<KbName>,
    Query(options): Query<ImportOptions>,
    Upload(file): Upload,
) -> JsonResult<ImportReport> {
    Ok(Json(gateway.engine.import_faqs(&actor, &kb, file, options).await?))
}

pub async fn export(
    gateway: Shared,
    Path(kb): Path<KbName>,
    Query(options): Query<ExportOptions>,
) -> Result<impl IntoResponse, ApiError> {
    let media_type = match options.format {
        ExportFormat::Jsonl => "application/x-ndjson; charset=utf-8",
    };
    Ok(([(header::CONTENT_TYPE, media_type)], gateway.engine.export_faqs(&kb).await?))
}

pub async fn list(gateway: Shared, Path(kb): Path<KbName>) -> JsonResult<List<Faq>> {
    Ok(json::list(gateway.engine.faqs(&kb).await?))
}

pub async fn create(
    gateway: Shared,
    Caller(actor): Caller,
    Path(kb): Path<KbName>,
    Json(faq): Json<Faq>,
) -> Result<(StatusCode, Json<Faq>), ApiError> {
    Ok((StatusCode::CREATED, Json(gateway.engine.create_faq(&actor, &kb, faq).await?)))
}

pub async fn read(gateway: Shared, Path((kb, id)): Path<(KbName, FaqId)>) -> JsonResult<Faq> {
    Ok(Json(gateway.engine.faq(&kb, &id).await?))
}

pub async fn put(
    gateway: Shared,
    Caller(actor): Caller,
    Path((kb, id)): Path<(KbName, FaqId)>,
    Json(faq): Json<Faq>,
) -> JsonResult<Faq> {
    Ok(Json(gateway.engine.put_faq(&actor, &kb, id, faq).await?))
}

pub async fn delete(
    gateway: Shared,
    Caller(actor): Caller,
    Path((kb, id)): Path<(KbName, FaqId)>,
) -> Result<StatusCode, ApiError> {
    gateway.engine.delete_faq(&actor, &kb, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
