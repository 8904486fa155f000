//! What the matcher has learned, and the ways to correct it.

use askonce_core::{knowledge::Faq, names::KbName};
use askonce_engine::{
    ExplainRequest, Explanation, IntentDetail, IntentSummary, MatchingReport, Page, Promotion,
};
use axum::response::NoContent;

use super::row_id;
use crate::{
    Shared,
    error::ApiError,
    extract::{By, Path, Query},
    json::{self, Json, JsonResult, List, Optional},
};

pub async fn explain(
    gateway: Shared,
    Path(kb): Path<KbName>,
    Json(request): Json<ExplainRequest>,
) -> JsonResult<Explanation> {
    Ok(Json(gateway.engine.explain(&kb, request).await?))
}

pub async fn intents(
    gateway: Shared,
    Path(kb): Path<KbName>,
    Query(page): Query<Page>,
) -> JsonResult<List<IntentSummary>> {
    Ok(json::list(gateway.engine.intents(&kb, true, page).await?))
}

pub async fn intent(gateway: Shared, Path((kb, id)): Path<(KbName, String)>) -> JsonResult<IntentDetail> {
    Ok(Json(gateway.engine.intent(&kb, row_id(&id, "intent")?).await?))
}

pub async fn remove_phrasing(
    gateway: Shared,
    By(caller): By,
    Path((kb, intent, phrasing)): Path<(KbName, String, String)>,
) -> Result<NoContent, ApiError> {
    let (intent, phrasing) = (row_id(&intent, "intent")?, row_id(&phrasing, "phrasing")?);
    gateway.engine.remove_phrasing(caller.actor(), &kb, intent, phrasing).await?;
    Ok(NoContent)
}

pub async fn promote(
    gateway: Shared,
    By(caller): By,
    Path((kb, id)): Path<(KbName, String)>,
    Optional(promotion): Optional<Promotion>,
) -> JsonResult<Faq> {
    Ok(Json(gateway.engine.promote(caller.actor(), &kb, row_id(&id, "intent")?, promotion).await?))
}

pub async fn report(gateway: Shared, By(caller): By, Path(kb): Path<KbName>) -> JsonResult<MatchingReport> {
    Ok(Json(gateway.engine.matching_report(&caller, &kb).await?))
}
