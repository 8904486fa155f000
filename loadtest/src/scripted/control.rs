//! The script and the record over HTTP, for tests in other processes.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    routing::{get, post, put},
};
use serde::Deserialize;

use super::{Behaviour, Call, Stats, record::Record, script::Script};

type Shared = State<Arc<Script>>;

/// What happens when nothing is queued. Each request replaces the last in full.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Defaults {
    answers: Behaviour,
    /// Takes the place of `answers` for the models that it names.
    by_model: BTreeMap<String, Behaviour>,
    embeddings: Behaviour,
}

pub(super) fn router() -> Router<Arc<Script>> {
    Router::new()
        .route("/control/queue", post(queue))
        .route("/control/defaults", put(defaults))
        .route("/control/release", post(release))
        .route("/control/reset", post(reset))
        .route("/control/stats", get(stats))
        .route("/control/calls", get(calls))
}

async fn queue(State(script): Shared, Json(behaviours): Json<Vec<Behaviour>>) {
    for behaviour in behaviours {
        script.gates.lock().extend(behaviour.hold.clone());
        script.answers.push(behaviour);
    }
}

async fn defaults(State(script): Shared, Json(defaults): Json<Defaults>) {
    let Defaults { answers, by_model, embeddings } = defaults;
    let all = by_model.values().chain([&answers, &embeddings]);
    script.gates.lock().extend(all.filter_map(|behaviour| behaviour.hold.clone()));
    script.embeddings.respond_with(move |_| embeddings.clone());
    script.answers.respond_with(move |call| {
        call.model().and_then(|model| by_model.get(model)).unwrap_or(&answers).clone()
    });
}

async fn release(State(script): Shared) {
    script.gates.lock().drain(..).for_each(|gate| gate.release());
}

async fn reset(State(script): Shared) {
    script.answers.clear();
    script.embeddings.clear();
    script.record.send_modify(Record::clear);
    release(State(script)).await;
}

async fn stats(State(script): Shared) -> Json<Stats> {
    Json(script.record.borrow().stats.clone())
}

async fn calls(State(script): Shared) -> Json<Vec<Call>> {
    Json(script.record.borrow().calls.iter().cloned().collect())
}
