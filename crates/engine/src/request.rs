//! What the two front doors hand to the pipeline.

use askonce_core::{
    cache_control::CacheControl,
    chat::ChatBody,
    names::{Actor, KbName},
    question::Question,
};
use askonce_providers::JsonObject;

/// What every question comes with, whichever door it took.
#[derive(Clone, Debug)]
pub struct Envelope {
    pub kb: KbName,
    pub actor: Actor,
    pub control: CacheControl,
}

#[derive(Debug)]
pub struct AskRequest {
    pub envelope: Envelope,
    pub question: Question,
    pub context: JsonObject,
    pub stream: bool,
}

#[derive(Debug)]
pub struct ChatRequest {
    pub envelope: Envelope,
    pub body: ChatBody,
}
