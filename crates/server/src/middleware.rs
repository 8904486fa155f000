//! What every request but a repeat passes: the check of its key on the way in, an id and a log line on the way out.
//!
//! It is one function around the router because each middleware layer would cost a hit some allocations.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Instant};

use askonce_core::outcome::CacheStatus;
use askonce_engine::{Caller, Engine};
use axum::{
    Router,
    body::HttpBody,
    extract::Request,
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::FutureExt;
use tower_service::Service;
use tracing::Level;

use crate::{
    anthropic,
    arrival::Arrival,
    cors::CrossOrigin,
    error::{ApiError, Fault},
    fingerprint::{ENDPOINTS, Fingerprint},
    gateway::Gateway,
    headers,
    plain::Plain,
    subject::Subject,
    traces::{self, loggable},
};

/// Every other path needs a key, so a new route is closed unless it is listed here.
const OPEN_PATHS: [&str; 3] = ["/healthz", "/readyz", "/openapi.json"];
/// What comes here is signed by a help desk instead.
const CHANNELS: &str = "/channels/";
const PAGES: [&str; 3] = ["/console", "/widget.js", "/shop"];

/// With `repeats`, the response is to be remembered if it may be.
pub async fn respond(
    gateway: &Arc<Gateway>,
    router: &Router,
    mut request: Request,
    repeats: bool,
) -> Response {
    let started = Instant::now();
    let (method, uri, has_body) =
        (request.method().clone(), request.uri().clone(), !request.body().is_end_stream());
    let is_open = OPEN_PATHS.contains(&uri.path());
    let page = CrossOrigin::of(&request, &gateway.config.cors_origins);
    let trace = traces::begin(&request, gateway.extras.exports_spans && !is_open);
    let routed = async {
        if let Some(answer) = page.as_ref().and_then(|page| page.preflight(&request)) {
            return answer;
        }
        let is_page = PAGES.iter().any(|page| {
            uri.path().strip_prefix(page).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        });
        if is_open || is_page || uri.path().starts_with(CHANNELS) {
            return Ok(route(if is_page { &gateway.extras.pages } else { router }, request).await);
        }
        let caller = authenticate(&gateway.engine, request.headers())?;
        gateway.engine.access().count_request(&caller)?;
        request.extensions_mut().insert(Arrival { caller, received: started, trace: trace.clone(), repeats });
        Ok(route(router, request).await)
    };
    let routed = AssertUnwindSafe(routed).catch_unwind().await;
    let mut response = routed.unwrap_or_else(|_| Err(ApiError::internal("a route panicked"))).into_response();

    let unsigned_id = || headers::text(format!("{:032x}", rand::random::<u128>()));
    response.headers_mut().entry(headers::REQUEST_ID).or_insert_with(unsigned_id);
    if anthropic::serves(uri.path()) {
        anthropic::adapt(&mut response);
    }
    // These come before the body is read, and a connection with an unread body may not be used again.
    if has_body && matches!(response.status().as_u16(), 401 | 403 | 405 | 429) {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    if let Some(page) = page {
        page.mark(&mut response);
    }
    trace.inspect(|trace| traces::end(trace, &response));
    log(&method, uri.path(), &response, started, is_open);
    response
}

/// Of a request that may be a repeat. None is while each needs a span or a line in the log.
pub fn recognise(gateway: &Gateway, request: &Plain) -> Option<(Caller, Fingerprint)> {
    let is_watched =
        gateway.extras.exports_spans || gateway.config.log_questions || tracing::enabled!(Level::DEBUG);
    // Longer names can take a request that was answered over the limit.
    let is_too_large = request.body.len() > gateway.config.max_body_bytes.get();
    if is_watched || is_too_large || request.method != Method::POST || !ENDPOINTS.contains(&request.target) {
        return None;
    }
    let caller = gateway.engine.access().authenticate(key(|name| request.header(name))?)?;
    let fingerprint = Fingerprint::of(request, &caller);
    Some((caller, fingerprint))
}

fn route(router: &Router, request: Request) -> impl Future<Output = Response> + use<> {
    router.clone().call(request).map(|Ok(response)| response)
}

fn authenticate(engine: &Engine, headers: &HeaderMap) -> Result<Caller, ApiError> {
    let refuse = |code, message| {
        ApiError::new(StatusCode::UNAUTHORIZED, code, message).header(header::WWW_AUTHENTICATE, "Bearer")
    };
    let key = key(|name| headers.get(name).map(HeaderValue::as_bytes)).ok_or_else(|| {
        refuse(
            "missing_api_key",
            "this route needs the header `Authorization: Bearer KEY`, or `x-api-key: KEY`",
        )
    })?;
    engine
        .access()
        .authenticate(key)
        .ok_or_else(|| refuse("invalid_api_key", "the key or token is unknown, expired or revoked"))
}

fn key<'a>(header: impl Fn(&str) -> Option<&'a [u8]>) -> Option<&'a str> {
    let text = |name| str::from_utf8(header(name)?).ok().filter(|it| it.is_ascii());
    match text("authorization").and_then(|it| it.split_once(' ')) {
        Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => Some(key.trim()),
        _ => text(headers::API_KEY),
    }
}

/// Logs no query, body or error message, any of which may hold a customer's words.
fn log(method: &Method, path: &str, response: &Response, started: Instant, is_probe: bool) {
    let header = |name: HeaderName| response.headers().get(name).and_then(|value| value.to_str().ok());
    let fault = || response.extensions().get::<Fault>();
    let subject = || response.extensions().get::<Subject>();
    macro_rules! line {
        ($level:expr) => {
            tracing::event!(
                $level,
                id = header(headers::REQUEST_ID),
                kb = subject().map(|it| it.kb.as_str()),
                question = subject().and_then(|it| it.question.as_deref()),
                tier = header(headers::TIER),
                reason = header(headers::REASON),
                status = response.status().as_u16(),
                error = fault().map(|fault| fault.code),
                cause = fault().and_then(|fault| fault.cause.as_deref()),
                latency_ms = started.elapsed().as_micros() as f64 / 1000.0,
                "{method} {}",
                loggable(path)
            )
        };
    }
    let is_plain_hit = header(headers::CACHE) == Some(CacheStatus::Hit.word())
        && subject().is_none_or(|it| it.question.is_none());
    if is_probe || is_plain_hit || response.status() == StatusCode::TOO_MANY_REQUESTS {
        line!(Level::DEBUG);
    } else if response.status().is_server_error() {
        line!(Level::WARN);
    } else {
        line!(Level::INFO);
    }
}
