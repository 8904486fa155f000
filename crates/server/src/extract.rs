//! The parts of a request that routes take. Unlike axum's own extractors, these refuse in OpenAI's shape.

use std::{sync::Arc, time::Duration};

use askonce_core::names::KbName;
use askonce_engine::{GatewayHandle, KbHandle, Right};
use axum::{
    body::{Body, HttpBody},
    extract::{FromRequest, FromRequestParts, RawPathParams, Request},
    http::{StatusCode, header, request::Parts},
};
use bytes::{Bytes, BytesMut};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use url::form_urlencoded;

use crate::{Gateway, error::ApiError, json, middleware::Arrival};

pub fn arrival(parts: &mut Parts) -> Result<Arrival, ApiError> {
    parts.extensions.remove().ok_or_else(|| ApiError::internal("an open route asked for its caller"))
}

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

/// A whole body, read within its route's size limit and the deadline.
pub struct Upload(pub Bytes);

impl FromRequest<Arc<Gateway>> for Upload {
    type Rejection = ApiError;

    async fn from_request(request: Request, gateway: &Arc<Gateway>) -> Result<Self, ApiError> {
        let config = &gateway.config;
        let is_admin = request.uri().path().starts_with("/admin/");
        let limit = if is_admin { config.max_admin_body_bytes } else { config.max_body_bytes };
        read_in_time(request.into_body(), limit.get(), config.body_timeout).await.map(Self)
    }
}

pub async fn read_in_time(body: Body, limit: usize, deadline: Duration) -> Result<Bytes, ApiError> {
    let late = |_| {
        let message = format!("the body did not arrive within {deadline:?}");
        ApiError::new(StatusCode::REQUEST_TIMEOUT, "body_timeout", message)
    };
    timeout(deadline, read(body, limit)).await.map_err(late)?
}

async fn read(body: Body, limit: usize) -> Result<Bytes, ApiError> {
    let too_large = || {
        let message = format!("the body is larger than this route's limit of {limit} bytes");
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", message)
            .header(header::CONNECTION, "close")
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let mut whole = BytesMut::new();
    let mut pieces = body.into_data_stream();
    while let Some(piece) = pieces.next().await {
        let piece = piece.map_err(|error| ApiError::bad_request(format!("the body broke off: {error}")))?;
        if whole.len() + piece.len() > limit {
            return Err(too_large());
        }
        if whole.is_empty() && pieces.is_end_stream() {
            return Ok(piece);
        }
        whole.extend_from_slice(&piece);
    }
    Ok(whole.freeze())
}

#[cfg(test)]
mod tests {
    use futures_util::stream;

    use super::*;

    fn chunked() -> Body {
        Body::from_stream(stream::iter(["ab", "cd", "e"].map(Ok::<_, std::io::Error>)))
    }

    #[tokio::test]
    async fn a_body_may_fill_its_limit_but_not_pass_it() {
        for body in [chunked, || Body::from("abcde")] {
            assert_eq!(read(body(), 5).await.unwrap(), "abcde");
            assert_eq!(read(body(), 4).await.unwrap_err().fault().code, "body_too_large");
        }
    }
}
