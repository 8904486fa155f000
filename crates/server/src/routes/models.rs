//! The rest of what an OpenAI client expects: the list of models, and embeddings.

use askonce_engine::{Envelope, Error, JsonObject};
use axum::response::Response;
use serde::Serialize;

use crate::{
    Shared,
    envelope::Sender,
    error::ApiError,
    extract::Path,
    json::{self, Json, JsonResult},
};

#[derive(Serialize)]
pub struct Model {
    id: String,
    object: &'static str,
    created: u64,
    owned_by: &'static str,
}

#[derive(Serialize)]
pub struct Models {
    object: &'static str,
    data: Vec<Model>,
}

fn model(id: String) -> Model {
    Model { id, object: "model", created: 0, owned_by: "askonce" }
}

pub async fn list(gateway: Shared) -> Json<Models> {
    Json(Models { object: "list", data: gateway.engine.models().into_iter().map(model).collect() })
}

pub async fn read(gateway: Shared, Path(id): Path<String>) -> JsonResult<Model> {
    if gateway.engine.models().contains(&id) {
        Ok(Json(model(id)))
    } else {
        Err(Error::UnknownModel(id).into())
    }
}

pub async fn embed(
    gateway: Shared,
    sender: Sender,
    Json(body): Json<JsonObject>,
) -> Result<Response, ApiError> {
    let Envelope { actor, kb, .. } = sender.envelope(None)?;
    Ok(super::in_kb(kb.clone(), gateway.engine.embeddings(actor, kb, body).await.map(json::encoded)))
}
