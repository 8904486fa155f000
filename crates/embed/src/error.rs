//! What can go wrong. Each message is complete without its source.

use std::{
    error::Error,
    fmt::Display,
    io, iter,
    path::{Path, PathBuf},
    time::Duration,
};

use askonce_providers::BadSetting;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// The pauses of as many retries add up to over a minute, which is what rate limits count in.
const RETRIES_WHEN_THROTTLED: u32 = 7;
const RETRIES: u32 = 2;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("embedding.{key} {problem}")]
    Config { key: &'static str, problem: String },
    #[error("[embedding]: {0}")]
    Credentials(#[from] BadSetting),
    #[error("the embedding model `{0}` is neither a folder nor a Hugging Face name such as `owner/model`")]
    NoSuchModel(String),
    #[error("the embedding model `{model}` has no {file}")]
    MissingFile { model: String, file: String },
    #[error("{file} of the embedding model `{model}` is not in {}, and HF_HUB_OFFLINE is set", cache.display())]
    Offline { model: String, file: String, cache: PathBuf },
    #[error(
        "cannot download {file} of the embedding model `{model}`: {cause}. Check the name, set HF_TOKEN for \
         a private model or HF_ENDPOINT for a mirror, or set embedding.model to a folder"
    )]
    Download { model: String, file: String, cause: String },
    #[error("cannot use {}: {cause}", path.display())]
    BadFile { path: PathBuf, cause: String },
    #[error(
        "the embedding model {0}, which the local encoder does not support; serve it from an \
         OpenAI-compatible server and set embedding.base_url"
    )]
    Unsupported(String),
    #[error("cannot start the encoder's threads: {0}")]
    Threads(io::Error),
}

impl LoadError {
    pub(crate) fn config(key: &'static str, problem: impl Into<String>) -> Self {
        Self::Config { key, problem: problem.into() }
    }

    pub(crate) fn bad_file(path: &Path, cause: impl Display) -> Self {
        Self::BadFile { path: path.to_owned(), cause: cause.to_string() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EmbedError {
    /// Nothing was sent to a provider.
    #[error("too many questions are waiting for the embedder")]
    Overloaded,
    /// Nothing was sent to a provider.
    #[error("{given} texts are too many to embed at once; the limit is {limit}")]
    TooManyTexts { given: usize, limit: usize },
    #[error("the local encoder failed: {0}")]
    Encoder(String),
    #[error("the embedding provider did not answer within {0:?}")]
    Timeout(Duration),
    #[error("the connection to the embedding provider failed: {0}")]
    Connection(String),
    #[error("the embedding provider answered {status}: {message}")]
    Refused {
        status: u16,
        message: String,
        /// Set if waiting could help.
        retry_after: Option<Duration>,
    },
    #[error("the embedding provider's answer cannot be used: {0}")]
    BadAnswer(String),
}

impl EmbedError {
    /// How long background work waits before it tries again, after `retries` earlier retries. `None` gives up.
    pub fn pause_before_retry(&self, retries: u32) -> Option<Duration> {
        let (asked, most) = match *self {
            Self::Refused { status: 429, retry_after, .. } => (retry_after?, RETRIES_WHEN_THROTTLED),
            Self::Refused { retry_after, .. } => (retry_after?, RETRIES),
            Self::Connection(_) => (Duration::ZERO, RETRIES),
            _ => return None,
        };
        (retries < most && asked <= LONGEST_PAUSE).then(|| asked.max(FIRST_PAUSE * 2_u32.pow(retries)))
    }
}

/// HTTP clients name the real cause, such as a certificate, only at the end of the chain.
pub(crate) fn with_causes(error: &dyn Error) -> String {
    let causes = iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |all, cause| if all.contains(&cause) { all } else { all + ": " + &cause })
}
