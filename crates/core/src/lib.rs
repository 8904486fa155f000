//! The rules of askonce: what makes two questions the same, who may share an answer, and what it cost.
//!
//! Nothing here does I/O, reads a clock or draws a random number. Callers pass those in.

pub mod access;
pub mod answer;
pub mod breaker;
pub mod cache_control;
pub mod chat;
pub mod conditions;
pub mod digest;
pub mod etag;
pub mod evidence;
pub mod fence;
pub mod grouping;
pub mod handoff;
pub mod ids;
pub mod knowledge;
pub mod localised;
pub mod matching;
pub mod money;
pub mod names;
pub mod normalise;
pub mod outcome;
pub mod patch;
pub mod privacy;
pub mod question;
pub mod refills;
pub mod refresh;
pub mod retrieval;
pub mod scope;
pub mod settings;
pub mod simd;
pub mod spending;
pub mod surge;
pub mod templates;
pub mod text;
pub mod time;
pub mod turns;
pub mod vector;

pub use text::small_talk;

/// Gives the JSON schema of a type that serialises by rules of its own.
#[macro_export]
macro_rules! schema_of {
    ($name:ident, $schema:tt) => {
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}
