use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("`database_url` must begin with sqlite: or postgres://")]
    UnknownScheme,
    #[error("another askonce process is using {0}; run several instances on PostgreSQL instead")]
    InUse(PathBuf),
    #[error("cannot open {0}: {1}")]
    File(PathBuf, std::io::Error),
    #[error("pgvector 0.8.0 or later is needed, and {0} is installed; run ALTER EXTENSION vector UPDATE")]
    OldPgvector(String),
    #[error("this PostgreSQL server has no pgvector; install version 0.8.0 or later")]
    NoPgvector,
    #[error("cannot migrate the database: {0}")]
    Migrate(#[from] sqlx::migrate::MigrateError),
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    #[error("Redis: {0}")]
    Redis(#[from] redis::RedisError),
    #[error("the vector index failed: {0}")]
    Index(String),
    #[error("a stored value cannot be read: {0}")]
    Unreadable(String),
    #[error("storage did not answer in time")]
    Deadline,
    #[error("the database is not answering")]
    Down,
    /// The commit was sent, and no reply came.
    #[error("it is not known whether the change was stored: {0}")]
    OutcomeUnknown(Box<StoreError>),
    #[error("`redis_url` {0}")]
    RedisUrl(&'static str),
}

impl StoreError {
    pub(crate) fn unreadable(cause: impl ToString) -> Self {
        Self::Unreadable(cause.to_string())
    }

    pub(crate) fn index(cause: impl ToString) -> Self {
        Self::Index(cause.to_string())
    }
}

impl From<tokio::time::error::Elapsed> for StoreError {
    fn from(_: tokio::time::error::Elapsed) -> Self {
        Self::Deadline
    }
}
