//! Nearest-neighbour search, one space at a time.
//!
//! No index spans two spaces, so no tenant's rows can crowd out another's, and vectors of different
//! embedders never meet.

mod in_process;
mod pgvector;
mod reembedding;

use askonce_core::{
    digest::Digester,
    ids::{EmbedderId, KbId},
    scope::Scope,
    vector::Vector,
};

pub use self::reembedding::Unembedded;
pub(crate) use self::{in_process::InProcessIndex, pgvector::PgvectorIndex};
use crate::{
    Database, Passage, Phrasing, Result,
    database::Backend,
    sql::{FromRow, Link, row, stored_scope},
};

/// From this many vectors on, a space gets an HNSW index. Below it, an exact scan is about as quick.
const LARGE_SPACE: i64 = 4_000;

/// The candidates that an HNSW search keeps in hand.
const SEARCH_BREADTH: usize = 72;

/// The candidates that a new vector chooses its links from. With the libraries' default, a large cluster of
/// similar questions fills them all, gets no links to the rest, and is missed whole by some searches.
const BUILD_BREADTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorTable {
    Phrasings,
    Passages,
}

impl VectorTable {
    pub const BOTH: [Self; 2] = [Self::Passages, Self::Phrasings];

    fn items(self) -> &'static str {
        match self {
            Self::Phrasings => "phrasings",
            Self::Passages => "passages",
        }
    }

    fn vectors(self) -> &'static str {
        match self {
            Self::Phrasings => "phrasing_vectors",
            Self::Passages => "passage_vectors",
        }
    }

    fn columns(self) -> &'static str {
        match self {
            Self::Phrasings => Phrasing::COLUMNS,
            Self::Passages => Passage::COLUMNS,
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
    number: i64,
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

    fn new(kb: KbId, scope: Option<Scope>, embedder: &EmbedderId) -> Self {
        let embedder = embedder_number(embedder);
        let mut digester = Digester::new("space");
        digester.part(kb.0.to_le_bytes()).part(stored_scope(scope).0).part(embedder.to_le_bytes());
        Self { kb, scope, embedder, number: digester.finish().short() & i64::MAX }
    }
}

pub(crate) fn embedder_number(embedder: &EmbedderId) -> i64 {
    askonce_core::digest::Digest::of(embedder.as_str()).short()
}

#[derive(Clone, Debug)]
pub struct Near<T> {
    pub item: T,
    pub vector: Vector,
    pub cosine: f32,
}

impl Database {
    /// Nearest first.
    pub async fn nearest_phrasings(
        &self,
        space: Space,
        to: &Vector,
        count: usize,
    ) -> Result<Vec<Near<Phrasing>>> {
        let mut nearest: Vec<Near<Phrasing>> = self.nearest(VectorTable::Phrasings, space, to, count).await?;
        // A space's number is only 63 bits of a hash: the scope itself has the last word.
        nearest.retain(|near| near.item.scope == space.scope);
        Ok(nearest)
    }

    /// Nearest first.
    pub async fn nearest_passages(
        &self,
        space: Space,
        to: &Vector,
        count: usize,
    ) -> Result<Vec<Near<Passage>>> {
        self.nearest(VectorTable::Passages, space, to, count).await
    }

    /// Gives each large space an index, and drops the indexes of spaces that are gone. May take minutes.
    pub async fn tend_indexes(&self) -> Result<()> {
        for table in VectorTable::BOTH {
            let select = format!("SELECT space, count(*) FROM {} GROUP BY space", table.vectors());
            let sizes = self.reader().all(crate::sql::sql!(select)).await?.into_iter().collect();
            match &self.backend {
                Backend::Postgres { index, .. } => index.tend(table, &sizes).await?,
                Backend::Sqlite { index, .. } => index.tend(self.reader(), table, &sizes).await?,
            }
        }
        Ok(())
    }

    async fn nearest<T: FromRow>(
        &self,
        table: VectorTable,
        space: Space,
        to: &Vector,
        count: usize,
    ) -> Result<Vec<Near<T>>> {
        let found: Vec<(i64, T, Vector)> = match &self.backend {
            Backend::Postgres { index, .. } => index.nearest(table, space, to, count).await?,
            Backend::Sqlite { index, .. } => index.nearest(self.reader(), table, space, to, count).await?,
        };
        let near =
            |(id, item, vector): (i64, T, Vector)| (id, Near { item, cosine: to.cosine(&vector), vector });
        let mut found: Vec<_> = found.into_iter().map(near).collect();
        found.sort_by(|(left_id, left), (right_id, right)| {
            right.cosine.total_cmp(&left.cosine).then(left_id.cmp(right_id))
        });
        Ok(found.into_iter().take(count).map(|(_, near)| near).collect())
    }
}

impl Link<'_> {
    /// Skips an item that is gone or already has its vector.
    pub(crate) async fn add_vectors<'v>(
        &mut self,
        table: VectorTable,
        vectors: impl IntoIterator<Item = (i64, Space, &'v Vector)>,
    ) -> Result<()> {
        let rows = vectors
            .into_iter()
            .map(|(item, space, vector)| row![item, space.embedder, space.number, vector])
            .collect();
        let insert =
            format!("INSERT INTO {} (item_id, embedder, space, embedding) SELECT * FROM (", table.vectors());
        let tail = format!(
            ") AS fresh WHERE EXISTS (SELECT 1 FROM {} WHERE id = fresh.column1) ON CONFLICT DO NOTHING",
            table.items()
        );
        self.run_rows(&insert, rows, &tail).await.map(drop)
    }
}
