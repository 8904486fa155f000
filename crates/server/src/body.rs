//! Reads a request's body.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, HttpBody},
    extract::{FromRequest, Request},
    http::{StatusCode, header},
};
use bytes::{Bytes, BytesMut};
use futures_util::StreamExt;
use tokio::time::timeout;

use crate::{error::ApiError, gateway::Gateway};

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

async fn read_in_time(body: Body, limit: usize, deadline: Duration) -> Result<Bytes, ApiError> {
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
