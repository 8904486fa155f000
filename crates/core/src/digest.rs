//! Short hashes that stand for longer things in keys and rows.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// 128 bits of BLAKE3: too many to collide by chance or by search for a given target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest(pub [u8; 16]);

impl Digest {
    pub fn of(text: &str) -> Self {
        Self::cut(blake3::hash(text.as_bytes()))
    }

    /// Half of the digest, for a database column that needs to be an integer.
    pub fn short(self) -> i64 {
        u128::from_le_bytes(self.0) as i64
    }

    fn cut(hash: blake3::Hash) -> Self {
        Self(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&text, 16).map(|bits| Self(bits.to_be_bytes()))
    }
}

/// Digests several parts. Each carries its length, so that no two lists of parts run together.
pub struct Digester(blake3::Hasher);

impl Digester {
    pub fn new(purpose: &str) -> Self {
        let mut digester = Self(blake3::Hasher::new());
        digester.part(purpose);
        digester
    }

    pub fn part(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.0.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        self
    }

    /// The order of an object's keys makes no difference.
    pub fn json(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::String(text) => self.part("\"").part(text),
            Value::Object(fields) => self.fields(fields.iter()),
            Value::Array(items) => {
                self.part("[");
                items.iter().fold(self, Self::json).part("]")
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => self.part(value.to_string()),
        }
    }

    pub fn fields<'a>(&mut self, fields: impl Iterator<Item = (&'a String, &'a Value)>) -> &mut Self {
        let mut fields: Vec<_> = fields.collect();
        fields.sort_unstable_by_key(|(name, _)| *name);
        self.part("{").part((fields.len() as u64).to_le_bytes());
        fields.into_iter().fold(self, |digester, (name, value)| digester.part(name).json(value))
    }

    pub fn finish(&self) -> Digest {
        Digest::cut(self.0.finalize())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn digest(value: &Value) -> Digest {
        Digester::new("test").json(value).finish()
    }

    #[test]
    fn key_order_is_ignored_at_every_depth() {
        assert_eq!(
            digest(&json!({"a": 1, "b": [{"x": 1, "y": 2}]})),
            digest(&json!({"b": [{"y": 2, "x": 1}], "a": 1}))
        );
    }

    #[test]
    fn values_that_print_alike_stay_apart() {
        let values = [
            json!(["ab", "c"]),
            json!(["a", "bc"]),
            json!([["a"], "bc"]),
            json!([["a", "bc"]]),
            json!({"a": "bc"}),
            json!(1),
            json!("1"),
            json!(null),
            json!("null"),
        ];
        let digests: std::collections::HashSet<_> = values.iter().map(digest).collect();
        assert_eq!(digests.len(), values.len());
    }
}
