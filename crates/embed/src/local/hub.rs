//! One model's files on the Hugging Face hub, through the cache that its Python tools use too.

use std::{
    env,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use hf_hub::{
    Cache, Repo,
    api::tokio::{ApiBuilder, ApiError},
};
use indicatif::{ProgressBar, ProgressFinish};

use crate::{LoadError, error::with_causes};

const DEFAULT_STALL: Duration = Duration::from_secs(60);
const LOCK_POLL: Duration = Duration::from_millis(200);

pub struct Hub {
    model: String,
    cache: Cache,
    /// This model's part of the cache.
    folder: PathBuf,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn hub_home() -> PathBuf {
    let user_cache = variable("XDG_CACHE_HOME")
        .map_or_else(|| env::home_dir().unwrap_or_default().join(".cache"), PathBuf::from);
    variable("HF_HOME").map_or_else(|| user_cache.join("huggingface"), PathBuf::from)
}

fn offline() -> bool {
    variable("HF_HUB_OFFLINE")
        .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}

impl Hub {
    pub fn new(model: &str) -> Result<Self, LoadError> {
        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !model.splitn(2, '/').all(is_name) {
            return Err(LoadError::NoSuchModel(model.to_owned()));
        }
        let root = variable("HF_HUB_CACHE").map_or_else(|| hub_home().join("hub"), PathBuf::from);
        let folder = root.join(Repo::model(model.to_owned()).folder_name());
        Ok(Self { model: model.to_owned(), cache: Cache::new(root), folder })
    }

    /// `None` if the model has no such file. The network is used only when the cache cannot tell.
    pub async fn file(&self, name: &str) -> Result<Option<PathBuf>, LoadError> {
        if let Some(known) = self.cached(name) {
            return Ok(known);
        }
        let (model, file) = (self.model.clone(), name.to_owned());
        if offline() {
            return Err(LoadError::Offline { model, file, cache: self.cache.path().clone() });
        }
        let _lock = self.lock().await.map_err(|error| LoadError::bad_file(&self.folder, error))?;
        // Whoever held the lock has probably fetched the same file.
        if let Some(known) = self.cached(name) {
            return Ok(known);
        }
        match self.download(name).await {
            Ok(path) => Ok(Some(path)),
            Err(ApiError::RequestError(error)) if error.status().is_some_and(|status| status == 404) => {
                if let Some(mark) = self.absence_mark(name) {
                    create(&mark).map_err(|error| LoadError::bad_file(&mark, error))?;
                }
                Ok(None)
            }
            Err(error) => Err(LoadError::Download { model, file, cause: with_causes(&error) }),
        }
    }

    /// The outer `None` means unknown, and the inner one known to be absent.
    fn cached(&self, name: &str) -> Option<Option<PathBuf>> {
        match self.cache.model(self.model.clone()).get(name) {
            Some(path) => Some(Some(path)),
            None => self.absence_mark(name)?.exists().then_some(None),
        }
    }

    fn absence_mark(&self, name: &str) -> Option<PathBuf> {
        let commit = fs::read_to_string(self.folder.join("refs/main")).ok()?;
        Some(self.folder.join(".no_exist").join(commit.trim()).join(name))
    }

    /// hf-hub's own lock gives up after five seconds, which fails instances that start together.
    /// The wait is bounded by the holder's stall deadline.
    async fn lock(&self) -> io::Result<File> {
        let file = create(&self.folder.join(".askonce.lock"))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    async fn download(&self, name: &str) -> Result<PathBuf, ApiError> {
        let token = variable("HF_TOKEN").or_else(|| Cache::new(hub_home().join("hub")).token());
        let mut api = ApiBuilder::from_cache(self.cache.clone()).with_token(token);
        if let Some(endpoint) = variable("HF_ENDPOINT") {
            api = api.with_endpoint(endpoint.trim_end_matches('/').to_owned());
        }
        let repo = api.build()?.model(self.model.clone());
        tracing::info!(model = self.model, file = name, "downloading the embedding model");
        let bar = ProgressBar::new(0).with_finish(ProgressFinish::Abandon);
        tokio::select! {
            path = repo.download_with_progress(name, bar.clone()) => path,
            stall = stalled(&bar) => Err(io::Error::other(format!("nothing arrived for {stall:?}")).into()),
        }
    }
}

/// A large file on a slow line may take hours, so the deadline is on progress.
async fn stalled(bar: &ProgressBar) -> Duration {
    let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
    let limit = seconds.map_or(DEFAULT_STALL, Duration::from_secs);
    loop {
        let before = bar.position();
        tokio::time::sleep(limit).await;
        if bar.position() == before {
            return limit;
        }
    }
}

fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}
