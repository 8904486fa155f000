//! What went unanswered or wrong, and the ways to say so.

use askonce_core::names::KbName;
use askonce_engine::{Feedback, FeedbackReceipt, Finding, Page, Purge, Purged, UnansweredGroup};
use axum::response::NoContent;

use crate::{
    Shared,
    error::ApiError,
    extract::{By, Path, Query},
    json::{self, Json, JsonResult, List},
};

pub async fn feedback(
    gateway: Shared,
    By(caller): By,
    Json(feedback): Json<Feedback>,
) -> JsonResult<FeedbackReceipt> {
    Ok(Json(gateway.engine.feedback(&caller, feedback).await?))
}

pub async fn purge(
    gateway: Shared,
    By(caller): By,
    Path(kb): Path<KbName>,
    Json(purge): Json<Purge>,
) -> JsonResult<Purged> {
    Ok(Json(gateway.engine.purge(caller.actor(), &kb, purge).await?))
}

pub async fn unanswered(
    gateway: Shared,
    Path(kb): Path<KbName>,
    Query(page): Query<Page>,
) -> JsonResult<List<UnansweredGroup>> {
    Ok(json::list(gateway.engine.unanswered(&kb, page).await?))
}

pub async fn dismiss(gateway: Shared, Path((kb, id)): Path<(KbName, String)>) -> Result<NoContent, ApiError> {
    gateway.engine.dismiss_unanswered(&kb, super::row_id(&id, "group")?).await?;
    Ok(NoContent)
}

pub async fn findings(gateway: Shared, Path(kb): Path<KbName>) -> JsonResult<List<Finding>> {
    Ok(json::list(gateway.engine.findings(&kb).await?))
}
