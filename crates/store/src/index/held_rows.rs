//! The phrasings that searches have read from SQLite, for as long as no write touches them.
//!
//! This process's one writing connection reports each row before it commits. From then until that connection is
//! idle again, a reader may see the row's old state, so nothing that is read meanwhile is kept.

use std::{collections::HashMap, sync::Arc};

use askonce_core::ids::KbId;
use parking_lot::Mutex;
use sqlx::{Connection, sqlite::SqlitePoolOptions};

use super::VectorTable;

/// A time between two writes to a table or its vectors.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Lull(u64);

pub(crate) struct HeldRows<T> {
    /// At so many, all are dropped.
    most: usize,
    state: Mutex<State<T>>,
}

struct State<T> {
    rows: HashMap<i64, (KbId, T)>,
    last_lull: Lull,
    is_written: bool,
}

impl<T: Clone> HeldRows<T> {
    pub fn new(most: usize) -> Self {
        Self {
            most,
            state: Mutex::new(State { rows: HashMap::new(), last_lull: Lull(0), is_written: false }),
        }
    }

    /// For the pool of the one writing connection.
    pub fn watch(self: &Arc<Self>, table: VectorTable, writer: SqlitePoolOptions) -> SqlitePoolOptions
    where
        T: Send + 'static,
    {
        let (on_connect, on_release) = (Arc::clone(self), Arc::clone(self));
        writer
            .after_connect(move |connection, _| {
                let this = Arc::clone(&on_connect);
                Box::pin(async move {
                    connection.lock_handle().await?.set_update_hook(move |write| {
                        if write.table == table.items() || write.table == table.vectors() {
                            this.note_write((write.table == table.items()).then_some(write.rowid));
                        }
                    });
                    Ok(())
                })
            })
            .after_release(move |connection, _| {
                let this = Arc::clone(&on_release);
                Box::pin(async move {
                    // A statement whose caller has given up on it may still be running.
                    connection.ping().await?;
                    this.note_writer_idle();
                    Ok(true)
                })
            })
    }

    /// With no `row`, it is of a vector.
    fn note_write(&self, row: Option<i64>) {
        let mut state = self.state.lock();
        state.is_written = true;
        if let Some(id) = row {
            state.rows.remove(&id);
        }
    }

    fn note_writer_idle(&self) {
        let mut state = self.state.lock();
        state.last_lull.0 += u64::from(std::mem::take(&mut state.is_written));
    }

    /// `None` during a write.
    pub(super) fn lull(&self) -> Option<Lull> {
        self.state.lock().lull()
    }

    /// Those that are held, and the ids of the others.
    pub(super) fn get(&self, kb: KbId, ids: impl Iterator<Item = i64>) -> (Vec<(i64, T)>, Vec<i64>) {
        let (state, mut held, mut others) = (self.state.lock(), vec![], vec![]);
        for id in ids {
            match state.rows.get(&id).filter(|(own, _)| *own == kb) {
                Some((_, row)) => held.push((id, row.clone())),
                None => others.push(id),
            }
        }
        (held, others)
    }

    /// `began` is the lull from before they were read.
    pub(super) fn keep(&self, began: Option<Lull>, kb: KbId, rows: &[(i64, T)]) {
        let mut state = self.state.lock();
        if began.is_none() || began != state.lull() {
            return;
        }
        if state.rows.len() + rows.len() > self.most {
            state.rows.clear();
        }
        state.rows.extend(rows.iter().take(self.most).map(|(id, row)| (*id, (kb, row.clone()))));
    }
}

impl<T> State<T> {
    fn lull(&self) -> Option<Lull> {
        (!self.is_written).then_some(self.last_lull)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_write_may_have_changed_is_not_held() {
        let (rows, kb) = (HeldRows::new(9), KbId(1));
        let held = |kb| rows.get(kb, 1..=3).0;
        rows.keep(rows.lull(), kb, &[(1, "old"), (2, "other")]);
        assert_eq!((held(kb).len(), held(KbId(2)).len()), (2, 0));

        let before = rows.lull();
        rows.note_write(Some(1));
        let during = rows.lull();
        for began in [before, during] {
            rows.keep(began, kb, &[(1, "old")]);
        }
        rows.note_writer_idle();
        for began in [before, during] {
            rows.keep(began, kb, &[(1, "old")]);
        }
        assert_eq!(held(kb), [(2, "other")]);
        rows.keep(rows.lull(), kb, &[(1, "new")]);
        assert_eq!(held(kb), [(1, "new"), (2, "other")]);
    }
}
