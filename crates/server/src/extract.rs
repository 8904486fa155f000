//! The parts of a request that routes take. Unlike axum's own extractors, these refuse in OpenAI's shape.

use std::{str::FromStr, sync::Arc};

use askonce_core::names::KbName;
use askonce_engine::{Error, GatewayHandle, KbHandle, Right};
use axum::{
    extract::{FromRequestParts, RawPathParams},
    http::request::Parts,
};
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use crate::{arrival::arrival, error::ApiError, gateway::Gateway, json};

/// Whose key the request came with.
pub struct By(pub askonce_engine::Caller);

impl<S: Sync> FromRequestParts<S> for By {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        arrival(parts).map(|arrival| Self(arrival.caller))
    }
}

/// The caller's handle for the knowledge base in the path.
pub struct Kb<P>(pub KbHandle<P>);

impl<P: Right> FromRequestParts<Arc<Gateway>> for Kb<P> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Arc<Gateway>) -> Result<Self, ApiError> {
        let params =
            RawPathParams::from_request_parts(parts, gateway).await.map_err(ApiError::bad_request)?;
        let name = params.iter().find(|(name, _)| *name == "kb").unwrap_or_default().1;
        let name: KbName = name.parse().map_err(|fault| ApiError::invalid("kb", fault))?;
        Ok(Self(gateway.engine.admin().kb(&arrival(parts)?.caller, &name)?))
    }
}

/// The caller's handle for what spans knowledge bases.
pub struct Global<P>(pub GatewayHandle<P>);

impl<P: Right> FromRequestParts<Arc<Gateway>> for Global<P> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Arc<Gateway>) -> Result<Self, ApiError> {
        Ok(Self(gateway.engine.admin().gateway(&arrival(parts)?.caller)?))
    }
}

pub struct Path<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|rejection| ApiError::bad_request(rejection.body_text()))
    }
}

/// Ids are opaque to clients, so one that cannot be read is one that does not exist.
pub fn row_id<Id: FromStr>(text: &str, what: &'static str) -> Result<Id, ApiError> {
    text.parse().map_err(|_| Error::NotFound(what).into())
}

/// A parameter with an empty value, as a form sends for an empty box, counts as absent.
pub struct Query<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let pairs = parts.uri.query().unwrap_or_default().split('&');
        let filled: Vec<_> = pairs.filter(|pair| !matches!(pair.split_once('='), Some((_, "")))).collect();
        let query = filled.join("&");
        let deserializer = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
        serde_path_to_error::deserialize(deserializer).map(Self).map_err(|error| json::field_error(&error))
    }
}
