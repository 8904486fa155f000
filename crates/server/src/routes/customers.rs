//! Customers' profiles.

use askonce_core::names::{CustomerId, KbName};
use askonce_engine::{JsonObject, may};
use axum::response::NoContent;

use crate::{
    error::ApiError,
    extract::{Kb, Path},
    json::{Json, JsonResult},
};

type Customer = Path<(KbName, CustomerId)>;

pub async fn read(Kb(kb): Kb<may::Serve>, Path((_, id)): Customer) -> JsonResult<JsonObject> {
    Ok(Json(kb.customer(&id).await?))
}

pub async fn put(
    Kb(kb): Kb<may::Serve>,
    Path((_, id)): Customer,
    Json(profile): Json<JsonObject>,
) -> JsonResult<JsonObject> {
    kb.put_customer(&id, &profile).await?;
    Ok(Json(profile))
}

pub async fn delete(Kb(kb): Kb<may::Serve>, Path((_, id)): Customer) -> Result<NoContent, ApiError> {
    kb.delete_customer(&id).await?;
    Ok(NoContent)
}
