//! JSON as providers write it.

use serde_json::{Map, Value};

pub type JsonObject = Map<String, Value>;

/// Providers write "there is none" as a missing field, `null`, `false`, `""`, `[]` or `{}`.
pub(crate) fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(set) => *set,
        Value::Number(_) => true,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}
