//! The HTTP routes of askonce: thin adapters that read a request, call the engine and shape its answer.
//!
//! Nothing here decides what is cached or shared. It speaks HTTP/1.1 and leaves TLS to a proxy.

mod config;
mod connections;
mod cors;
mod error;
mod extract;
mod headers;
mod json;
mod metadata;
mod middleware;
mod openapi;
mod repeats;
mod routes;
mod sse;
mod table;
mod traces;
mod warnings;

use askonce_engine::Engine;

pub use crate::{
    config::ServerConfig,
    connections::{Extras, Server},
};

/// What every route can reach.
struct Gateway {
    engine: Engine,
    config: ServerConfig,
    extras: Extras,
    repeats: repeats::Repeats,
}

type Shared = axum::extract::State<std::sync::Arc<Gateway>>;
