//! JSON objects, one a line or in an array.

use std::error::Error;

use askonce_core::{conditions::OnlyFor, normalise::normalise};
use serde_json::{Deserializer, Map, Value};

use super::{
    FileFaq,
    collector::Collector,
    field::Field,
    row::{Cell, to_faq},
};
use crate::{
    Place, ReadError,
    error::excerpt,
    text::{trimmed, with_unix_line_ends},
};

type Fields = Vec<(Field, Cell)>;

pub(super) fn is_json(text: &str) -> bool {
    let text = trimmed(text);
    let object = text.strip_prefix('[').unwrap_or(text).trim_start().strip_prefix('{');
    object.is_some_and(|object| object.trim_start().starts_with(['"', '\'', '}']))
}

pub(super) fn read(text: &str, collector: &mut Collector) -> Result<(), ReadError> {
    let text = text.trim_start_matches('\u{feff}');
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    let (mut line, mut counted) = (1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        line += with_unix_line_ends(&text[counted..start]).matches('\n').count();
        counted = start;
        let mut add = |place: Place, value: Value| {
            collector.count_row()?;
            let faq = faq_of(value, collector).map_err(|cause| place.fault(cause))?;
            collector.add(&place, faq)
        };
        match values.next() {
            None => return Ok(()),
            Some(Err(cause)) => return Err(Place::Line(line).fault(format!("it is not JSON: {cause}"))),
            Some(Ok(Value::Array(items))) => {
                (1..).zip(items).try_for_each(|(number, item)| add(Place::Item(number), item))?
            }
            Some(Ok(value)) => add(Place::Line(line), value)?,
        }
    }
}

fn faq_of(value: Value, collector: &mut Collector) -> Result<FileFaq, Box<dyn Error>> {
    let Value::Object(mut object) = value else { return Err("it is not a JSON object".into()) };
    let mut fields = object.shift_remove("messages").map_or(Ok(vec![]), exchange)?;
    let is_export = object.get("questions").is_some_and(Value::is_array);
    for (key, value) in object {
        match (Field::named(&key), value) {
            (None, _) => collector.warn(format!("the key {} is not imported", excerpt(&key))),
            (Some(field), _)
                if !field.is_phrasing() && fields.iter().any(|(earlier, _)| *earlier == field) =>
            {
                return Err(format!("the key {} repeats an earlier one", excerpt(&key)).into());
            }
            (Some(field), Value::Array(items)) if field.is_phrasing() => {
                let field = if field == Field::Question { field } else { Field::Indexes };
                for item in items {
                    fields.push((field, cell(&key, item)?));
                }
            }
            (Some(Field::OnlyFor), value @ Value::Object(_)) => {
                let only_for: OnlyFor =
                    serde_json::from_value(value).map_err(|cause| format!("`only_for`: {cause}"))?;
                fields.push((Field::OnlyFor, Cell::text(only_for.to_string())));
            }
            // Our own export comes back to the letter.
            (Some(field), Value::String(text)) if is_export => fields.push((field, Cell::text(text))),
            (Some(field), value) => fields.push((field, cell(&key, value)?)),
        }
    }
    if fields.is_empty() {
        return Err("it has neither `question` and `answer` nor `messages`".into());
    }
    to_faq(fields.iter().map(|(field, cell)| (*field, cell)))
}

/// An answer later in a conversation depends on what came before, so it is no FAQ.
fn exchange(messages: Value) -> Result<Fields, String> {
    let messages: Vec<Map<String, Value>> =
        serde_json::from_value(messages).map_err(|cause| format!("`messages`: {cause}"))?;
    let mut fields = vec![];
    for mut message in messages {
        let field = match message.get("role").and_then(Value::as_str).map(normalise).as_deref() {
            Some("system" | "developer") => continue,
            Some("user") => Field::Question,
            Some("assistant") => Field::Answer,
            _ => return Err("a message's `role` must be system, user or assistant".into()),
        };
        fields.push((field, cell("content", message.remove("content").unwrap_or_default())?));
    }
    match fields[..] {
        [(Field::Question, _), (Field::Answer, _)] => Ok(fields),
        _ => {
            Err("`messages` must hold one question from the user, then one answer from the assistant".into())
        }
    }
}

fn cell(key: &str, value: Value) -> Result<Cell, String> {
    match value {
        Value::Null => Ok(Cell::default()),
        Value::String(text) => Ok(Cell::text(with_unix_line_ends(trimmed(&text)))),
        Value::Bool(_) | Value::Number(_) => Ok(Cell::text(value.to_string())),
        Value::Array(_) | Value::Object(_) => Err(format!("{} must be text", excerpt(key))),
    }
}
