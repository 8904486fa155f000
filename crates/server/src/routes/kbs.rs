//! Knowledge bases and their versions.

use askonce_core::names::KbName;
use askonce_engine::{JsonObject, KbSummary};
use axum::http::StatusCode;
use serde::Serialize;

use crate::{
    Shared,
    error::ApiError,
    extract::{Caller, Path},
    json::{self, Json, JsonResult, List},
};

#[derive(Serialize)]
pub struct Bumped {
    version: i64,
}

pub async fn list(gateway: Shared) -> JsonResult<List<KbSummary>> {
    Ok(json::list(gateway.engine.kbs().await?))
}

pub async fn read(gateway: Shared, Path(kb): Path<KbName>) -> JsonResult<KbSummary> {
    Ok(Json(gateway.engine.kb(&kb).await?))
}

pub async fn put(
    gateway: Shared,
    Caller(actor): Caller,
    Path(kb): Path<KbName>,
    Json(settings): Json<JsonObject>,
) -> JsonResult<KbSummary> {
    Ok(Json(gateway.engine.put_kb(&actor, &kb, settings).await?))
}

pub async fn delete(gateway: Shared, Path(kb): Path<KbName>) -> Result<StatusCode, ApiError> {
    gateway.engine.delete_kb(&kb).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn bump(gateway: Shared, Caller(actor): Caller, Path(kb): Path<KbName>) -> JsonResult<Bumped> {
    Ok(Json(Bumped { version: gateway.engine.bump(&actor, &kb).await? }))
}
