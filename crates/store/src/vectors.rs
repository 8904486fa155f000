//! Nearest-neighbour search, one space at a time.

use askonce_core::vector::Vector;

use crate::{
    Database, Passage, Phrasing, Result, Space, VectorTable,
    database::Backend,
    index::HeldRows,
    sql::{FromRow, Link, row, sql},
};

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
        let held = match &self.backend {
            Backend::Sqlite { phrasings, .. } => Some(&**phrasings),
            Backend::Postgres { .. } => None,
        };
        let mut nearest: Vec<Near<Phrasing>> =
            self.nearest((VectorTable::Phrasings, held), Phrasing::COLUMNS, space, to, count).await?;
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
        self.nearest((VectorTable::Passages, None), Passage::COLUMNS, space, to, count).await
    }

    /// Gives each large space an index, and drops the indexes of spaces that are gone. May take minutes.
    pub async fn tend_indexes(&self) -> Result<()> {
        for table in VectorTable::BOTH {
            let select = format!("SELECT space, count(*) FROM {} GROUP BY space", table.vectors());
            let sizes = self.reader().all(sql!(select)).await?.into_iter().collect();
            match &self.backend {
                Backend::Postgres { index, .. } => index.tend(table, &sizes).await?,
                Backend::Sqlite { index, .. } => index.tend(self.reader(), table, &sizes).await?,
            }
        }
        Ok(())
    }

    async fn nearest<T: FromRow + Clone>(
        &self,
        (table, held): (VectorTable, Option<&HeldRows<T>>),
        columns: &str,
        space: Space,
        to: &Vector,
        count: usize,
    ) -> Result<Vec<Near<T>>> {
        let found: Vec<(i64, T, Vector)> = match &self.backend {
            Backend::Postgres { index, .. } => index.nearest(table, columns, space, to, count).await?,
            Backend::Sqlite { index, .. } => {
                index.nearest((self.reader(), held), table, columns, space, to, count).await?
            }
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
