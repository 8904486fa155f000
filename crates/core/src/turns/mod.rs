//! Whether a question means the same without the turns before it. When in doubt, it does not.

mod bearing;
mod clause;
mod constraint;
mod follow_up;
mod history;
mod narrowing;
mod prompt;
mod said;
mod subject;

pub use bearing::Bearing;
pub use follow_up::is_follow_up;
pub use history::{Speaker, Turn, bearing, is_only_greetings};
pub(crate) use prompt::{bearing_of_prompt, is_material, is_personal};
pub use said::Said;
