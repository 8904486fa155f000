//! Keeps calls in files until the database has them, so that they outlive the process.
//!
//! Each file is locked by its process. One that can be locked has lost its process, and any instance that
//! shares the folder takes it over. Files are not synced: they survive a kill, but not a loss of power.

use std::{
    collections::VecDeque,
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use askonce_store::{Call, random_id};
use parking_lot::Mutex;

pub(super) struct Spool {
    folder: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    open: Vec<Call>,
    open_file: Option<Locked>,
    sealed: VecDeque<(Arc<[Call]>, Option<Locked>)>,
}

struct Locked {
    path: PathBuf,
    file: File,
}

impl Spool {
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let spool = Self { folder: folder.to_owned(), state: Mutex::default() };
        fs::remove_file(spool.new_file()?.path)?;
        Ok(spool)
    }

    pub fn len(&self) -> usize {
        let state = self.state.lock();
        state.open.len() + state.sealed.iter().map(|(calls, _)| calls.len()).sum::<usize>()
    }

    pub fn append(&self, call: Call) {
        // The line break comes first, so that a torn line cannot spoil the next one.
        let line = format!("\n{}", serde_json::json!(call));
        let mut state = self.state.lock();
        let file = state.open_file.take().map_or_else(|| self.new_file(), Ok);
        if let Err(error) = file.and_then(|file| state.open_file.insert(file).file.write_all(line.as_bytes()))
        {
            tracing::error!(%error, "a call is kept only in memory until the database has it");
        }
        state.open.push(call);
    }

    /// The batches that wait for the database, oldest first. `with_newest` ends the file that is being written.
    pub fn sealed(&self, with_newest: bool) -> Vec<Arc<[Call]>> {
        let mut state = self.state.lock();
        if with_newest && !state.open.is_empty() {
            let newest = (std::mem::take(&mut state.open).into(), state.open_file.take());
            state.sealed.push_back(newest);
        }
        state.sealed.iter().map(|(calls, _)| Arc::clone(calls)).collect()
    }

    pub fn forget_oldest(&self) {
        let oldest = self.state.lock().sealed.pop_front();
        if let Some((_, Some(Locked { path, .. }))) = oldest {
            // One that is left behind is only written once more.
            let _ = fs::remove_file(path);
        }
    }

    pub fn adopt_orphans(&self) {
        for path in fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Ok(file) = File::open(&path) else { continue };
            // An empty one may have been created this instant, and not be locked yet.
            if file.metadata().is_ok_and(|about| about.is_file() && about.len() > 0)
                && file.try_lock().is_ok()
            {
                let lines = BufReader::new(&file).split(b'\n').map_while(Result::ok);
                let calls: Arc<[Call]> =
                    lines.filter_map(|line| serde_json::from_slice(&line).ok()).collect();
                tracing::info!(calls = calls.len(), "taking over the spool of a process that has ended");
                self.state.lock().sealed.push_back((calls, Some(Locked { path, file })));
            }
        }
    }

    fn new_file(&self) -> io::Result<Locked> {
        let path = self.folder.join(format!("{:016x}.jsonl", random_id()));
        let file = File::create_new(&path)?;
        file.lock()?;
        Ok(Locked { path, file })
    }
}
