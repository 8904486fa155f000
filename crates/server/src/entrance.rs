//! What every request passes: the check of its key on the way in, an id and a log line on the way out.
//!
//! It is one function around the router because each middleware layer would cost a hit some allocations.

use std::{panic::AssertUnwindSafe, time::Instant};

use askonce_core::{
    names::{Actor, KbName},
    outcome::CacheStatus,
};
use askonce_engine::Engine;
use axum::{
    Router,
    extract::Request,
    http::{HeaderMap, HeaderName, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::FutureExt;
use tower_service::Service;
use tracing::Level;

use crate::{
    error::{ApiError, Fault},
    headers,
};

/// Every other path needs a key, so a new route is closed unless it is listed here.
const OPEN_PATHS: [&str; 2] = ["/healthz", "/readyz"];

pub async fn respond(engine: &Engine, router: &Router, request: Request) -> Response {
    let started = Instant::now();
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let is_open = OPEN_PATHS.contains(&uri.path());
    let routed = AssertUnwindSafe(route(engine, router, request, is_open)).catch_unwind().await;
    let mut response = routed.unwrap_or_else(|_| Err(ApiError::internal("a route panicked"))).into_response();
    let unsigned_id = || headers::text(format!("{:032x}", rand::random::<u128>()));
    response.headers_mut().entry(headers::REQUEST_ID).or_insert_with(unsigned_id);
    log(&method, uri.path(), &response, started, is_open);
    response
}

async fn route(
    engine: &Engine,
    router: &Router,
    mut request: Request,
    is_open: bool,
) -> Result<Response, ApiError> {
    if !is_open {
        let actor = authenticate(engine, request.headers())?;
        request.extensions_mut().insert(actor);
    }
    let Ok(response) = router.clone().call(request).await;
    Ok(response)
}

fn authenticate(engine: &Engine, headers: &HeaderMap) -> Result<Actor, ApiError> {
    let refuse = |code, message| {
        ApiError::new(StatusCode::UNAUTHORIZED, code, message).header(header::WWW_AUTHENTICATE, "Bearer")
    };
    let key = bearer(headers).ok_or_else(|| {
        refuse("missing_api_key", "this route needs the header `Authorization: Bearer KEY`")
    })?;
    engine.authenticate(key).ok_or_else(|| refuse("invalid_api_key", "the key is not one of this gateway's"))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key.trim())
}

/// Logs no query, body or error message, any of which may hold a customer's words.
fn log(method: &Method, path: &str, response: &Response, started: Instant, is_probe: bool) {
    let header = |name: HeaderName| response.headers().get(name).and_then(|value| value.to_str().ok());
    let fault = || response.extensions().get::<Fault>();
    macro_rules! line {
        ($level:expr) => {
            tracing::event!(
                $level,
                id = header(headers::REQUEST_ID),
                kb = response.extensions().get::<KbName>().map(KbName::as_str),
                tier = header(headers::TIER),
                reason = header(headers::REASON),
                status = response.status().as_u16(),
                error = fault().map(|fault| fault.code),
                cause = fault().and_then(|fault| fault.cause.as_deref()),
                latency_ms = started.elapsed().as_micros() as f64 / 1000.0,
                "{method} {path}"
            )
        };
    }
    if is_probe || header(headers::CACHE) == Some(CacheStatus::Hit.word()) {
        line!(Level::DEBUG);
    } else if response.status().is_server_error() {
        line!(Level::WARN);
    } else {
        line!(Level::INFO);
    }
}
