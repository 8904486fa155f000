//! Tells an operator's client what was accepted and yet has no effect. A refusal would break those that send it.

use std::sync::Arc;

use askonce_engine::JsonObject;
use axum::{
    extract::{FromRequest, Request},
    http::{HeaderName, StatusCode},
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    error::ApiError,
    gateway::Gateway,
    headers,
    json::{self, Json},
};

const HEADER: HeaderName = HeaderName::from_static("x-askonce-warning");
/// Of one kind in one response, and the characters shown of each name.
const MOST_NAMES: usize = 10;
const LONGEST_NAME: usize = 40;

/// A JSON body, with a warning for each field that `T` does not have.
pub struct Lenient<T>(pub T, pub Vec<String>);

impl<T: DeserializeOwned + JsonSchema> FromRequest<Arc<Gateway>> for Lenient<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, gateway: &Arc<Gateway>) -> Result<Self, ApiError> {
        let Json(fields) = Json::<JsonObject>::from_request(request, gateway).await?;
        let value = json::parse(&serde_json::to_vec(&fields).map_err(ApiError::internal)?)?;
        let schema = schemars::schema_for!(T).to_value();
        let unknown = fields.keys().filter(|name| schema["properties"].get(name.as_str()).is_none());
        Ok(Self(value, not_understood("field", unknown)))
    }
}

pub fn not_understood(kind: &str, names: impl Iterator<Item = impl AsRef<str>>) -> Vec<String> {
    let warning =
        |name: &str| format!("the {kind} `{name:.LONGEST_NAME$}` is not understood, and was ignored");
    names.take(MOST_NAMES).map(|name| warning(name.as_ref())).collect()
}

/// Adds a header for each.
pub fn attach(response: &mut Response, warnings: &[String]) {
    for warning in warnings {
        response.headers_mut().append(HEADER, headers::text(warning.escape_default().to_string()));
    }
}

/// A reply with its warnings, which are also headers.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Warned{T}")]
pub struct Warned<T, const STATUS: u16 = 200> {
    #[serde(flatten)]
    pub value: T,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl<T: Serialize, const STATUS: u16> IntoResponse for Warned<T, STATUS> {
    fn into_response(self) -> Response {
        let mut response = (StatusCode::from_u16(STATUS).unwrap_or_default(), Json(&self)).into_response();
        attach(&mut response, &self.warnings);
        response
    }
}
