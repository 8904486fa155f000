//! Knowledge bases and their versions.

use askonce_core::{names::KbName, settings::Settings};
use askonce_engine::{HistoryEntry, JsonObject, KbSummary, Page, Restored};
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Shared,
    error::ApiError,
    extract::{By, Path, Query},
    json::{self, Json, JsonResult, List},
    warnings::Warned,
};

/// The engine checks them, as only it knows the models.
#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct GivenSettings(#[schemars(with = "Settings")] JsonObject);

#[derive(Serialize, JsonSchema)]
pub struct Bumped {
    version: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Restoring {
    revision: i64,
}

pub async fn list(gateway: Shared, By(caller): By) -> JsonResult<List<KbSummary>> {
    Ok(json::list(gateway.engine.kbs(&caller)))
}

pub async fn read(gateway: Shared, By(caller): By, Path(kb): Path<KbName>) -> JsonResult<KbSummary> {
    Ok(Json(gateway.engine.kb(&caller, &kb)?))
}

pub async fn put(
    gateway: Shared,
    By(caller): By,
    Path(kb): Path<KbName>,
    Json(settings): Json<GivenSettings>,
) -> Result<Warned<KbSummary>, ApiError> {
    let kb = gateway.engine.put_kb(&caller, &kb, settings.0).await?;
    Ok(Warned { warnings: Vec::from_iter(gateway.engine.budget_warning(kb.settings.budget)), value: kb })
}

pub async fn delete(gateway: Shared, Path(kb): Path<KbName>) -> Result<NoContent, ApiError> {
    gateway.engine.delete_kb(&kb).await?;
    Ok(NoContent)
}

pub async fn bump(gateway: Shared, By(caller): By, Path(kb): Path<KbName>) -> JsonResult<Bumped> {
    Ok(Json(Bumped { version: gateway.engine.bump(caller.actor(), &kb).await? }))
}

pub async fn history(
    gateway: Shared,
    Path(kb): Path<KbName>,
    Query(page): Query<Page>,
) -> JsonResult<List<HistoryEntry>> {
    Ok(json::list(gateway.engine.history(&kb, page).await?))
}

pub async fn restore(
    gateway: Shared,
    By(caller): By,
    Path(kb): Path<KbName>,
    Json(to): Json<Restoring>,
) -> JsonResult<Restored> {
    Ok(Json(gateway.engine.restore(caller.actor(), &kb, to.revision).await?))
}
