//! Hands a route its caller.

use std::time::Instant;

use askonce_engine::Caller;
use axum::http::request::Parts;

use crate::error::ApiError;

/// What the middleware has found out, for the route.
#[derive(Clone)]
pub struct Arrival {
    pub caller: Caller,
    pub received: Instant,
    pub trace: Option<opentelemetry::Context>,
    /// The same request has just been here, perhaps from another customer.
    pub repeats: bool,
}

pub fn arrival(parts: &mut Parts) -> Result<Arrival, ApiError> {
    parts.extensions.remove().ok_or_else(|| ApiError::internal("an open route asked for its caller"))
}
