//! Gathers the sources and reasoning that come with a reply's text, so that a hit can repeat them.

use askonce_core::answer::Extras;
use serde_json::Value;

use crate::{JsonObject, json::is_set};

/// Only what belongs to the answer is kept: other fields may be about the call or its caller.
const BESIDE_CHOICES: [&str; 6] =
    ["citations", "search_results", "search_info", "web_search", "references", "related_questions"];
/// `context` has the citations of Azure's search.
const IN_MESSAGE: [&str; 3] = ["annotations", "citations", "context"];
const REASONING: [&str; 2] = ["reasoning_content", "reasoning"];

/// Of a completion or a chunk.
pub(crate) fn gather_beside_choices(extras: &mut Extras, object: &JsonObject) {
    for name in BESIDE_CHOICES {
        // A stream repeats the whole list so far.
        if let Some(value) = object.get(name).filter(|value| is_set(value)) {
            extras.beside_choices.insert(name.into(), value.clone());
        }
    }
}

/// Of a message or a delta.
pub(crate) fn gather_in_message(extras: &mut Extras, message: &Value) {
    for name in IN_MESSAGE.into_iter().filter(|name| is_set(&message[name])) {
        match (extras.in_message.entry(name).or_insert(Value::Null), &message[name]) {
            (Value::Array(known), Value::Array(more)) => {
                let new: Vec<_> = more.iter().filter(|item| !known.contains(item)).cloned().collect();
                known.extend(new);
            }
            (known, value) => *known = value.clone(),
        }
    }
    for name in REASONING {
        if let Some(more) = message[name].as_str().filter(|more| !more.is_empty()) {
            extras.reasoning.entry(name.into()).or_default().push_str(more);
        }
    }
}
