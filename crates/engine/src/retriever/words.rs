//! Each knowledge base's index of words, in this instance's memory on both deployments.
//!
//! Writers never touch it. A search that finds it behind its snapshot reads the documents saved since.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use askonce_core::{
    ids::{IntentId, KbId, PassageId},
    names::DocumentId,
    retrieval::{WordHits, WordIndex},
    text::Keywords,
    time::Moment,
};
use parking_lot::{Mutex, RwLock};
use tokio::{
    sync::OwnedMutexGuard,
    task::spawn_blocking,
    time::{Instant, timeout},
};
use tokio_util::task::TaskTracker;

use crate::{
    error::{Error, Result},
    snapshots::{FaqEntry, Snapshot},
    storage::Storage,
};

const DOCUMENTS_AT_ONCE: usize = 32;
/// For how long of a catching up questions wait, in times what they wait for the database.
const PATIENCE: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    Faq(IntentId),
    Passage(PassageId),
}

pub(crate) struct Words {
    storage: Arc<Storage>,
    tasks: TaskTracker,
    shelves: Mutex<HashMap<KbId, Arc<Shelf>>>,
}

struct Shelf {
    /// The index holds every edit up to this one.
    revision: AtomicI64,
    /// Since when it has been catching up.
    behind_since: Mutex<Option<Instant>>,
    index: RwLock<WordIndex<Key>>,
    /// Locked while catching up.
    contents: Arc<tokio::sync::Mutex<Contents>>,
}

#[derive(Default)]
struct Contents {
    documents: HashMap<DocumentId, (Moment, HashSet<PassageId>)>,
    faqs: HashMap<IntentId, Arc<FaqEntry>>,
    /// Still in the index, from which all are removed in one pass.
    gone: HashSet<Key>,
}

impl Words {
    pub fn new(storage: Arc<Storage>, tasks: TaskTracker) -> Self {
        Self { storage, tasks, shelves: Mutex::default() }
    }

    /// Whether the index has caught up in the time that a question can wait. If not, it goes on doing so.
    pub async fn is_ready(&self, kb: &Arc<Snapshot>) -> bool {
        let since = self.shelf(kb.id).behind_since.lock().unwrap_or_else(Instant::now);
        let patience = self.storage.deadline.saturating_mul(PATIENCE).saturating_sub(since.elapsed());
        matches!(timeout(patience, self.catch_up(kb)).await, Ok(Ok(())))
    }

    /// Spares the first question after a start or an import the wait, and forgets deleted knowledge bases.
    pub async fn tend(&self, kbs: &[Arc<Snapshot>]) -> Result<()> {
        let ids: HashSet<_> = kbs.iter().map(|kb| kb.id).collect();
        self.shelves.lock().retain(|id, _| ids.contains(id));
        for kb in kbs.iter().filter(|kb| kb.rules.has_documents) {
            self.catch_up(kb).await?;
        }
        Ok(())
    }

    pub(super) fn search(
        &self,
        kb: KbId,
        text: &str,
        count: usize,
        admits: impl Fn(Key) -> bool,
    ) -> WordHits<Key> {
        self.shelf(kb).index.read().search(&Keywords::of(text), count, admits)
    }

    fn shelf(&self, kb: KbId) -> Arc<Shelf> {
        let empty = || Shelf {
            revision: (-1).into(),
            behind_since: Mutex::default(),
            index: RwLock::default(),
            contents: Arc::default(),
        };
        Arc::clone(self.shelves.lock().entry(kb).or_insert_with(|| empty().into()))
    }

    async fn catch_up(&self, kb: &Arc<Snapshot>) -> Result<()> {
        let shelf = self.shelf(kb.id);
        let is_current = |shelf: &Shelf| shelf.revision.load(Ordering::Acquire) >= kb.stamp().revision;
        if is_current(&shelf) {
            return Ok(());
        }
        let contents = Arc::clone(&shelf.contents).lock_owned().await;
        if is_current(&shelf) {
            return Ok(());
        }
        self.storage.check()?;
        let (storage, kb) = (Arc::clone(&self.storage), Arc::clone(kb));
        let reading = self.tasks.spawn(async move {
            *shelf.behind_since.lock() = Some(Instant::now());
            let contents = shelf.read_documents(&storage, &kb, contents).await;
            let contents = contents.inspect_err(|_| *shelf.behind_since.lock() = None)?;
            spawn_blocking(move || shelf.finish(&kb, contents)).await.map_err(|_| Error::Interrupted)
        });
        reading.await.unwrap_or(Err(Error::Interrupted))
    }
}

impl Shelf {
    /// After a failure, the next try goes on where this one stopped.
    async fn read_documents(
        self: &Arc<Self>,
        storage: &Storage,
        kb: &Snapshot,
        mut contents: OwnedMutexGuard<Contents>,
    ) -> Result<OwnedMutexGuard<Contents>> {
        let versions =
            if kb.rules.has_documents { storage.db.document_versions(kb.id).await? } else { vec![] };
        let versions: HashMap<_, _> = versions.into_iter().collect();
        let Contents { documents, gone, .. } = &mut *contents;
        let deleted = documents.extract_if(|id, _| !versions.contains_key(id));
        gone.extend(deleted.flat_map(|(_, (_, passages))| passages).map(Key::Passage));
        let saved = versions.iter().filter(|(id, at)| documents.get(*id).is_none_or(|held| held.0 != **at));
        let saved = Vec::from_iter(saved.map(|(id, _)| id.clone()));

        for ids in saved.chunks(DOCUMENTS_AT_ONCE) {
            let (mut passages, mut earlier) = (storage.db.passages_of(kb.id, ids).await?, HashSet::new());
            for id in ids {
                let held = documents.insert(id.clone(), (versions[id], HashSet::new()));
                earlier.extend(held.into_iter().flat_map(|(_, passages)| passages));
            }
            for passage in &passages {
                documents.entry(passage.document.clone()).or_default().1.insert(passage.id);
            }
            passages.retain(|passage| !earlier.remove(&passage.id));
            gone.extend(earlier.into_iter().map(Key::Passage));
            let shelf = Arc::clone(self);
            let insert = move || {
                for passage in passages {
                    let words = Keywords::of(&passage.text);
                    shelf.index.write().insert(Key::Passage(passage.id), &words);
                }
            };
            spawn_blocking(insert).await.map_err(|_| Error::Interrupted)?;
        }
        Ok(contents)
    }

    fn finish(&self, kb: &Snapshot, mut contents: OwnedMutexGuard<Contents>) {
        let (mut earlier, mut saved) = (std::mem::take(&mut contents.faqs), vec![]);
        for faq in kb.faqs.iter().filter(|faq| !faq.exact_only) {
            if earlier
                .get(&faq.intent)
                .is_some_and(|held| Arc::ptr_eq(held, faq) || text_of(held) == text_of(faq))
            {
                earlier.remove(&faq.intent);
            } else {
                saved.push((Key::Faq(faq.intent), Keywords::of(&text_of(faq))));
            }
            contents.faqs.insert(faq.intent, Arc::clone(faq));
        }
        let mut gone = std::mem::take(&mut contents.gone);
        gone.extend(earlier.into_keys().map(Key::Faq));
        let mut index = self.index.write();
        index.remove(|key| gone.contains(&key));
        saved.iter().for_each(|(key, words)| index.insert(*key, words));
        self.revision.store(kb.stamp().revision, Ordering::Release);
        *self.behind_since.lock() = None;
    }
}

fn text_of(faq: &FaqEntry) -> String {
    format!("{}\n{}\n{}", faq.question, faq.other_questions, faq.answer.text)
}
