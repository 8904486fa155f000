//! Keeps calls in files until the database has them, so that they outlive the process.
//!
//! Each file is locked by its process. One that can be locked has lost its process, and any instance that
//! shares the folder takes it over. No file is touched on an async thread, or under the queue's lock.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use askonce_store::{Call, random_id};
use parking_lot::Mutex;
use tokio::{
    runtime::{Handle, RuntimeFlavor},
    task::{block_in_place, spawn_blocking},
};

/// How long a call waits behind another's write to a stalled disk. It is then saved with a later one.
const DISK_PATIENCE: Duration = Duration::from_secs(1);
const BATCH: usize = 1_000;

pub(super) struct Spool {
    folder: PathBuf,
    queue: Mutex<Queue>,
    /// The file that calls are appended to.
    open: Mutex<Option<Segment>>,
    /// Files that wait only to be deleted. Also held while syncing, which appends must not wait for.
    closed: Mutex<Vec<Segment>>,
}

/// The calls that the database does not have, numbered as they came.
#[derive(Default)]
struct Queue {
    calls: BTreeMap<u64, Call>,
    end: u64,
    /// Those that are in no file.
    unsaved: BTreeSet<u64>,
    /// Why the disk last failed, until it has caught up.
    fault: Option<String>,
}

/// A locked file, which holds calls with numbers from `first` to `last`.
struct Segment {
    path: PathBuf,
    file: Arc<File>,
    first: u64,
    last: u64,
    is_synced: bool,
}

/// Calls that are only in memory.
pub struct Unsaved {
    /// As a file in `folder` would hold them.
    pub lines: Vec<String>,
    pub folder: PathBuf,
    pub cause: String,
}

impl Queue {
    fn push(&mut self, call: Call) -> u64 {
        self.calls.insert(self.end, call);
        self.end += 1;
        self.end - 1
    }

    /// The database has every call before this one.
    fn start(&self) -> u64 {
        self.calls.first_key_value().map_or(self.end, |(number, _)| *number)
    }

    fn unsaved_lines(&self) -> impl Iterator<Item = (u64, String)> {
        self.unsaved.iter().map(|number| (*number, serde_json::json!(self.calls[number]).to_string()))
    }
}

impl Spool {
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        fs::remove_file(Segment::create(folder, 0)?.path)?;
        Ok(Self {
            folder: folder.to_owned(),
            queue: Mutex::default(),
            open: Mutex::default(),
            closed: Mutex::default(),
        })
    }

    pub fn len(&self) -> usize {
        self.queue.lock().calls.len()
    }

    /// The number that the next call will have.
    pub fn end(&self) -> u64 {
        self.queue.lock().end
    }

    /// Returns once the call would survive a kill, if the disk takes it.
    pub fn append(&self, call: Call) {
        {
            let mut queue = self.queue.lock();
            let number = queue.push(call);
            queue.unsaved.insert(number);
        }
        let save = || self.open.try_lock_for(DISK_PATIENCE).map(|mut open| self.save(&mut open));
        // The caller waits, while the runtime moves its other tasks to another thread.
        let can_hand_over =
            Handle::try_current().is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread);
        let _ = if can_hand_over { block_in_place(save) } else { save() };
    }

    /// A batch of the oldest calls, and the number of its last.
    pub fn oldest_before(&self, end: u64) -> Option<(Vec<Call>, u64)> {
        let queue = self.queue.lock();
        let batch = queue.calls.range(..end).take(BATCH);
        let last = *batch.clone().last()?.0;
        // A call that was saved again after a failed sync is in two files.
        let mut ids = HashSet::new();
        Some((batch.map(|(_, call)| call).filter(|call| ids.insert(call.id)).cloned().collect(), last))
    }

    pub fn forget_through(&self, last: u64) {
        let mut queue = self.queue.lock();
        queue.calls = queue.calls.split_off(&(last + 1));
        queue.unsaved = queue.unsaved.split_off(&(last + 1));
    }

    pub fn unsaved(&self) -> Option<Unsaved> {
        let queue = self.queue.lock();
        (!queue.unsaved.is_empty()).then(|| Unsaved {
            lines: queue.unsaved_lines().map(|(_, line)| line).collect(),
            folder: self.folder.clone(),
            cause: queue.fault.clone().unwrap_or_else(|| "the disk does not answer".into()),
        })
    }

    /// Makes what the database lacks safe from a loss of power, and deletes the files that it has whole.
    pub async fn sync(self: &Arc<Self>) {
        let spool = Arc::clone(self);
        let _ = spawn_blocking(move || spool.sync_files()).await;
    }

    pub async fn adopt_orphans(self: &Arc<Self>) {
        let spool = Arc::clone(self);
        let adopt = move || {
            // So that whoever asks for them waits for those that are being read.
            let mut closed = spool.closed.lock();
            let entries = fs::read_dir(&spool.folder).into_iter().flatten().flatten();
            closed.extend(entries.filter_map(|entry| spool.adopt(entry.path())));
        };
        let _ = spawn_blocking(adopt).await;
    }

    fn save(&self, open: &mut Option<Segment>) {
        loop {
            let Some((number, line)) = self.queue.lock().unsaved_lines().next() else { break };
            let segment = open.take().map_or_else(|| Segment::create(&self.folder, number), Ok);
            if let Err(error) = segment.and_then(|segment| open.insert(segment).append(number, &line)) {
                return self.note_fault(&error);
            }
            self.queue.lock().unsaved.remove(&number);
        }
        self.queue.lock().fault = None;
    }

    fn sync_files(&self) {
        let mut closed = self.closed.lock();
        let (start, mut unsynced) = (self.queue.lock().start(), vec![]);
        {
            let mut open = self.open.lock();
            // While the database is away, one file goes on growing.
            closed.extend(open.take_if(|segment| segment.first < start));
            for segment in closed.extract_if(.., |segment| segment.last < start) {
                // One that is left behind is only written once more.
                let _ = fs::remove_file(segment.path);
            }
            self.save(&mut open);
            for segment in closed.iter_mut().chain(open.as_mut()).filter(|segment| !segment.is_synced) {
                segment.is_synced = true;
                unsynced.push((Arc::clone(&segment.file), segment.first..=segment.last));
            }
        }
        for (file, numbers) in unsynced {
            if let Err(error) = file.sync_data() {
                // The system may have dropped what it could not write.
                let Queue { calls, unsaved, .. } = &mut *self.queue.lock();
                unsaved.extend(calls.range(numbers).map(|(number, _)| *number));
                tracing::error!(%error, folder = %self.folder.display(), "cannot sync the spool to its disk");
            }
            // A new file's name is in the folder. Not every system can sync one.
            let _ = File::open(&self.folder).and_then(|folder| folder.sync_all());
        }
    }

    fn adopt(&self, path: PathBuf) -> Option<Segment> {
        let (mut file, mut bytes) = (File::open(&path).ok()?, vec![]);
        // An empty one may have been created this instant, and not be locked yet.
        file.metadata().ok().filter(|about| about.is_file() && about.len() > 0)?;
        file.try_lock().ok()?;
        file.read_to_end(&mut bytes).ok()?;
        let lines = bytes.split(|byte| *byte == b'\n');
        let calls: Vec<Call> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        tracing::info!(calls = calls.len(), "taking over the spool of a process that has ended");
        let mut queue = self.queue.lock();
        let (first, last) = (queue.end, calls.into_iter().map(|call| queue.push(call)).last());
        Some(Segment { path, file: Arc::new(file), first, last: last.unwrap_or(0), is_synced: true })
    }

    fn note_fault(&self, error: &io::Error) {
        let is_news = self.queue.lock().fault.replace(error.to_string()).is_none();
        if is_news {
            let folder = self.folder.display();
            tracing::error!(%error, %folder, "the spool's disk takes no calls; they wait in memory for the database");
        }
    }
}

impl Segment {
    fn create(folder: &Path, first: u64) -> io::Result<Self> {
        let path = folder.join(format!("{:016x}.jsonl", random_id()));
        let file = File::create_new(&path)?;
        file.lock()?;
        Ok(Self { path, file: Arc::new(file), first, last: first, is_synced: true })
    }

    fn append(&mut self, number: u64, line: &str) -> io::Result<()> {
        // The line break comes first, so that a torn line cannot spoil the next one.
        self.file.write_all(format!("\n{line}").as_bytes())?;
        (self.first, self.last, self.is_synced) = (self.first.min(number), self.last.max(number), false);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use askonce_core::outcome::{CallOutcome, Purpose};

    use super::*;
    use crate::{access::Caller, ledger::entry::Entry};

    fn call() -> Call {
        let payer = Caller::gateway().payer(&"shop".parse().unwrap());
        let entry = Entry::new(&payer, Purpose::Answer, "large", None, Default::default());
        entry.end(Default::default(), CallOutcome::Ok, Default::default())
    }

    #[test]
    fn a_stalled_disk_holds_up_no_other_task() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Arc::new(Spool::open(folder.path()).unwrap());
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
        let (stall, appender) = (spool.open.lock(), Arc::clone(&spool));
        let (ran, other_task) = std::sync::mpsc::channel();
        let appended = runtime.spawn(async move {
            Handle::current().spawn(async move { ran.send(()) });
            appender.append(call());
        });
        other_task.recv().unwrap();
        // Had the append kept the only worker, it would have given up on the disk by now.
        drop(stall);
        runtime.block_on(appended).unwrap();
        assert!(spool.unsaved().is_none());
    }

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn a_call_that_cannot_be_synced_counts_as_unsaved() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Arc::new(Spool::open(folder.path()).unwrap());
        spool.append(call());
        assert!(spool.unsaved().is_none());
        // A pipe refuses to be synced.
        let pipe = std::os::fd::OwnedFd::from(io::pipe().unwrap().1);
        spool.open.lock().as_mut().unwrap().file = Arc::new(pipe.into());
        spool.sync().await;
        assert_eq!(spool.unsaved().unwrap().lines.len(), 1);
    }
}
