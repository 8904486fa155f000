//! Opens and migrates the source of truth.

use std::{
    fs::{File, TryLockError},
    path::Path,
    str::FromStr,
    time::Duration,
};

use sqlx::{
    ConnectOptions, Connection, Executor, PgPool, SqlSafeStr, SqlitePool,
    migrate::{Migration, MigrationType, Migrator},
    postgres::{PgConnectOptions, PgPoolOptions},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};
use tokio::time::timeout;

use crate::{
    Result, StoreError,
    sql::{Link, STATEMENT_DEADLINE, sql},
    vectors::{InProcessIndex, PgvectorIndex},
};

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const TRUSTED_FOR: Duration = Duration::from_millis(400);
const SQLITE_READERS: u32 = 4;

/// In order. A released one is never edited.
const POSTGRES_MIGRATIONS: [&str; 1] = [include_str!("../migrations/postgres/0001_schema.sql")];
const SQLITE_MIGRATIONS: [&str; 1] = [include_str!("../migrations/sqlite/0001_schema.sql")];

pub struct Database {
    pub(crate) backend: Backend,
}

pub(crate) enum Backend {
    Postgres {
        pool: PgPool,
        /// For polls and leases alone, so that a flood of questions cannot make a lease lapse.
        control: PgPool,
        index: PgvectorIndex,
    },
    Sqlite {
        readers: SqlitePool,
        /// One connection, so that writers queue here and never meet SQLITE_BUSY.
        writer: SqlitePool,
        index: InProcessIndex,
        lock: File,
    },
}

impl Database {
    pub async fn open(url: &str, connections: u32) -> Result<Self> {
        let backend = match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => open_postgres(url, connections).await?,
            Some(("sqlite", _)) => open_sqlite(url).await?,
            _ => return Err(StoreError::UnknownScheme),
        };
        Ok(Self { backend })
    }

    /// Says what is at `url` and whether it will do, and changes nothing.
    pub async fn probe(url: &str) -> Result<String> {
        match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => {
                let mut connection =
                    timeout(CONNECT_DEADLINE, PgConnectOptions::from_str(url)?.connect()).await??;
                let select =
                    "SELECT COALESCE(installed_version, default_version) FROM pg_available_extensions
                              WHERE name = 'vector'";
                let version =
                    timeout(CONNECT_DEADLINE, sqlx::query_scalar(select).fetch_optional(&mut connection));
                let version = recent_pgvector(version.await??.ok_or(StoreError::NoPgvector)?)?;
                Ok(format!("PostgreSQL with pgvector {version}"))
            }
            Some(("sqlite", _)) => {
                let options = SqliteConnectOptions::from_str(url)?;
                let file = options.get_filename().to_owned();
                if file.exists() {
                    options.connect().await?.execute("SELECT count(*) FROM sqlite_schema").await?;
                    return Ok(format!("SQLite in {}", file.display()));
                }
                let folder = file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
                folder.read_dir().map_err(|cause| StoreError::File(folder.to_owned(), cause))?;
                Ok(format!("SQLite in {}, which the first start creates", file.display()))
            }
            _ => Err(StoreError::UnknownScheme),
        }
    }

    /// Whether other instances may be using the same database.
    pub fn is_shared(&self) -> bool {
        matches!(self.backend, Backend::Postgres { .. })
    }

    pub async fn close(&self) {
        let closed = async {
            match &self.backend {
                Backend::Postgres { pool, control, index } => {
                    tokio::join!(pool.close(), control.close(), index.close());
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
            Backend::Postgres { pool, .. } => Link::Postgres(pool),
            Backend::Sqlite { readers, .. } => Link::Sqlite(readers),
        }
    }

    pub(crate) fn writer(&self) -> Link<'_> {
        match &self.backend {
            Backend::Postgres { pool, .. } => Link::Postgres(pool),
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

pub(crate) fn postgres_pool(connections: u32) -> PgPoolOptions {
    PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(CONNECT_DEADLINE)
        .test_before_acquire(false)
        // A busy connection is spared the round trip; an idle one may be from before a restart of the server.
        .before_acquire(|connection, about| {
            Box::pin(async move {
                if about.idle_for > TRUSTED_FOR {
                    connection.ping().await?;
                }
                Ok(true)
            })
        })
}

async fn open_postgres(url: &str, connections: u32) -> Result<Backend> {
    let options = PgConnectOptions::from_str(url)?.application_name("askonce").disable_statement_logging();
    // Not through a pool, which would hide the cause of a failure behind its own timeout.
    let mut connection = timeout(CONNECT_DEADLINE, options.connect()).await??;
    connection.execute("SET client_min_messages = warning").await?;
    migrator(&POSTGRES_MIGRATIONS).run_direct(None, &mut connection, false).await?;
    let version: String = sqlx::query_scalar("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
        .fetch_one(&mut connection)
        .await?;
    recent_pgvector(version)?;
    connection.close().await?;
    Ok(Backend::Postgres {
        pool: postgres_pool(connections - connections / 2).connect_lazy_with(options.clone()),
        control: postgres_pool(2).connect_lazy_with(options.clone()),
        index: PgvectorIndex::new(options, connections / 2),
    })
}

fn recent_pgvector(version: String) -> Result<String> {
    let is_old = version.split('.').map(|part| part.parse().unwrap_or(0)).lt([0, 8]);
    if is_old { Err(StoreError::OldPgvector(version)) } else { Ok(version) }
}

async fn open_sqlite(url: &str) -> Result<Backend> {
    let options = SqliteConnectOptions::from_str(url)?
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Normal)
        // A search reads rows from all over the file, and each would otherwise be a system call.
        .pragma("mmap_size", (1_u64 << 30).to_string())
        .disable_statement_logging();
    let lock = lock_beside(options.get_filename())?;
    let pool = |connections| {
        SqlitePoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(STATEMENT_DEADLINE)
            .test_before_acquire(false)
    };
    let writer = pool(1).connect_with(options.clone()).await?;
    migrator(&SQLITE_MIGRATIONS).run_direct(None, &mut *writer.acquire().await?, false).await?;
    let readers = pool(SQLITE_READERS).connect_lazy_with(options);
    Ok(Backend::Sqlite { readers, writer, index: InProcessIndex::default(), lock })
}

/// Keeps a second process out: it would not see this one's changes, and would serve what they voided.
fn lock_beside(database: &Path) -> Result<File> {
    let database = database.canonicalize().unwrap_or_else(|_| database.to_owned());
    let unopenable = |cause| StoreError::File(database.clone(), cause);
    let file = File::create(database.with_added_extension("lock")).map_err(unopenable)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StoreError::InUse(database)),
        Err(TryLockError::Error(cause)) => Err(unopenable(cause)),
    }
}

fn migrator(scripts: &[&'static str]) -> Migrator {
    let migrations = (1..).zip(scripts).map(|(version, script)| {
        Migration::new(version, "askonce".into(), MigrationType::Simple, script.into_sql_str(), false)
    });
    let mut migrator = Migrator::with_migrations(migrations.collect());
    // During a rolling upgrade, an older instance may restart on a newer schema.
    migrator.set_ignore_missing(true);
    migrator
}
