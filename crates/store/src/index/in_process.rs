//! Search beside SQLite. Writers never touch this index: it follows the table.
//!
//! Before a search, a space reads the rows added since its last one. A deleted row is noticed when a
//! search finds it and the table does not. So a rolled-back or cascading write cannot leave the two apart.

use std::{collections::HashMap, sync::Arc};

use askonce_core::vector::Vector;
use parking_lot::{Mutex, RwLock};
use usearch::{Index, IndexOptions, MetricKind, ScalarKind};

use super::{
    Space, VectorTable,
    tuning::{BUILD_BREADTH, LARGE_SPACE, SEARCH_BREADTH},
};
use crate::{
    Result, StoreError,
    sql::{FromRow, Json, Link, sql},
};

const PAGE_ROWS: usize = 1_000;

/// More rows than this are added or scanned off the async workers.
const INLINE_ROWS: usize = 8;

type SharedShelf = Arc<RwLock<Shelf>>;

#[derive(Default)]
pub(crate) struct InProcessIndex {
    shelves: Mutex<HashMap<(VectorTable, i64), SharedShelf>>,
}

/// One space's vectors, up to the row numbered `read_to`.
#[derive(Default)]
struct Shelf {
    read_to: i64,
    vectors: Vectors,
}

enum Vectors {
    Flat(HashMap<i64, Vector>),
    Graph(Index),
}

impl Default for Vectors {
    fn default() -> Self {
        Self::Flat(HashMap::new())
    }
}

impl InProcessIndex {
    pub async fn nearest<T: FromRow>(
        &self,
        mut link: Link<'_>,
        table: VectorTable,
        columns: &str,
        space: Space,
        to: &Vector,
        count: usize,
    ) -> Result<Vec<(i64, T, Vector)>> {
        let shelf = Arc::clone(self.shelves.lock().entry((table, space.number)).or_default());
        catch_up(&shelf, &mut link, table, space.number).await?;
        let items = table.items();
        let select = format!(
            "SELECT i.id, {columns} FROM json_each($1) wanted CROSS JOIN {items} i
             WHERE i.id = wanted.value AND i.kb_id = $2"
        );
        let mut breadth = count;
        loop {
            let to = to.clone();
            let is_slow = shelf.try_read().is_none_or(|shelf| shelf.needs_graph());
            let mut nearest =
                on_shelf(&shelf, is_slow, move |shelf| shelf.read().nearest(&to, breadth)).await?;
            if nearest.is_empty() {
                return Ok(vec![]);
            }
            let ids: Vec<i64> = nearest.keys().copied().collect();
            let rows: Vec<(i64, T)> = link.all(sql!(select.clone(), Json(ids), space.kb)).await?;
            let found: Vec<_> =
                rows.into_iter().filter_map(|(id, item)| Some((id, item, nearest.remove(&id)?))).collect();
            let deleted = nearest;
            if deleted.is_empty() {
                return Ok(found);
            }
            on_shelf(&shelf, true, |shelf| shelf.write().remove(deleted.into_keys())).await?;
            if found.len() >= count {
                return Ok(found);
            }
            breadth *= 2;
        }
    }

    /// Builds a fresh shelf beside each one that has outgrown a scan or is mostly deleted rows.
    pub async fn tend(
        &self,
        mut link: Link<'_>,
        table: VectorTable,
        sizes: &HashMap<i64, i64>,
    ) -> Result<()> {
        let held: Vec<_> = {
            let mut shelves = self.shelves.lock();
            shelves.retain(|(other, space), _| *other != table || sizes.contains_key(space));
            // After a start, a large space does not wait for its first question.
            for (&space, _) in sizes.iter().filter(|(_, size)| **size >= LARGE_SPACE) {
                shelves.entry((table, space)).or_default();
            }
            shelves
                .iter()
                .filter(|((other, _), _)| *other == table)
                .map(|((_, space), shelf)| (*space, Arc::clone(shelf)))
                .collect()
        };
        for (space, shelf) in held {
            let size = sizes[&space];
            let (is_flat, held_rows) = {
                let shelf = shelf.read();
                (matches!(shelf.vectors, Vectors::Flat(_)), shelf.len() as i64)
            };
            if !(is_flat && size >= LARGE_SPACE || held_rows > 2 * size) {
                continue;
            }
            let mut fresh = Shelf::default();
            let select = format!("SELECT embedding FROM {} WHERE space = $1 LIMIT 1", table.vectors());
            if let Some(sample) =
                link.first::<Vector>(sql!(select, space)).await?.filter(|_| size >= LARGE_SPACE)
            {
                fresh.vectors = Vectors::Graph(graph(sample.dimensions())?);
            }
            let fresh = Arc::new(RwLock::new(fresh));
            catch_up(&fresh, &mut link, table, space).await?;
            self.shelves.lock().insert((table, space), fresh);
        }
        Ok(())
    }
}

async fn catch_up(shelf: &SharedShelf, link: &mut Link<'_>, table: VectorTable, space: i64) -> Result<()> {
    let select = format!(
        "SELECT number, item_id, embedding FROM {} WHERE space = $1 AND number > $2 ORDER BY number LIMIT {PAGE_ROWS}",
        table.vectors()
    );
    loop {
        let read_to = on_shelf(shelf, shelf.is_locked_exclusive(), |shelf| Ok(shelf.read().read_to)).await?;
        let rows: Vec<(i64, i64, Vector)> = link.all(sql!(select.clone(), space, read_to)).await?;
        let count = rows.len();
        if count > 0 {
            on_shelf(shelf, count > INLINE_ROWS || shelf.is_locked(), |shelf| shelf.write().add(rows))
                .await?;
        }
        if count < PAGE_ROWS {
            return Ok(());
        }
    }
}

async fn on_shelf<T: Send + 'static>(
    shelf: &SharedShelf,
    is_slow: bool,
    work: impl FnOnce(&SharedShelf) -> Result<T> + Send + 'static,
) -> Result<T> {
    if !is_slow {
        return work(shelf);
    }
    let shelf = Arc::clone(shelf);
    tokio::task::spawn_blocking(move || work(&shelf)).await.map_err(StoreError::index)?
}

fn graph(dimensions: usize) -> Result<Index> {
    Index::new(&IndexOptions {
        dimensions,
        metric: MetricKind::IP,
        quantization: ScalarKind::F16,
        expansion_add: BUILD_BREADTH,
        expansion_search: SEARCH_BREADTH,
        ..IndexOptions::default()
    })
    .map_err(StoreError::index)
}

impl Shelf {
    fn len(&self) -> usize {
        match &self.vectors {
            Vectors::Flat(vectors) => vectors.len(),
            Vectors::Graph(graph) => graph.size(),
        }
    }

    fn needs_graph(&self) -> bool {
        matches!(self.vectors, Vectors::Flat(_)) && self.len() as i64 >= LARGE_SPACE
    }

    fn add(&mut self, rows: Vec<(i64, i64, Vector)>) -> Result<()> {
        for (number, id, vector) in rows {
            // Two searches may have read the same rows.
            if number <= self.read_to {
                continue;
            }
            match &mut self.vectors {
                Vectors::Flat(vectors) => drop(vectors.insert(id, vector)),
                Vectors::Graph(graph) if graph.contains(id.cast_unsigned()) => {}
                Vectors::Graph(graph) => {
                    if graph.size() == graph.capacity() {
                        // usearch refuses more searches at once than it has reserved room for.
                        let searchers = 4 * std::thread::available_parallelism().map_or(1, usize::from);
                        let capacity = graph.capacity() * 3 / 2 + PAGE_ROWS;
                        graph.reserve_capacity_and_threads(capacity, searchers).map_err(StoreError::index)?;
                    }
                    graph.add(id.cast_unsigned(), vector.as_slice()).map_err(StoreError::index)?;
                }
            }
            self.read_to = number;
        }
        Ok(())
    }

    fn remove(&mut self, ids: impl Iterator<Item = i64>) -> Result<()> {
        for id in ids {
            match &mut self.vectors {
                Vectors::Flat(vectors) => drop(vectors.remove(&id)),
                Vectors::Graph(graph) => drop(graph.remove(id.cast_unsigned()).map_err(StoreError::index)?),
            }
        }
        Ok(())
    }

    fn nearest(&self, to: &Vector, count: usize) -> Result<HashMap<i64, Vector>> {
        match &self.vectors {
            Vectors::Flat(vectors) => {
                let mut scored: Vec<_> =
                    vectors.iter().map(|(id, vector)| (to.cosine(vector), id, vector)).collect();
                if scored.len() > count {
                    scored.select_nth_unstable_by(count, |left, right| {
                        right.0.total_cmp(&left.0).then(left.1.cmp(right.1))
                    });
                }
                Ok(scored.into_iter().take(count).map(|(_, id, vector)| (*id, vector.clone())).collect())
            }
            Vectors::Graph(graph) => {
                let mut values = vec![0.0_f32; to.dimensions()];
                let keys = graph.search(to.as_slice(), count).map_err(StoreError::index)?.keys;
                let with_vector = |key: u64| {
                    graph.get(key, &mut values).map_err(StoreError::index)?;
                    let vector = Vector::normalised(&values)
                        .ok_or_else(|| StoreError::index("a vector of no length"))?;
                    Ok((key.cast_signed(), vector))
                };
                keys.into_iter().map(with_vector).collect()
            }
        }
    }
}
