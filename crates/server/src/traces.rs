//! A span for each request, under the client's `traceparent` if it sent one.

use axum::{extract::Request, http::HeaderMap, response::Response};
use opentelemetry::{
    Context, KeyValue, global,
    propagation::Extractor,
    trace::{SpanKind, Status, TraceContextExt, Tracer},
};

use crate::headers;

struct Incoming<'a>(&'a HeaderMap);

impl Extractor for Incoming<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(|name| name.as_str()).collect()
    }
}

pub fn begin(request: &Request, exports_spans: bool) -> Option<Context> {
    if !exports_spans && !request.headers().contains_key("traceparent") {
        return None;
    }
    let parent =
        global::get_text_map_propagator(|propagator| propagator.extract(&Incoming(request.headers())));
    let tracer = global::tracer("askonce");
    let span = tracer.span_builder(format!("{} {}", request.method(), loggable(request.uri().path())));
    Some(parent.with_span(span.with_kind(SpanKind::Server).start_with_context(&tracer, &parent)))
}

pub fn end(trace: &Context, response: &Response) {
    let span = trace.span();
    span.set_attribute(KeyValue::new("http.response.status_code", i64::from(response.status().as_u16())));
    let named = [
        ("askonce.request_id", headers::REQUEST_ID),
        ("askonce.tier", headers::TIER),
        ("askonce.reason", headers::REASON),
    ];
    for (key, header) in named {
        if let Some(value) = response.headers().get(header).and_then(|value| value.to_str().ok()) {
            span.set_attribute(KeyValue::new(key, value.to_owned()));
        }
    }
    if response.status().is_server_error() {
        span.set_status(Status::error(""));
    }
    span.end();
}

/// A customer's id is often an e-mail address or a phone number.
pub fn loggable(path: &str) -> &str {
    const BEFORE_ID: &str = "/customers/";
    path.find(BEFORE_ID).map_or(path, |start| &path[..start + BEFORE_ID.len()])
}
