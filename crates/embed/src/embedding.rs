//! What a call for vectors says of itself, and what it gives.

use askonce_core::{money::Tokens, vector::Vector};

/// Who is waiting for a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// A customer. Goes first, and is refused with [`EmbedError::Overloaded`] when the queue is full.
    Question,
    /// An import or a re-embedding. Waits for room.
    Background,
}

/// The result of one [`Embedder::embed`] call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Embedded {
    /// In the order of the texts.
    pub embeddings: Vec<Embedding>,
    /// What the model read.
    pub tokens: Tokens,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Embedding {
    pub vector: Vector,
    /// The text ran past the window, so the vector stands for its beginning only.
    pub truncated: bool,
}
