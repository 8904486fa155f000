//! Customers' profiles.

use askonce_core::names::{CustomerId, KbName};
use askonce_engine::JsonObject;
use axum::response::NoContent;

use crate::{
    Shared,
    error::ApiError,
    extract::{By, Path},
    json::{Json, JsonResult},
};

type Customer = Path<(KbName, CustomerId)>;

pub async fn read(gateway: Shared, Path((kb, id)): Customer) -> JsonResult<JsonObject> {
    Ok(Json(gateway.engine.customer(&kb, &id).await?))
}

pub async fn put(
    gateway: Shared,
    By(caller): By,
    Path((kb, id)): Customer,
    Json(profile): Json<JsonObject>,
) -> JsonResult<JsonObject> {
    Ok(Json(gateway.engine.put_customer(caller.actor(), &kb, &id, profile).await?))
}

pub async fn delete(
    gateway: Shared,
    By(caller): By,
    Path((kb, id)): Customer,
) -> Result<NoContent, ApiError> {
    gateway.engine.delete_customer(caller.actor(), &kb, &id).await?;
    Ok(NoContent)
}
