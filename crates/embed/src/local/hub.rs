//! One model's files in the Hugging Face cache, which its Python tools use too.
//!
//! A model stays at the commit that the cache holds: a restart never changes the vectors.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use hf_hub::{Cache, CacheRepo, Repo};
use reqwest::StatusCode;

use super::{
    download::{DownloadError, Downloader, is_commit},
    hub_settings::HubSettings,
};
use crate::LoadError;

const LOCK_POLL: Duration = Duration::from_millis(200);

pub struct Hub {
    model: String,
    settings: HubSettings,
    cache: CacheRepo,
    /// This model's part of the cache.
    folder: PathBuf,
}

impl Hub {
    pub fn new(model: &str, settings: HubSettings) -> Result<Self, LoadError> {
        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !model.splitn(2, '/').all(is_name) {
            return Err(LoadError::NoSuchModel(model.to_owned()));
        }
        let repo = Repo::model(model.to_owned());
        let folder = settings.cache.join(repo.folder_name());
        Ok(Self {
            model: model.to_owned(),
            cache: Cache::new(settings.cache.clone()).repo(repo),
            folder,
            settings,
        })
    }

    /// `None` if the model has no such file. The network is used only when the cache cannot tell.
    pub async fn file(&self, name: &str) -> Result<Option<PathBuf>, LoadError> {
        if let Some(known) = self.cached(name) {
            return Ok(known);
        }
        let (model, file) = (self.model.clone(), name.to_owned());
        if self.settings.offline {
            return Err(LoadError::Offline { model, file, cache: self.settings.cache.clone() });
        }
        let _lock = self.lock().await.map_err(|error| LoadError::bad_file(&self.folder, error))?;
        // Whoever held the lock has probably fetched the same file.
        if let Some(known) = self.cached(name) {
            return Ok(known);
        }
        self.download(name).await.map_err(|error| match error {
            DownloadError::Disk(error) => LoadError::bad_file(&self.folder, error),
            error => LoadError::Download { model, file, cause: error.to_string() },
        })
    }

    pub fn would_download(&self, name: &str) -> bool {
        !self.settings.offline && self.cached(name).is_none()
    }

    /// The outer `None` means unknown, and the inner one known to be absent.
    fn cached(&self, name: &str) -> Option<Option<PathBuf>> {
        match self.cache.get(name) {
            Some(path) => Some(Some(path)),
            None => self.absence_mark(&self.cached_commit()?, name).exists().then_some(None),
        }
    }

    fn cached_commit(&self) -> Option<String> {
        fs::read_to_string(self.folder.join("refs/main")).ok().filter(|commit| is_commit(commit))
    }

    fn absence_mark(&self, commit: &str, name: &str) -> PathBuf {
        self.folder.join(".no_exist").join(commit).join(name)
    }

    /// Instances that start together download once. The holder's own deadlines bound the wait.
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

    async fn download(&self, name: &str) -> Result<Option<PathBuf>, DownloadError> {
        let downloader = Downloader::new(&self.settings, &self.model)?;
        let commit = match self.cached_commit() {
            Some(commit) => commit,
            None => {
                let commit = downloader.commit("main").await?;
                self.cache.create_ref(&commit)?;
                commit
            }
        };
        let path = self.cache.pointer_path(&commit).join(name);
        match downloader.fetch(&commit, name, &path).await {
            Err(DownloadError::Status(StatusCode::NOT_FOUND)) => {
                // A mirror that lacks the whole commit says nothing about this file.
                downloader.commit(&commit).await?;
                create(&self.absence_mark(&commit, name))?;
                Ok(None)
            }
            fetched => fetched.map(|()| Some(path)),
        }
    }
}

fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}

#[cfg(test)]
mod tests;
