//! What the matcher has learned, and the ways to correct it.

use std::{str::FromStr, time::Duration};

use askonce_core::{knowledge::Faq, names::KbName};
use askonce_engine::{
    Backlog, Error, ExplainRequest, Explanation, Feedback, FeedbackReceipt, IntentDetail, IntentSummary,
    MatchingReport, Page, Promotion,
};
use axum::http::StatusCode;
use serde::Deserialize;

use crate::{
    Shared,
    error::ApiError,
    extract::{Caller, Path, Query, Upload},
    json::{self, Json, JsonResult, List},
};

const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BacklogQuery {
    #[serde(default, with = "humantime_serde")]
    wait: Duration,
}

/// Ids are opaque to clients, so one that cannot be read is one that does not exist.
fn row_id<Id: FromStr>(text: &str, what: &'static str) -> Result<Id, ApiError> {
    text.parse().map_err(|_| Error::NotFound(what).into())
}

pub async fn feedback(
    gateway: Shared,
    Caller(actor): Caller,
    Json(feedback): Json<Feedback>,
) -> JsonResult<FeedbackReceipt> {
    Ok(Json(gateway.engine.feedback(&actor, feedback).await?))
}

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
    Ok(json::list(gateway.engine.intents(&kb, page).await?))
}

pub async fn intent(gateway: Shared, Path((kb, id)): Path<(KbName, String)>) -> JsonResult<IntentDetail> {
    Ok(Json(gateway.engine.intent(&kb, row_id(&id, "intent")?).await?))
}

pub async fn remove_phrasing(
    gateway: Shared,
    Caller(actor): Caller,
    Path((kb, intent, phrasing)): Path<(KbName, String, String)>,
) -> Result<StatusCode, ApiError> {
    let (intent, phrasing) = (row_id(&intent, "intent")?, row_id(&phrasing, "phrasing")?);
    gateway.engine.remove_phrasing(&actor, &kb, intent, phrasing).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn promote(
    gateway: Shared,
    Caller(actor): Caller,
    Path((kb, id)): Path<(KbName, String)>,
    Upload(body): Upload,
) -> JsonResult<Faq> {
    let promotion = if body.trim_ascii().is_empty() { Promotion::default() } else { json::parse(&body)? };
    Ok(Json(gateway.engine.promote(&actor, &kb, row_id(&id, "intent")?, promotion).await?))
}

pub async fn report(gateway: Shared, Path(kb): Path<KbName>) -> JsonResult<MatchingReport> {
    Ok(Json(gateway.engine.matching_report(&kb).await?))
}

pub async fn backlog(gateway: Shared, Query(query): Query<BacklogQuery>) -> Json<Backlog> {
    Json(gateway.engine.settle(query.wait.min(LONGEST_WAIT)).await)
}
