//! What matching reads from a question's text: its words, how much each says, and its character n-grams.

mod chinese;
mod english;
mod grams;
mod lexicon;
mod script;
mod term;
mod wording;

pub use script::fold_script;
pub(crate) use term::{Role, Term};
pub use wording::Wording;
