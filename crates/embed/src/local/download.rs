//! Fetches files from the Hugging Face hub or a mirror of it.

use std::{io, path::Path, time::Duration};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::{Client, Method, RequestBuilder, StatusCode, header::RANGE, redirect::Policy};
use secrecy::ExposeSecret;
use tokio::{fs, io::AsyncWriteExt};

use super::hub_settings::HubSettings;
use crate::error::with_causes;

/// In a row, with none of them getting further than the last.
const ATTEMPTS: usize = 4;
const PAUSE: Duration = Duration::from_millis(500);
const MAX_REDIRECTS: usize = 10;
const BAR: &str = "{msg} [{wide_bar}] {bytes}/{total_bytes} {bytes_per_sec} ({eta})";

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("the hub answered {0}")]
    Status(StatusCode),
    #[error("{0}")]
    Connection(String),
    #[error("the hub's answer names no commit in x-repo-commit")]
    NoCommit,
    #[error("{0}")]
    Disk(#[from] io::Error),
}

impl From<reqwest::Error> for DownloadError {
    fn from(error: reqwest::Error) -> Self {
        // A file's address may be signed.
        error.status().map_or_else(|| Self::Connection(with_causes(&error.without_url())), Self::Status)
    }
}

pub struct Downloader<'a> {
    settings: &'a HubSettings,
    model: &'a str,
    http: Client,
}

impl<'a> Downloader<'a> {
    pub fn new(settings: &'a HubSettings, model: &'a str) -> Result<Self, DownloadError> {
        // A large file on a slow line may take hours, so the deadline is on each read.
        let http = Client::builder()
            .user_agent(concat!("askonce/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(settings.stall)
            .read_timeout(settings.stall)
            .redirect(Policy::limited(MAX_REDIRECTS))
            .build()?;
        Ok(Self { settings, model, http })
    }

    fn request(&self, method: Method, revision: &str, name: &str) -> RequestBuilder {
        let endpoint = self.settings.endpoint.trim_end_matches('/');
        let request =
            self.http.request(method, format!("{endpoint}/{}/resolve/{revision}/{name}", self.model));
        match &self.settings.token {
            Some(token) => request.bearer_auth(token.expose_secret()),
            None => request,
        }
    }

    /// The commit that `revision` stands for. Every model has a `config.json`, served by the hub itself.
    pub async fn commit(&self, revision: &str) -> Result<String, DownloadError> {
        let response =
            self.request(Method::HEAD, revision, "config.json").send().await?.error_for_status()?;
        let commit = response.headers().get("x-repo-commit").and_then(|commit| commit.to_str().ok());
        commit.filter(|commit| is_commit(commit)).map(str::to_owned).ok_or(DownloadError::NoCommit)
    }

    /// `target` appears only when it is complete. A broken transfer goes on where it stopped, even after
    /// a restart: a commit's files never change.
    pub async fn fetch(&self, commit: &str, name: &str, target: &Path) -> Result<(), DownloadError> {
        let partial = target.with_added_extension("incomplete");
        let (mut attempt, mut furthest) = (1, length_of(&partial).await);
        while let Err(error) = self.resume(commit, name, &partial).await {
            // A mirror without ranges starts over, so bytes alone are no progress.
            let saved = length_of(&partial).await;
            if saved > furthest {
                (attempt, furthest) = (0, saved);
            }
            match error {
                _ if attempt == ATTEMPTS => return Err(error),
                DownloadError::Status(StatusCode::RANGE_NOT_SATISFIABLE) => fs::remove_file(&partial).await?,
                DownloadError::Status(status) if status.is_server_error() || status == 429 => {}
                DownloadError::Connection(_) => {}
                _ => return Err(error),
            }
            attempt += 1;
            tokio::time::sleep(PAUSE).await;
        }
        Ok(fs::rename(partial, target).await?)
    }

    async fn resume(&self, commit: &str, name: &str, partial: &Path) -> Result<(), DownloadError> {
        let saved = length_of(partial).await;
        let mut request = self.request(Method::GET, commit, name);
        if saved > 0 {
            request = request.header(RANGE, format!("bytes={saved}-"));
        }
        let mut response = request.send().await?.error_for_status()?;
        let kept = if response.status() == StatusCode::PARTIAL_CONTENT { saved } else { 0 };
        if let Some(folder) = partial.parent() {
            fs::create_dir_all(folder).await?;
        }
        let mut options = fs::File::options();
        let mut file =
            options.create(true).write(true).append(kept > 0).truncate(kept == 0).open(partial).await?;

        let bytes = kept + response.content_length().unwrap_or(0);
        tracing::info!(model = self.model, file = name, bytes, "downloading the embedding model");
        let bar = ProgressBar::new(bytes)
            .with_style(ProgressStyle::with_template(BAR).expect("the template is valid"))
            .with_message(name.to_owned())
            .with_position(kept)
            .with_finish(ProgressFinish::AndClear);
        while let Some(chunk) = response.chunk().await? {
            file.write_all(&chunk).await?;
            // Otherwise a write could still be under way when the next attempt measures the file.
            file.flush().await?;
            bar.inc(chunk.len() as u64);
        }
        Ok(file.sync_all().await?)
    }
}

async fn length_of(file: &Path) -> u64 {
    fs::metadata(file).await.map_or(0, |file| file.len())
}

pub fn is_commit(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
