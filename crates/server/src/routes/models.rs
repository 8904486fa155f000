//! The rest of what an OpenAI client expects: the list of models, and embeddings.

use askonce_engine::{Error, JsonObject};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    error::ApiError,
    extract::Path,
    gateway::Shared,
    headers,
    json::{Json, JsonResult},
    metadata::Sender,
    openapi::Varied,
    subject::about,
};

#[derive(Serialize, JsonSchema)]
pub struct Model {
    id: String,
    object: &'static str,
    created: u64,
    owned_by: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Models {
    object: &'static str,
    data: Vec<Model>,
}

fn model(id: String) -> Model {
    Model { id, object: "model", created: 0, owned_by: "askonce" }
}

pub async fn list(gateway: Shared) -> JsonResult<Models> {
    Ok(Json(Models {
        object: "list",
        data: gateway.engine.endpoints().models().into_iter().map(model).collect(),
    }))
}

pub async fn read(gateway: Shared, Path(id): Path<String>) -> JsonResult<Model> {
    if gateway.engine.endpoints().models().contains(&id) {
        Ok(Json(model(id)))
    } else {
        Err(Error::UnknownModel(id).into())
    }
}

pub async fn embed(
    gateway: Shared,
    sender: Sender,
    Json(body): Json<JsonObject>,
) -> Result<Varied<JsonObject>, ApiError> {
    let metadata = sender.metadata(None)?;
    let subject = gateway.subject(&metadata.kb, || None);
    Ok(about(subject, gateway.engine.endpoints().embeddings(metadata, body).await.map(headers::as_json)))
}
