//! Opens and migrates the source of truth.

pub(crate) mod migrations;
pub(crate) mod restores;
pub(crate) mod schema;

use std::{
    fs::{File, TryLockError},
    path::Path,
    str::FromStr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use askonce_core::ids::EmbedderId;
use sqlx::{
    AssertSqlSafe, ConnectOptions, PgPool, SqliteConnection, SqlitePool,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};
use tokio::time::timeout;

pub use self::restores::RestoreId;
pub(crate) use self::restores::SELECT_RESTORE_ID;
use crate::{
    Phrasing, Result, StoreError,
    index::{HeldRows, InProcessIndex, PgvectorIndex, VectorTable},
    sessions::Sessions,
    sql::{Link, STATEMENT_DEADLINE, sql},
};

const SQLITE_READERS: u32 = 4;
const HELD_PHRASINGS: usize = 30_000;

pub struct Database {
    pub(crate) backend: Backend,
    restore: Option<RestoreId>,
    is_shut_out: AtomicBool,
}

pub(crate) enum Backend {
    Postgres {
        readers: PgPool,
        /// Apart, so that writes that wait for a lock cannot keep questions from reading.
        writers: PgPool,
        /// For polls and leases alone, so that a flood of questions cannot make a lease lapse.
        control: PgPool,
        index: PgvectorIndex,
        sessions: Sessions,
    },
    Sqlite {
        readers: SqlitePool,
        /// One connection, so that our own writers queue here.
        writer: SqlitePool,
        index: InProcessIndex,
        phrasings: Arc<HeldRows<Phrasing>>,
        lock: File,
    },
}

impl Database {
    pub async fn open(url: &str, connections: u32) -> Result<Self> {
        Self::open_in(url, None, connections).await
    }

    /// With no `schema`, PostgreSQL's tables are in the role's default one.
    pub async fn open_in(url: &str, schema: Option<&str>, connections: u32) -> Result<Self> {
        let (backend, restore) = if is_postgres(url, schema)? {
            open_postgres(url, schema, connections).await?
        } else {
            open_sqlite(url).await?
        };
        Ok(Self { backend, restore, is_shut_out: false.into() })
    }

    /// Whether a backup was restored since the opening, so that it is closed for good.
    pub fn is_shut_out(&self) -> bool {
        self.is_shut_out.load(Relaxed)
    }

    pub(crate) async fn shut_out(&self) {
        self.is_shut_out.store(true, Relaxed);
        self.close().await;
    }

    /// As it was at the opening. `None` if no backup was ever restored here.
    pub fn restore_id(&self) -> Option<RestoreId> {
        self.restore
    }

    /// Says what is at `url` and whether it will do, and changes nothing.
    pub async fn probe(url: &str, schema: Option<&str>) -> Result<String> {
        if is_postgres(url, schema)? {
            return schema::probe(&Sessions::new(url)?, schema).await;
        }
        let options = SqliteConnectOptions::from_str(url)?;
        let file = options.get_filename().to_owned();
        if file.exists() {
            check_sqlite_names(&mut options.connect().await?).await?;
            return Ok(format!("SQLite in {}", file.display()));
        }
        let folder = file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        folder.read_dir().map_err(|cause| StoreError::File(folder.to_owned(), cause))?;
        Ok(format!("SQLite in {}, which the first start creates", file.display()))
    }

    /// As [`Self::last_embedder`], but changes nothing at `url`. Fails where no gateway has started yet.
    pub async fn probe_last_embedder(url: &str, schema: Option<&str>) -> Result<Option<EmbedderId>> {
        let qualifier = schema.map(|name| schema::quoted(name) + ".").unwrap_or_default();
        let select = AssertSqlSafe(select_last_embedder(&format!("{qualifier}embedders")));
        let name: Option<String> = if is_postgres(url, schema)? {
            let mut connection = Sessions::new(url)?.connect_alone().await?;
            timeout(STATEMENT_DEADLINE, sqlx::query_scalar(select).fetch_optional(&mut connection)).await??
        } else {
            let options = SqliteConnectOptions::from_str(url)?.create_if_missing(false);
            let mut connection = options.connect().await?;
            timeout(STATEMENT_DEADLINE, sqlx::query_scalar(select).fetch_optional(&mut connection)).await??
        };
        Ok(name.map(EmbedderId::new))
    }

    /// Whether other instances may be using the same database.
    pub fn is_shared(&self) -> bool {
        matches!(self.backend, Backend::Postgres { .. })
    }

    pub async fn close(&self) {
        let closed = async {
            match &self.backend {
                Backend::Postgres { readers, writers, control, index, .. } => {
                    tokio::join!(readers.close(), writers.close(), control.close(), index.close());
                }
                Backend::Sqlite { readers, writer, lock, .. } => {
                    readers.close().await;
                    writer.close().await;
                    // The lock goes with the process anyway.
                    let _ = lock.unlock();
                }
            }
        };
        if timeout(Duration::from_secs(2), closed).await.is_err() {
            tracing::warn!("left database connections open that did not close in time");
        }
    }

    pub async fn ping(&self) -> Result<()> {
        self.reader().one::<i64>(sql!("SELECT tick FROM fleet")).await.map(drop)
    }

    /// `None` on PostgreSQL.
    pub fn file(&self) -> Option<std::path::PathBuf> {
        let Backend::Sqlite { writer, .. } = &self.backend else { return None };
        Some(writer.connect_options().get_filename().to_owned())
    }

    /// The secret called `name`, which becomes `fresh` if there is none yet.
    pub async fn secret(&self, name: &str, fresh: &[u8]) -> Result<Vec<u8>> {
        let insert = "INSERT INTO secrets (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.writer().run(sql!(insert, name, fresh)).await?;
        self.reader().one(sql!("SELECT value FROM secrets WHERE name = $1", name)).await
    }

    pub(crate) fn reader(&self) -> Link<'_> {
        match &self.backend {
            Backend::Postgres { readers, .. } => Link::Postgres(readers),
            Backend::Sqlite { readers, .. } => Link::Sqlite(readers),
        }
    }

    pub(crate) fn writer(&self) -> Link<'_> {
        match &self.backend {
            Backend::Postgres { writers, .. } => Link::Postgres(writers),
            Backend::Sqlite { writer, .. } => Link::Sqlite(writer),
        }
    }

    pub(crate) fn control(&self) -> Link<'_> {
        match &self.backend {
            Backend::Postgres { control, .. } => Link::Postgres(control),
            Backend::Sqlite { .. } => self.reader(),
        }
    }
}

pub(crate) fn is_postgres(url: &str, schema: Option<&str>) -> Result<bool> {
    match (url.split_once(':'), schema) {
        (Some(("postgres" | "postgresql", _)), _) => Ok(true),
        (Some(("sqlite", _)), None) => Ok(false),
        (Some(("sqlite", _)), Some(name)) => {
            Err(StoreError::Schema(name.into(), "SQLite has no schemas".into()))
        }
        _ => Err(StoreError::UnknownScheme),
    }
}

async fn open_postgres(
    url: &str,
    schema: Option<&str>,
    connections: u32,
) -> Result<(Backend, Option<RestoreId>)> {
    let (sessions, restore) = schema::set_up(&Sessions::new(url)?, schema).await?;
    let third = connections / 3;
    let backend = Backend::Postgres {
        readers: sessions.pool(third),
        writers: sessions.pool(third),
        control: sessions.pool(2),
        index: PgvectorIndex::new(&sessions, connections - 2 * third),
        sessions,
    };
    Ok((backend, restore))
}

pub(crate) fn sqlite_options(url: &str) -> Result<SqliteConnectOptions> {
    let options = SqliteConnectOptions::from_str(url)?.create_if_missing(true);
    // Another program, such as the sqlite3 shell, may be writing.
    Ok(options.busy_timeout(STATEMENT_DEADLINE).disable_statement_logging())
}

async fn open_sqlite(url: &str) -> Result<(Backend, Option<RestoreId>)> {
    let options = sqlite_options(url)?
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Normal)
        // A search reads rows from all over the file, and each would otherwise be a system call.
        .pragma("mmap_size", (1_u64 << 30).to_string());
    let lock = lock_beside(options.get_filename())?;
    let pool = |connections| {
        SqlitePoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(STATEMENT_DEADLINE)
            .test_before_acquire(false)
    };
    let phrasings = Arc::new(HeldRows::new(HELD_PHRASINGS));
    let writer = phrasings.watch(VectorTable::Phrasings, pool(1)).connect_with(options.clone()).await?;
    check_sqlite_names(&mut *writer.acquire().await?).await?;
    migrations::SQLITE.migrator().run_direct(None, &mut *writer.acquire().await?, false).await?;
    let readers = pool(SQLITE_READERS).connect_lazy_with(options);
    let restore = Link::Sqlite(&readers).one(sql!(SELECT_RESTORE_ID)).await?;
    Ok((Backend::Sqlite { readers, writer, index: InProcessIndex::default(), phrasings, lock }, restore))
}

pub(crate) async fn check_sqlite_names(connection: &mut SqliteConnection) -> Result<()> {
    let present: Vec<String> =
        sqlx::query_scalar("SELECT lower(name) FROM sqlite_schema").fetch_all(&mut *connection).await?;
    let mut journal = vec![];
    if present.iter().any(|name| name == migrations::JOURNAL) {
        journal = sqlx::query_as(migrations::READ_JOURNAL).fetch_all(connection).await?;
    }
    migrations::SQLITE.check_names_are_free(&present, &journal)
}

/// `table` is `embedders`, perhaps with its schema.
pub(crate) fn select_last_embedder(table: &str) -> String {
    format!("SELECT name FROM {table} ORDER BY used_ms DESC LIMIT 1")
}

/// Keeps a second process out: it would not see this one's changes, and would serve what they voided.
pub(crate) fn lock_beside(database: &Path) -> Result<File> {
    let database = database.canonicalize().unwrap_or_else(|_| database.to_owned());
    let unopenable = |cause| StoreError::File(database.clone(), cause);
    let file = File::create(database.with_added_extension("lock")).map_err(unopenable)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StoreError::InUse(database)),
        Err(TryLockError::Error(cause)) => Err(unopenable(cause)),
    }
}
