//! Knowledge bases and their versions.

use askonce_core::settings::Settings;
use askonce_engine::{HistoryEntry, JsonObject, KbSummary, Page, Restored, may};
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::ApiError,
    extract::{Global, Kb, Query},
    gateway::Shared,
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

pub async fn list(Global(admin): Global<may::ReadContent>) -> JsonResult<List<KbSummary>> {
    Ok(json::list(admin.kbs()))
}

pub async fn read(Kb(kb): Kb<may::ReadContent>) -> JsonResult<KbSummary> {
    Ok(Json(kb.summary()?))
}

pub async fn put(
    gateway: Shared,
    Kb(kb): Kb<may::Configure>,
    Json(settings): Json<GivenSettings>,
) -> Result<Warned<KbSummary>, ApiError> {
    let kb = kb.put_settings(settings.0).await?;
    Ok(Warned {
        warnings: Vec::from_iter(gateway.engine.admin().budget_warning(kb.settings.budget)),
        value: kb,
    })
}

pub async fn delete(Kb(kb): Kb<may::Configure>) -> Result<NoContent, ApiError> {
    kb.delete().await?;
    Ok(NoContent)
}

pub async fn bump(Kb(kb): Kb<may::EditContent>) -> JsonResult<Bumped> {
    Ok(Json(Bumped { version: kb.bump().await? }))
}

pub async fn history(
    Kb(kb): Kb<may::ReadContent>,
    Query(page): Query<Page>,
) -> JsonResult<List<HistoryEntry>> {
    Ok(json::list(kb.history(page).await?))
}

pub async fn restore(Kb(kb): Kb<may::EditContent>, Json(to): Json<Restoring>) -> JsonResult<Restored> {
    Ok(Json(kb.restore(to.revision).await?))
}
