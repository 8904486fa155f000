//! Which path leads where.

mod ask;
mod chat;
mod documents;
mod faqs;
mod kbs;
mod learning;
mod models;
mod usage;

use std::sync::Arc;

use askonce_core::names::KbName;
use axum::{
    Router,
    http::{Method, StatusCode, Uri},
    response::{IntoResponse, Response},
    routing::{delete, get, post},
};
use serde_json::{Value, json};

use crate::{Gateway, error::ApiError, json::Json};

pub fn router(gateway: Arc<Gateway>) -> Router {
    Router::new()
        .route("/healthz", get(health))
        .route("/readyz", get(health))
        .route("/v1/ask", post(ask::answer))
        .route("/v1/chat/completions", post(chat::complete))
        .route("/v1/embeddings", post(models::embed))
        .route("/v1/models", get(models::list))
        .route("/v1/models/{*id}", get(models::read))
        .route("/v1/documents/{*id}", get(documents::read_source))
        .route("/v1/feedback", post(learning::feedback))
        .route("/admin/kbs", get(kbs::list))
        .route("/admin/kbs/{kb}", get(kbs::read).put(kbs::put).delete(kbs::delete))
        .route("/admin/kbs/{kb}/version", post(kbs::bump))
        .route("/admin/kbs/{kb}/faqs", get(faqs::list).post(faqs::create))
        .route("/admin/kbs/{kb}/faqs/import", post(faqs::import))
        .route("/admin/kbs/{kb}/faqs/export", get(faqs::export))
        .route("/admin/kbs/{kb}/faqs/{id}", get(faqs::read).put(faqs::put).delete(faqs::delete))
        .route("/admin/kbs/{kb}/documents", get(documents::list))
        .route(
            "/admin/kbs/{kb}/documents/{*id}",
            get(documents::read).put(documents::put).delete(documents::delete),
        )
        .route("/admin/kbs/{kb}/explain", post(learning::explain))
        .route("/admin/kbs/{kb}/intents", get(learning::intents))
        .route("/admin/kbs/{kb}/intents/{id}", get(learning::intent))
        .route("/admin/kbs/{kb}/intents/{id}/phrasings/{phrasing}", delete(learning::remove_phrasing))
        .route("/admin/kbs/{kb}/intents/{id}/promote", post(learning::promote))
        .route("/admin/kbs/{kb}/matching", get(learning::report))
        .route("/admin/backlog", get(learning::backlog))
        .route("/admin/usage", get(usage::report))
        .method_not_allowed_fallback(wrong_method)
        .fallback(unknown_route)
        .with_state(gateway)
}

/// Nothing is served before the engine has started, so a gateway that answers is also ready.
async fn health() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

async fn unknown_route(method: Method, uri: Uri) -> ApiError {
    ApiError::new(
        StatusCode::NOT_FOUND,
        "unknown_route",
        format!("there is no route {method} {}", uri.path()),
    )
}

async fn wrong_method(method: Method, uri: Uri) -> ApiError {
    let message = format!("{} does not take {method}; the Allow header lists what it takes", uri.path());
    ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
}

/// Names the knowledge base in the request's log line, whether or not the engine answered.
fn in_kb(kb: KbName, result: Result<Response, askonce_engine::Error>) -> Response {
    let mut response = result.unwrap_or_else(|error| ApiError::from(error).into_response());
    response.extensions_mut().insert(kb);
    response
}
