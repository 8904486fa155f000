//! The encoder's threads and their two queues.
//!
//! A free thread takes whatever questions are waiting as one batch, so batches form under load and an
//! idle encoder never waits. Background batches advance a layer at a time, between question batches.

use std::{
    collections::VecDeque,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use parking_lot::{Condvar, Mutex};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::{
    bert::{Batch, Bert, Scratch},
    tokenizer::{Clipped, Tokenizer},
};
use crate::{EmbedError, Embedding, LoadError, Priority};

/// A batch is closed at this many tokens. Larger ones are no faster, and keep their first text waiting.
const BATCH_TOKENS: usize = 128;
/// In a flood, background work gets one layer after this many question batches, so an import still ends.
const QUESTION_STREAK: usize = 2;

pub struct Encoded {
    pub embedding: Embedding,
    pub tokens: u32,
}

type Outcome = Result<Encoded, EmbedError>;

pub struct Pool {
    shared: Arc<Shared>,
    question_room: Arc<Semaphore>,
    background_room: Arc<Semaphore>,
}

struct Shared {
    bert: Bert,
    tokenizer: Arc<Tokenizer>,
    queues: Mutex<Queues>,
    work_arrived: Condvar,
}

#[derive(Default)]
struct Queues {
    questions: VecDeque<Job>,
    background: VecDeque<Job>,
    closed: bool,
}

impl Queues {
    fn of(&mut self, priority: Priority) -> &mut VecDeque<Job> {
        match priority {
            Priority::Question => &mut self.questions,
            Priority::Background => &mut self.background,
        }
    }
}

struct Job {
    text: Clipped,
    reply: oneshot::Sender<Outcome>,
    room: OwnedSemaphorePermit,
}

impl Job {
    fn finish(self, outcome: Outcome) {
        // Freed first, so that a caller who asks again at once is not refused because of itself.
        drop(self.room);
        // The caller may have stopped waiting.
        let _ = self.reply.send(outcome);
    }
}

impl Pool {
    /// Each of the two queues holds `capacity` texts, counting those under way.
    pub fn start(
        bert: Bert,
        tokenizer: Arc<Tokenizer>,
        threads: usize,
        capacity: usize,
    ) -> Result<Self, LoadError> {
        let pool = Self {
            shared: Arc::new(Shared {
                bert,
                tokenizer,
                queues: Mutex::default(),
                work_arrived: Condvar::new(),
            }),
            question_room: Arc::new(Semaphore::new(capacity)),
            background_room: Arc::new(Semaphore::new(capacity)),
        };
        for number in 0..threads {
            // rten spreads a product over the current rayon pool. A pool of one keeps it on this thread.
            let thread = rayon::ThreadPoolBuilder::new()
                .num_threads(1)
                .thread_name(move |_| format!("encoder-{number}"))
                .build()
                .map_err(|error| LoadError::Threads(io::Error::other(error)))?;
            let shared = Arc::clone(&pool.shared);
            thread.install(give_way);
            // A panic fails the batches in hand, whose replies are dropped, and the thread starts afresh.
            thread.spawn(move || while catch_unwind(AssertUnwindSafe(|| shared.work())).is_err() {});
        }
        Ok(pool)
    }

    /// Queues all of `texts` or none. There must be no more of them than a queue holds.
    pub async fn submit(
        &self,
        texts: Vec<String>,
        priority: Priority,
    ) -> Result<Vec<oneshot::Receiver<Outcome>>, EmbedError> {
        let count = u32::try_from(texts.len()).unwrap_or(u32::MAX);
        let mut room = match priority {
            Priority::Question => Arc::clone(&self.question_room).try_acquire_many_owned(count).ok(),
            Priority::Background => Arc::clone(&self.background_room).acquire_many_owned(count).await.ok(),
        }
        .ok_or(EmbedError::Overloaded)?;
        let (jobs, replies): (Vec<_>, Vec<_>) = texts
            .into_iter()
            .map(|text| {
                let (reply, receiver) = oneshot::channel();
                let room = room.split(1).expect("room was taken for each text");
                (Job { text: Clipped::new(&text), reply, room }, receiver)
            })
            .unzip();
        self.shared.queues.lock().of(priority).extend(jobs);
        self.shared.work_arrived.notify_all();
        Ok(replies)
    }
}

/// A hit needs microseconds, and should not wait for a core behind an encoding. Only Linux gives each thread
/// a niceness of its own.
fn give_way() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.queues.lock().closed = true;
        self.shared.work_arrived.notify_all();
    }
}

/// A batch and those who wait for it.
#[derive(Default)]
struct Run {
    batch: Batch,
    texts: Vec<RunningText>,
}

struct RunningText {
    job: Job,
    tokens: usize,
    truncated: bool,
}

impl Shared {
    fn work(&self) {
        let mut scratch = Scratch::default();
        let mut background = None;
        while self.wait_for_work(background.is_some()) {
            for _ in 0..QUESTION_STREAK {
                let Some(mut run) = self.take(Priority::Question) else { break };
                while self.bert.advance(&mut run.batch, &mut scratch) {}
                self.reply(run);
            }
            if let Some(mut run) = background.take().or_else(|| self.take(Priority::Background)) {
                if self.bert.advance(&mut run.batch, &mut scratch) {
                    background = Some(run);
                } else {
                    self.reply(run);
                }
            }
        }
    }

    /// `false` once the pool is dropped.
    fn wait_for_work(&self, has_work: bool) -> bool {
        let mut queues = self.queues.lock();
        self.work_arrived.wait_while(&mut queues, |queues| {
            !has_work && !queues.closed && queues.questions.is_empty() && queues.background.is_empty()
        });
        !queues.closed
    }

    fn take(&self, priority: Priority) -> Option<Run> {
        let mut run = Run::default();
        let mut tokens = 0;
        while tokens < BATCH_TOKENS {
            let Some(job) = self.queues.lock().of(priority).pop_front() else { break };
            if job.reply.is_closed() {
                continue;
            }
            let tokenized = self.tokenizer.tokenize(&job.text);
            match tokenized.and_then(|text| self.bert.add(&mut run.batch, &text.ids).map(|()| text)) {
                Ok(text) => {
                    tokens += text.ids.len();
                    run.texts.push(RunningText { job, tokens: text.ids.len(), truncated: text.truncated });
                }
                Err(error) => job.finish(Err(error)),
            }
        }
        (tokens > 0).then_some(run)
    }

    fn reply(&self, Run { batch, texts }: Run) {
        for (RunningText { job, tokens, truncated }, vector) in
            texts.into_iter().zip(self.bert.vectors(&batch))
        {
            let tokens = u32::try_from(tokens).unwrap_or(u32::MAX);
            job.finish(vector.map(|vector| Encoded { embedding: Embedding { vector, truncated }, tokens }));
        }
    }
}
