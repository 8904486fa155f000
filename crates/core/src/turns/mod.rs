//! Whether a question means the same without the turns before it. When in doubt, it does not.

mod clause;
mod constraint;
mod follow_up;
mod history;
mod narrowing;
mod prompt;
mod subject;

pub use follow_up::is_follow_up;
pub use history::{Speaker, Turn, is_only_greetings, stands_alone};
pub(crate) use prompt::{is_material, is_personal, leans_on_prompt};
