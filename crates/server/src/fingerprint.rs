//! What makes two requests the same one: all that an endpoint reads of them, but for who is asking.

use askonce_core::names::{ConversationId, CustomerId};
use askonce_engine::{Caller, is_for_provider};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};

use crate::{headers, plain::Plain};

const ASK: &str = "/v1/ask";
const CHAT: &str = "/v1/chat/completions";
pub const ENDPOINTS: [&str; 4] = [ASK, CHAT, "/v1/responses", "/v1/messages"];
/// Beside the key, and the headers for the provider.
const READ: [&str; 5] = ["cache-control", "origin", headers::KB, headers::DEADLINE, headers::NO_DOWNGRADE];
/// Too short to hold more values than a body may.
const LONGEST_LABEL: usize = 2_048;

pub struct Fingerprint {
    /// They are compared whole, so no two requests can collide.
    pub bytes: Vec<u8>,
    pub names: Names,
}

/// What was left out of a fingerprint.
#[derive(Default)]
pub struct Names {
    pub customer: Option<CustomerId>,
    pub conversation: Option<ConversationId>,
    /// As they were written.
    pub written: Vec<u8>,
}

#[derive(Deserialize)]
struct AskNames<'a> {
    #[serde(borrow)]
    customer_id: Option<&'a RawValue>,
    conversation_id: Option<&'a RawValue>,
}

/// None of these is in a chat request's scope.
#[derive(Deserialize)]
struct ChatLabels<'a> {
    #[serde(borrow)]
    user: Option<&'a RawValue>,
    safety_identifier: Option<&'a RawValue>,
    metadata: Option<&'a RawValue>,
    prompt_cache_key: Option<&'a RawValue>,
    request_id: Option<&'a RawValue>,
}

impl Fingerprint {
    pub fn of(request: &Plain, caller: &Caller) -> Self {
        let mut bytes = Vec::with_capacity(256 + request.body.len());
        bytes.extend_from_slice(&caller.identity());
        bytes.extend_from_slice(request.target.as_bytes());
        let mut name = String::with_capacity(32);
        for header in request.headers {
            header.name.clone_into(&mut name);
            name.make_ascii_lowercase();
            if READ.contains(&&*name) || is_for_provider(&name) {
                // Neither a path nor a header can hold a line break.
                for part in [b"\n", name.as_bytes(), b":", header.value] {
                    bytes.extend_from_slice(part);
                }
            }
        }
        bytes.extend_from_slice(b"\n\n");
        let names = add_without_names(request.target, request.body, &mut bytes);
        Self { bytes, names }
    }
}

/// A body with any name that its route would refuse is added whole.
fn add_without_names(path: &str, body: &[u8], bytes: &mut Vec<u8>) -> Names {
    let (mut names, mut values) = find_names(path, body).unwrap_or_default();
    values.sort_unstable_by_key(|value| value.map(|it| it.get().as_ptr()));
    let mut add = |piece: &[u8]| [&piece.len().to_le_bytes(), piece].map(|it| bytes.extend_from_slice(it));
    let mut end = 0;
    for value in values.into_iter().flatten().map(RawValue::get) {
        let start = value.as_ptr().addr() - body.as_ptr().addr();
        add(&body[end..start]);
        names.written.extend_from_slice(value.as_bytes());
        names.written.push(0);
        end = start + value.len();
    }
    add(&body[end..]);
    names
}

fn find_names<'a>(path: &str, body: &'a [u8]) -> Option<(Names, [Option<&'a RawValue>; 5])> {
    match path {
        ASK => {
            let AskNames { customer_id, conversation_id } = serde_json::from_slice(body).ok()?;
            let names =
                Names { customer: read(customer_id)?, conversation: read(conversation_id)?, written: vec![] };
            Some((names, [customer_id, conversation_id, None, None, None]))
        }
        CHAT => {
            let ChatLabels { user, safety_identifier, metadata, prompt_cache_key, request_id } =
                serde_json::from_slice(body).ok()?;
            let labels = [user, safety_identifier, metadata, prompt_cache_key, request_id];
            labels.iter().all(|it| read::<Value>(*it).is_some()).then(|| (Names::default(), labels))
        }
        _ => None,
    }
}

/// The outer `None` is a fault.
fn read<T: DeserializeOwned>(value: Option<&RawValue>) -> Option<Option<T>> {
    let Some(value) = value.map(RawValue::get) else { return Some(None) };
    (value.len() <= LONGEST_LABEL).then(|| serde_json::from_str(value).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(path: &str, body: &str) -> (Vec<u8>, Names) {
        let mut bytes = vec![];
        let names = add_without_names(path, body.as_bytes(), &mut bytes);
        (bytes, names)
    }

    fn are_alike(path: &str, shape: &str, values: [&str; 2]) -> bool {
        let [one, other] = values.map(|value| split(path, &shape.replace('@', value)).0);
        one == other
    }

    #[test]
    fn who_is_asking_is_left_out_however_it_is_written() {
        let shape = r#"{"conversation_id": @, "question": "q", "customer\u005fid": @}"#;
        assert!(are_alike(ASK, shape, [r#""ann""#, r#""\u5f20 \"三\"""#]));
        let (_, names) = split(ASK, r#"{"conversation_id": "c", "customer\u005fid": "\u5f20"}"#);
        assert_eq!((names.customer.unwrap().as_str(), names.conversation.unwrap().as_str()), ("张", "c"));
        assert!(are_alike(CHAT, r#"{"metadata": {"n": [@]}, "model": "m", "user": "u@"}"#, ["1", "22"]));
    }

    #[test]
    fn nothing_else_is() {
        for (path, shape) in [
            (ASK, r#"{"question": "@", "customer_id": "ann"}"#),
            (ASK, r#"{"context": {"customer_id": "@"}}"#),
            (ASK, r#"{"question": "\", \"customer_id\": \"@"}"#),
            (ASK, r#"{"customer_id": "ann", "customer_id": "@"}"#),
            (CHAT, r#"{"messages": [{"user": "@"}]}"#),
            (CHAT, r#"{"customer_id": "@"}"#),
            ("/v1/responses", r#"{"user": "@"}"#),
        ] {
            assert!(!are_alike(path, shape, ["a", "b"]), "{shape}");
        }
    }

    #[test]
    fn a_name_that_is_absent_or_refused_is_not_like_a_good_one() {
        for odd in ["null", r#""""#, r#""..""#, "5", r#""a\n""#, r#""\ud800""#, ""] {
            assert!(!are_alike(ASK, r#"{"customer_id": @}"#, [r#""ann""#, odd]), "{odd}");
        }
        assert!(!are_alike(CHAT, r#"{"user": @}"#, [r#""ann""#, r#""\ud800""#]));
    }
}
