//! Puts a stream's chunks together into the completion that they stand for.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{JsonObject, json::is_set};

/// Texts that come whole, and that some providers repeat in every chunk.
const WHOLE_TEXTS: [&str; 5] = ["role", "id", "type", "name", "format"];

#[derive(Debug, Default)]
pub(crate) struct Gathered {
    fields: JsonObject,
    choices: BTreeMap<u64, JsonObject>,
}

impl Gathered {
    pub fn add(&mut self, chunk: &JsonObject) {
        for (name, value) in chunk.iter().filter(|(name, value)| *name != "choices" && is_set(value)) {
            self.fields.insert(name.clone(), value.clone());
        }
        for (position, delta) in
            (0..).zip(chunk.get("choices").and_then(Value::as_array).into_iter().flatten())
        {
            let choice = self.choices.entry(delta["index"].as_u64().unwrap_or(position)).or_default();
            for (name, value) in delta.as_object().into_iter().flatten() {
                let known =
                    choice.entry(if name == "delta" { "message" } else { name }).or_insert(Value::Null);
                match name.as_str() {
                    "delta" | "logprobs" => append(known, value),
                    // A later `stop` must not hide `length`.
                    "finish_reason" if is_set(known) && value == "stop" => {}
                    _ if is_set(value) => *known = value.clone(),
                    _ => {}
                }
            }
        }
    }

    pub fn into_completion(mut self) -> JsonObject {
        let choices = self.choices.into_values().map(|mut choice| {
            if let Some(message) = choice.get_mut("message").and_then(Value::as_object_mut) {
                message.entry("role").or_insert("assistant".into());
                message.entry("content").or_insert(Value::Null);
                let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
                calls.filter_map(Value::as_object_mut).for_each(|call| drop(call.shift_remove("index")));
            }
            Value::Object(choice)
        });
        self.fields.insert("object".into(), "chat.completion".into());
        self.fields.insert("choices".into(), choices.collect());
        self.fields
    }
}

/// Texts and lists grow. An item with the `index` of an earlier one continues it, as a tool call's pieces do.
fn append(known: &mut Value, delta: &Value) {
    match (known, delta) {
        (_, Value::Null) => {}
        (Value::String(text), Value::String(more)) => text.push_str(more),
        (Value::Array(items), Value::Array(more)) => {
            for item in more {
                let same = |index| items.iter().position(|earlier| earlier.get("index") == Some(index));
                match item.get("index").and_then(same) {
                    Some(place) => append(&mut items[place], item),
                    None => items.push(item.clone()),
                }
            }
        }
        (Value::Object(fields), Value::Object(more)) => {
            for (name, value) in more {
                let field = fields.entry(name).or_insert(Value::Null);
                if !(WHOLE_TEXTS.contains(&name.as_str()) && is_set(field)) {
                    append(field, value);
                }
            }
        }
        (known, _) => *known = delta.clone(),
    }
}
