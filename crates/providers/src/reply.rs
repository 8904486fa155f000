//! What a model said, put together in the same way from a completion or from a stream's chunks.

use std::collections::BTreeMap;

use askonce_core::money::Tokens;
use serde_json::Value;

use crate::{
    Failure, JsonObject,
    failure::{is_set, object_or_failure},
    usage::{Usage, estimate},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Stop,
    Length,
    ContentFilter,
    ToolCalls,
    /// A provider's own reason, such as DeepSeek's `insufficient_system_resource`.
    Other,
}

impl Finish {
    fn read(reason: &Value) -> Option<Self> {
        match reason.as_str()? {
            "" | "null" => None,
            "stop" => Some(Self::Stop),
            "length" => Some(Self::Length),
            "content_filter" => Some(Self::ContentFilter),
            "tool_calls" | "function_call" => Some(Self::ToolCalls),
            _ => Some(Self::Other),
        }
    }
}

/// Why a reply is not an answer that could be given again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Incomplete {
    #[error("the reply is empty")]
    Empty,
    #[error("the reply stopped at the token limit")]
    Length,
    #[error("the reply was stopped by the provider's content filter")]
    ContentFilter,
    #[error("the reply calls a tool")]
    ToolCall,
    #[error("the model refused")]
    Refusal,
    /// No finish reason or an unknown one, a broken stream, several choices, or sound or images.
    #[error("the reply is not one finished text")]
    Unfinished,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The text of choice 0, without its reasoning.
    pub content: String,
    /// Of all choices.
    pub tokens: Tokens,
    /// The provider's name for the model that answered.
    pub model: Option<String>,
    /// Of choice 0. `None` until a stream has ended properly.
    pub finish: Option<Finish>,
    pub choices: usize,
    pub calls_tools: bool,
    pub refused: bool,
    /// There was sound or an image.
    pub has_media: bool,
}

impl Reply {
    /// The text, if it is the whole of a finished answer.
    pub fn complete_text(&self) -> Result<&str, Incomplete> {
        match self.finish {
            Some(Finish::Length) => Err(Incomplete::Length),
            Some(Finish::ContentFilter) => Err(Incomplete::ContentFilter),
            Some(Finish::ToolCalls) => Err(Incomplete::ToolCall),
            _ if self.calls_tools => Err(Incomplete::ToolCall),
            _ if self.refused => Err(Incomplete::Refusal),
            None | Some(Finish::Other) => Err(Incomplete::Unfinished),
            Some(Finish::Stop) if self.choices != 1 || self.has_media => Err(Incomplete::Unfinished),
            Some(Finish::Stop) if self.content.trim().is_empty() => Err(Incomplete::Empty),
            Some(Finish::Stop) => Ok(&self.content),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Assembly {
    reply: Reply,
    finishes: BTreeMap<u64, Option<Finish>>,
    usage: Usage,
    estimated_input: u32,
    /// Output outside `reply.content`, kept in case it has to be estimated.
    reasoning: String,
    other_output: String,
}

/// What one chunk added.
#[derive(Debug, Default)]
pub(crate) struct Added {
    pub text: String,
    pub has_output: bool,
    pub usage_only: bool,
}

impl Assembly {
    pub fn new(estimated_input: u32) -> Self {
        Self { estimated_input, ..Self::default() }
    }

    pub fn add_completion(&mut self, body: &[u8]) -> Result<(), Failure> {
        self.add(&read_completion(body)?, "message").map(drop)
    }

    pub fn add_chunk(&mut self, chunk: &JsonObject) -> Result<Added, Failure> {
        self.add(chunk, "delta")
    }

    /// Whether at least `wanted` choices were seen, and each of them has finished.
    pub fn has_finished(&self, wanted: usize) -> bool {
        self.finishes.len() >= wanted && self.finishes.values().all(Option::is_some)
    }

    pub fn reply(&self) -> Reply {
        let output = || {
            let reasoning = estimate(&self.reasoning);
            (estimate(&self.reply.content) + estimate(&self.other_output) + reasoning, reasoning)
        };
        Reply {
            tokens: self.usage.or_estimates(self.estimated_input, output),
            finish: self.finishes.get(&0).copied().flatten(),
            choices: self.finishes.len(),
            ..self.reply.clone()
        }
    }

    fn add(&mut self, object: &JsonObject, message_field: &str) -> Result<Added, Failure> {
        let usage = object.get("usage").filter(|usage| usage.is_object());
        let choices = match object.get("choices") {
            Some(Value::Array(choices)) if choices.iter().all(Value::is_object) => choices.as_slice(),
            None | Some(Value::Null) if usage.is_some() => &[],
            _ => return Err(Failure::malformed("it has no list of `choices`")),
        };
        if self.reply.model.is_none() {
            let model = object.get("model").and_then(Value::as_str);
            self.reply.model = model.filter(|name| !name.is_empty()).map(str::to_owned);
        }

        let mut added = Added { usage_only: choices.is_empty() && usage.is_some(), ..Added::default() };
        for (position, choice) in (0..).zip(choices) {
            let index = choice["index"].as_u64().unwrap_or(position);
            let message = &choice[message_field];
            let text = self.text_of(&message["content"])?;
            if self.note_other_output(message) || !text.is_empty() {
                added.has_output = true;
                // A running count from an earlier chunk is now too low.
                self.usage.output = None;
            }
            if index == 0 { &mut added.text } else { &mut self.other_output }.push_str(&text);

            let finish = Finish::read(&choice["finish_reason"]);
            added.has_output |= finish.is_some();
            // A later `stop` must not hide `length`, and a filter may still object after `stop`.
            let known = self.finishes.entry(index).or_default();
            if finish.is_some() && matches!(known, None | Some(Finish::Stop)) {
                *known = finish;
            }
        }
        self.reply.content.push_str(&added.text);

        let usage = usage.or_else(|| choices.first()?.get("usage"));
        self.usage = usage.and_then(Usage::read).unwrap_or(self.usage);
        Ok(added)
    }

    fn text_of(&mut self, content: &Value) -> Result<String, Failure> {
        match content {
            Value::Null => Ok(String::new()),
            Value::String(text) => Ok(text.clone()),
            Value::Array(parts) => {
                let mut text = String::new();
                for part in parts {
                    match part["type"].as_str() {
                        Some("text") => text.push_str(part["text"].as_str().unwrap_or_default()),
                        Some("refusal") => self.reply.refused = true,
                        Some("thinking") => {}
                        _ => self.reply.has_media = true,
                    }
                }
                Ok(text)
            }
            _ => Err(Failure::malformed("its `content` is not text")),
        }
    }

    /// Notes all that a message holds beside its text, and says whether there was any.
    fn note_other_output(&mut self, message: &Value) -> bool {
        let has = |fields: &[&str]| fields.iter().any(|&field| is_set(&message[field]));
        let calls_tools = has(&["tool_calls", "function_call"]);
        let refused = has(&["refusal"]);
        let has_media = has(&["audio", "images"]);
        self.reply.calls_tools |= calls_tools;
        self.reply.refused |= refused;
        self.reply.has_media |= has_media;

        let reasoning = message["reasoning_content"].as_str().or(message["reasoning"].as_str());
        self.reasoning.extend(reasoning);
        let calls = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["function"]);
        for function in calls.chain([&message["function_call"]]) {
            self.other_output
                .extend(["name", "arguments"].iter().filter_map(|&field| function[field].as_str()));
        }
        self.other_output.extend(message["refusal"].as_str());

        let has_parts = message["content"].as_array().is_some_and(|parts| !parts.is_empty());
        calls_tools || refused || has_media || has_parts || has(&["reasoning_content", "reasoning"])
    }
}

/// Reads a whole completion, which unlike a chunk must have a choice.
pub(crate) fn read_completion(body: &[u8]) -> Result<JsonObject, Failure> {
    let completion = object_or_failure(body)?;
    match completion.get("choices") {
        Some(Value::Array(choices)) if !choices.is_empty() && choices.iter().all(Value::is_object) => {
            Ok(completion)
        }
        _ => Err(Failure::malformed("it has no `choices`")),
    }
}
