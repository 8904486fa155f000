//! Search beside SQLite. Writers never touch this index: it follows the table.
//!
//! Before a search, a space reads the rows added since its last one, if any may have been. A deleted row is noticed
//! when a search finds it and the table does not. So a rolled-back or cascading write cannot leave the two apart.

use std::{collections::HashMap, sync::Arc};

use askonce_core::vector::Vector;
use parking_lot::{Mutex, RwLock};

use super::{Space, VectorTable, held_rows::HeldRows, shelf::Shelf, tuning::LARGE_SPACE};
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

impl InProcessIndex {
    pub async fn nearest<T: FromRow + Clone>(
        &self,
        (mut link, held): (Link<'_>, Option<&HeldRows<T>>),
        table: VectorTable,
        columns: &str,
        space: Space,
        to: &Vector,
        count: usize,
    ) -> Result<Vec<(i64, T, Vector)>> {
        let shelf = Arc::clone(self.shelves.lock().entry((table, space.number)).or_default());
        let lull = held.and_then(HeldRows::lull);
        if lull.is_none() || shelf.try_read().is_none_or(|shelf| shelf.read_in != lull) {
            catch_up(&shelf, &mut link, table, space.number).await?;
            shelf.try_write().into_iter().for_each(|mut shelf| shelf.read_in = lull);
        }
        let mut breadth = count;
        loop {
            let to = to.clone();
            let is_slow = shelf.try_read().is_none_or(|shelf| shelf.needs_graph());
            let mut nearest =
                on_shelf(&shelf, is_slow, move |shelf| shelf.read().nearest(&to, breadth)).await?;
            if nearest.is_empty() {
                return Ok(vec![]);
            }
            let ids = nearest.keys().copied();
            let (mut rows, ids) = match held {
                Some(held) => held.get(space.kb, ids),
                None => (vec![], ids.collect()),
            };
            if !ids.is_empty() {
                let select = format!(
                    "SELECT i.id, {columns} FROM json_each($1) wanted CROSS JOIN {} i
                     WHERE i.id = wanted.value AND i.kb_id = $2",
                    table.items()
                );
                let read = link.all(sql!(select, Json(ids), space.kb)).await?;
                held.inspect(|held| held.keep(lull, space.kb, &read));
                rows.extend(read);
            }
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
                (shelf.is_flat(), shelf.len() as i64)
            };
            if !(is_flat && size >= LARGE_SPACE || held_rows > 2 * size) {
                continue;
            }
            let mut fresh = Shelf::default();
            let select = format!("SELECT embedding FROM {} WHERE space = $1 LIMIT 1", table.vectors());
            if let Some(sample) =
                link.first::<Vector>(sql!(select, space)).await?.filter(|_| size >= LARGE_SPACE)
            {
                fresh = Shelf::with_graph(sample.dimensions())?;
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
