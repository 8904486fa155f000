//! What a customer's message is by itself, whichever conversation it comes in.

/// Kept with a hot answer, so that it is not worked out for each customer who says the same.
#[derive(Clone, Debug)]
pub struct Said {
    pub text: String,
    /// The customer's own details in it, in lower case.
    pub details: Vec<String>,
    /// No earlier turn can change what it means.
    pub is_whole: bool,
    pub is_small_talk: bool,
    /// False if the client asked that nothing be kept.
    pub is_kept: bool,
}
