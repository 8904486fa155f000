//! What matching reads from a question's text: its words, how much each says, and its character n-grams.

mod chinese;
mod clause;
mod english;
mod grams;
mod lexicon;
mod opposites;
mod pattern;
mod script;
mod short_name;
mod term;
mod wording;

pub(crate) use opposites::opposites;
pub(crate) use pattern::pattern;
pub use script::fold_script;
pub(crate) use term::{Role, Term, Unit};
pub use wording::Wording;
