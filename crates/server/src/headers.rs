//! The gateway's own headers: those that a question may have, and those that say where an answer came from.

use std::{
    fmt::Write,
    sync::Arc,
    time::{Duration, Instant},
};

use askonce_core::names::Action;
use askonce_engine::{Body, Repeat, Timings};
use axum::{
    http::{HeaderName, HeaderValue, header},
    response::Response,
};
use bytes::Bytes;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

pub const KB: &str = "x-askonce-kb";
pub const DEADLINE: &str = "x-askonce-deadline-ms";
pub const NO_DOWNGRADE: &str = "x-askonce-no-downgrade";
pub const API_KEY: &str = "x-api-key";

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
pub const CACHE: HeaderName = HeaderName::from_static("x-cache");
pub const TIER: HeaderName = HeaderName::from_static("x-askonce-tier");
pub const REASON: HeaderName = HeaderName::from_static("x-askonce-reason");
const STALE: HeaderName = HeaderName::from_static("x-askonce-stale");
const DEGRADED: HeaderName = HeaderName::from_static("x-askonce-degraded");
const ACTION: HeaderName = HeaderName::from_static("x-askonce-action");
pub const SERVER_TIMING: HeaderName = HeaderName::from_static("server-timing");

/// `%` is escaped too, so that decoding always gives the action back.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

/// Adds the headers of `answered` to the response that `render` makes of its body.
pub fn describe(
    mut answered: askonce_engine::Response,
    started: Instant,
    render: impl FnOnce(askonce_engine::Response) -> Response,
) -> Response {
    let (id, outcome, age) = (text(answered.id.to_string()), answered.outcome, answered.age);
    let timing = text(server_timing(answered.timings, started.elapsed()));
    let action = match &answered.body {
        Body::Whole(answer) => answer.action.as_ref().map(action),
        Body::Completion(_) | Body::Live(_) => None,
    };

    let repeat = answered.repeat.take();
    let mut response = render(answered);
    if let Some(repeat) = repeat {
        response.extensions_mut().insert(Arc::<Repeat>::from(repeat));
    }
    let headers = response.headers_mut();
    headers.insert(REQUEST_ID, id);
    headers.insert(CACHE, HeaderValue::from_static(outcome.status().word()));
    headers.insert(TIER, HeaderValue::from_static(outcome.tier.word()));
    headers.insert(REASON, HeaderValue::from_static(outcome.reason.word()));
    headers.insert(header::AGE, age.as_secs().into());
    headers.insert(SERVER_TIMING, timing);
    if outcome.stale {
        headers.insert(STALE, HeaderValue::from_static("true"));
    }
    if outcome.degraded {
        headers.insert(DEGRADED, HeaderValue::from_static("true"));
    }
    if let Some(action) = action {
        headers.insert(ACTION, action);
    }
    response
}

/// A response of what is JSON already.
pub fn as_json(body: Bytes) -> Response {
    let mut response = Response::new(body.into());
    // Room for the cache's headers, so that the map does not grow on a hit.
    response.headers_mut().reserve(10);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// For text that the gateway made itself.
pub fn text(value: String) -> HeaderValue {
    HeaderValue::try_from(value).expect("the text has no control characters")
}

fn action(action: &Action) -> HeaderValue {
    text(utf8_percent_encode(action.as_str(), ESCAPED).to_string())
}

pub fn server_timing(timings: Timings, total: Duration) -> String {
    let Timings { exact, embed, semantic, verified, origin } = timings;
    let steps = [
        ("exact", exact),
        ("embed", embed),
        ("semantic", semantic),
        ("verified", verified),
        ("origin", origin),
        ("total", Some(total)),
    ];
    let mut line = String::with_capacity(32);
    for (name, took) in steps {
        let Some(micros) = took.map(|took| took.as_micros() as u64) else { continue };
        let comma = if line.is_empty() { "" } else { ", " };
        let _ = write!(line, "{comma}{name};dur={}.{:03}", micros / 1000, micros % 1000);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_is_escaped_only_where_it_must_be() {
        for (name, value) in [("hand-off now", "hand-off now"), ("转", "%E8%BD%AC"), ("10%", "10%25")] {
            assert_eq!(action(&name.parse().unwrap()), value);
        }
    }

    #[test]
    fn server_timing_lists_the_steps_that_ran() {
        let timings = Timings { embed: Some(Duration::from_micros(5_020)), ..Timings::default() };
        assert_eq!(server_timing(timings, Duration::from_millis(7)), "embed;dur=5.020, total;dur=7.000");
    }
}
