//! Keys, and the tokens that they mint for visitors.

use askonce_core::{access::Grant, names::Actor};
use askonce_engine::{KeySummary, MadeKey, NewKey, TokenRequest, VisitorToken};
use axum::response::NoContent;

use crate::{
    Shared,
    error::ApiError,
    extract::{By, Path},
    json::{self, Created, Json, JsonResult, List, Optional},
};

pub async fn list(gateway: Shared) -> JsonResult<List<KeySummary>> {
    Ok(json::list(gateway.engine.keys()))
}

pub async fn create(gateway: Shared, Json(key): Json<NewKey>) -> Result<Created<MadeKey>, ApiError> {
    Ok(Created(gateway.engine.create_key(key).await?))
}

pub async fn change(
    gateway: Shared,
    Path(name): Path<Actor>,
    Json(grant): Json<Grant>,
) -> JsonResult<KeySummary> {
    Ok(Json(gateway.engine.change_key(name, grant).await?))
}

pub async fn revoke(gateway: Shared, Path(name): Path<Actor>) -> Result<NoContent, ApiError> {
    gateway.engine.revoke_key(name).await?;
    Ok(NoContent)
}

pub async fn mint_token(
    gateway: Shared,
    By(caller): By,
    Optional(request): Optional<TokenRequest>,
) -> JsonResult<VisitorToken> {
    Ok(Json(gateway.engine.mint_token(&caller, request)?))
}

pub async fn revoke_token(gateway: Shared, Path(id): Path<String>) -> Result<NoContent, ApiError> {
    gateway.engine.revoke_token(super::row_id(&id, "token")?).await?;
    Ok(NoContent)
}
