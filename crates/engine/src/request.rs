//! What the endpoints are handed.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use askonce_core::{
    cache_control::CacheControl,
    chat::ChatBody,
    names::{ConversationId, CustomerId, KbName},
    question::Question,
};
use askonce_providers::{JsonObject, Native};

use crate::access::Caller;

/// What every question comes with, whichever endpoint it came by.
#[derive(Clone, Debug)]
pub struct Metadata {
    pub kb: KbName,
    pub caller: Caller,
    pub control: CacheControl,
    pub received: Instant,
    /// From `received`, when the client wants the best that there is.
    pub deadline: Option<Duration>,
    pub may_downgrade: bool,
    /// The server expects this request again, and would like a [`crate::Repeat`] of a memory hit.
    pub repeats: bool,
    pub trace: Option<opentelemetry::Context>,
    /// What a chat request was translated from, for a model of that protocol.
    pub native: Option<Arc<Native>>,
}

impl Metadata {
    pub fn new(kb: KbName, caller: Caller) -> Self {
        let (control, received) = (CacheControl::default(), Instant::now());
        Self {
            kb,
            caller,
            control,
            received,
            deadline: None,
            may_downgrade: true,
            repeats: false,
            trace: None,
            native: None,
        }
    }
}

#[derive(Debug)]
pub struct AskRequest {
    pub metadata: Metadata,
    pub question: Question,
    pub context: JsonObject,
    pub customer: Option<CustomerId>,
    pub conversation: Option<ConversationId>,
    pub stream: bool,
}

#[derive(Debug)]
pub struct ChatRequest {
    pub metadata: Metadata,
    pub body: ChatBody,
}
