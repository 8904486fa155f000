//! What the matcher has learned, and the ways to correct it.

use askonce_core::{knowledge::Faq, names::KbName};
use askonce_engine::{
    ExplainRequest, Explanation, IntentDetail, IntentSummary, MatchingReport, Page, Promotion, may,
};
use axum::response::NoContent;

use crate::{
    error::ApiError,
    extract::{Kb, Path, Query, row_id},
    json::{self, Json, JsonResult, List, Optional},
};

pub async fn explain(
    Kb(kb): Kb<may::ReadContent>,
    Json(request): Json<ExplainRequest>,
) -> JsonResult<Explanation> {
    Ok(Json(kb.explain(request).await?))
}

pub async fn intents(
    Kb(kb): Kb<may::ReadContent>,
    Query(page): Query<Page>,
) -> JsonResult<List<IntentSummary>> {
    Ok(json::list(kb.intents(true, page).await?))
}

pub async fn intent(
    Kb(kb): Kb<may::ReadContent>,
    Path((_, id)): Path<(KbName, String)>,
) -> JsonResult<IntentDetail> {
    Ok(Json(kb.intent(row_id(&id, "intent")?).await?))
}

pub async fn remove_phrasing(
    Kb(kb): Kb<may::EditContent>,
    Path((_, intent, phrasing)): Path<(KbName, String, String)>,
) -> Result<NoContent, ApiError> {
    let (intent, phrasing) = (row_id(&intent, "intent")?, row_id(&phrasing, "phrasing")?);
    kb.remove_phrasing(intent, phrasing).await?;
    Ok(NoContent)
}

pub async fn promote(
    Kb(kb): Kb<may::EditContent>,
    Path((_, id)): Path<(KbName, String)>,
    Optional(promotion): Optional<Promotion>,
) -> JsonResult<Faq> {
    Ok(Json(kb.promote(row_id(&id, "intent")?, promotion).await?))
}

pub async fn report(Kb(kb): Kb<may::ReadContent>) -> JsonResult<MatchingReport> {
    Ok(Json(kb.matching_report().await?))
}
