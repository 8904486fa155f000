//! Embeddings that depend only on the model's name and the words of the text.
//!
//! They know no meaning: texts are near to the extent that they share words.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{Behaviour, Call, Usage, record::tokens};

const DEFAULT_DIMENSIONS: u64 = 64;
const MOST_DIMENSIONS: u64 = 8192;
const MOST_INPUTS: usize = 2048;

pub(super) fn vectors(call: &Call, behaviour: &Behaviour) -> Result<(Value, Usage), &'static str> {
    let inputs =
        inputs(&call.body["input"]).ok_or("`input` must be 1 to 2,048 texts or lists of token ids.")?;
    let dimensions = call.body["dimensions"].as_u64().unwrap_or(DEFAULT_DIMENSIONS);
    if !(1..=MOST_DIMENSIONS).contains(&dimensions) {
        return Err("`dimensions` must be from 1 to 8,192.");
    }
    let item = |(index, words): (usize, &Vec<String>)| {
        let vector = vector(call.model().unwrap_or_default(), words, dimensions as usize);
        let embedding = if call.body["encoding_format"] == "base64" {
            json!(BASE64_STANDARD.encode(vector.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>()))
        } else {
            json!(vector)
        };
        json!({ "object": "embedding", "index": index, "embedding": embedding })
    };
    let usage = behaviour.usage.unwrap_or(Usage::new(inputs.iter().map(Vec::len).sum::<usize>() as u64, 0));
    let body = json!({
        "object": "list",
        "data": inputs.iter().enumerate().map(item).collect::<Vec<_>>(),
        "model": call.model(),
        "usage": { "prompt_tokens": usage.input_tokens, "total_tokens": usage.input_tokens },
    });
    Ok((body, usage))
}

/// The tokens of each input.
fn inputs(input: &Value) -> Option<Vec<Vec<String>>> {
    let one = |input: &Value| {
        let words: Vec<String> = match input {
            Value::String(text) => tokens(text).map(|token| token.trim().to_lowercase()).collect(),
            Value::Array(ids) => {
                ids.iter().map(|id| Some(id.as_u64()?.to_string())).collect::<Option<_>>()?
            }
            _ => return None,
        };
        (!words.is_empty()).then_some(words)
    };
    match input.as_array() {
        Some(list) if !list.iter().all(Value::is_number) => {
            list.iter().map(one).collect::<Option<_>>().filter(|_| list.len() <= MOST_INPUTS)
        }
        _ => Some(vec![one(input)?]),
    }
}

/// The sum of one pseudo-random direction for each word, at unit length.
fn vector(model: &str, words: &[String], dimensions: usize) -> Vec<f32> {
    let mut sum = vec![0.0_f32; dimensions];
    let mut noise = vec![0_u8; dimensions];
    for word in words {
        blake3::Hasher::new().update(format!("{model}\0{word}").as_bytes()).finalize_xof().fill(&mut noise);
        sum.iter_mut().zip(&noise).for_each(|(x, &byte)| *x += f32::from(byte) - 127.5);
    }
    let length = sum.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    sum.iter().map(|x| x / length).collect()
}
