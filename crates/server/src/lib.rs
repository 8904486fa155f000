//! The HTTP routes of askonce: thin adapters that read a request, call the engine and shape its answer.
//!
//! Nothing here decides what is cached or shared. It speaks HTTP/1.1 and leaves TLS to a proxy.

mod anthropic;
mod arrival;
mod body;
mod channels;
mod conditional;
mod config;
mod connection;
mod cors;
mod error;
mod extract;
mod fingerprint;
mod gateway;
mod headers;
mod json;
mod listener;
mod metadata;
mod middleware;
mod openapi;
mod plain;
mod repeats;
mod routes;
mod sse;
mod subject;
mod table;
mod traces;
mod warnings;

pub use crate::{
    channels::{ChannelConfig, Channels},
    config::ServerConfig,
    gateway::Extras,
    listener::Server,
};
