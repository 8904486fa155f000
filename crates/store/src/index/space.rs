//! Which vectors belong together, and the tables that hold them.

use askonce_core::{
    digest::{Digest, Digester},
    ids::{EmbedderId, KbId},
    scope::Scope,
};

use crate::sql::stored_scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorTable {
    Phrasings,
    Passages,
}

impl VectorTable {
    pub const BOTH: [Self; 2] = [Self::Passages, Self::Phrasings];

    pub(crate) fn items(self) -> &'static str {
        match self {
            Self::Phrasings => "phrasings",
            Self::Passages => "passages",
        }
    }

    pub(crate) fn vectors(self) -> &'static str {
        match self {
            Self::Phrasings => "phrasing_vectors",
            Self::Passages => "passage_vectors",
        }
    }
}

/// The vectors that may be compared: one scope of one knowledge base, under one embedder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Space {
    pub(crate) kb: KbId,
    pub(crate) scope: Option<Scope>,
    pub(crate) embedder: i64,
    /// Stands for the three together in the `space` column.
    pub(crate) number: i64,
}

impl Space {
    /// What was learned in one scope.
    pub fn of_phrasings(kb: KbId, scope: Scope, embedder: &EmbedderId) -> Self {
        Self::new(kb, Some(scope), embedder)
    }

    /// The FAQs' own phrasings.
    pub fn of_faqs(kb: KbId, embedder: &EmbedderId) -> Self {
        Self::new(kb, None, embedder)
    }

    pub fn of_passages(kb: KbId, embedder: &EmbedderId) -> Self {
        Self::new(kb, None, embedder)
    }

    pub(crate) fn new(kb: KbId, scope: Option<Scope>, embedder: &EmbedderId) -> Self {
        let embedder = embedder_number(embedder);
        let mut digester = Digester::new("space");
        digester.part(kb.0.to_le_bytes()).part(stored_scope(scope).0).part(embedder.to_le_bytes());
        Self { kb, scope, embedder, number: digester.finish().short() & i64::MAX }
    }
}

pub(crate) fn embedder_number(embedder: &EmbedderId) -> i64 {
    Digest::of(embedder.as_str()).short()
}
