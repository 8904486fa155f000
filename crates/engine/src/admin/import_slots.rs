//! The files that are being read and embedded on this instance.

use std::collections::HashMap;

use askonce_core::ids::KbId;
use askonce_files::{ReadOptions, Reader, ReaderError};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::error::{Error, Result};

/// Each holds its file's FAQs and vectors in memory.
const AT_ONCE: usize = 4;

/// Of the phrasings that are being embedded on this instance.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ImportProgress {
    pub embedded: usize,
    pub total: usize,
}

pub(crate) struct ImportSlots {
    pub(super) reader: Reader,
    room: Semaphore,
    progress: Mutex<HashMap<KbId, ImportProgress>>,
}

/// Takes its progress off the board when dropped.
pub(super) struct Tally<'a>(&'a ImportSlots, KbId);

impl ImportSlots {
    pub fn new() -> Self {
        Self { reader: Reader::default(), room: Semaphore::new(AT_ONCE), progress: Mutex::default() }
    }

    pub(super) fn progress(&self, kb: KbId) -> Option<ImportProgress> {
        self.progress.lock().get(&kb).copied()
    }

    pub(super) fn tally(&self, kb: KbId) -> Tally<'_> {
        Tally(self, kb)
    }

    /// The permit is for as long as what was read is held.
    pub(super) async fn read<T, Reading: Future<Output = Result<T, ReaderError>>>(
        &self,
        encoding: Option<&str>,
        read: impl FnOnce(ReadOptions) -> Reading,
    ) -> Result<(T, SemaphorePermit<'_>)> {
        let encoding =
            encoding.map(str::parse).transpose().map_err(|fault| Error::invalid("encoding", fault))?;
        let room = self.room.acquire().await.map_err(|_| Error::Interrupted)?;
        match read(ReadOptions { encoding, ..ReadOptions::default() }).await {
            Ok(read) => Ok((read, room)),
            Err(ReaderError::Refused(fault)) => Err(refusal(fault)),
            Err(error @ ReaderError::Process(_)) => {
                tracing::error!(%error, "a file was not read");
                Err(Error::Interrupted)
            }
        }
    }
}

impl Tally<'_> {
    pub fn set(&self, progress: ImportProgress) {
        self.0.progress.lock().insert(self.1, progress);
    }
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        self.0.progress.lock().remove(&self.1);
    }
}

pub(super) fn refusal(fault: impl std::fmt::Display) -> Error {
    Error::Invalid { param: None, message: format!("nothing was imported: {fault}") }
}
