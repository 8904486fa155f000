//! Runs one SQL text on either database. Values always travel as parameters.
//!
//! What calls the driver returns a boxed future: an `async fn` is compiled again in each crate that awaits it.

mod values;

use std::{borrow::Cow, fmt::Write, time::Duration};

use futures_util::{StreamExt, TryStreamExt, future::BoxFuture, stream::BoxStream};
use half::f16;
use pgvector::HalfVector;
use sqlx::{
    AssertSqlSafe, Executor, PgPool, Postgres, Sqlite, SqlitePool, postgres::PgRow, sqlite::SqliteRow,
};
use tokio::time::timeout;

use crate::{Result, StoreError};

pub(crate) use self::values::{FromRow, Json, NO_SCOPE, Row, Value, stored_scope};

/// No statement may take longer. Questions wait far less, under a deadline of their own.
pub(crate) const STATEMENT_DEADLINE: Duration = Duration::from_secs(60);

/// For beginning and committing, which take a healthy PostgreSQL no time.
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(5);

/// PostgreSQL ends a transaction that is silent for longer, so that a frozen instance cannot keep its locks.
pub(crate) const SHORT_PAUSE: &str = "3s";
/// The same for one that handles `MANY_ROWS`, and so has work to do between its statements.
const LONG_PAUSE: &str = "30s";
const MANY_ROWS: usize = 1_000;

/// Rows in one multi-row statement. SQLite's cost for numbered parameters grows with their square.
pub(crate) const BATCH_ROWS: usize = 100;

#[derive(Clone)]
pub(crate) struct Statement {
    text: Cow<'static, str>,
    values: Vec<Value>,
}

/// `sql!(text, first, second)` binds `$1` and `$2`.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::sql::Statement::new($text, $crate::sql::row![$($value),*])
    };
}
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::sql::Value::from($value)),*] };
}
pub(crate) use {row, sql};

impl Statement {
    pub fn new(text: impl Into<Cow<'static, str>>, values: Vec<Value>) -> Self {
        Self { text: text.into(), values }
    }

    /// Appends `VALUES (…), (…)` and then `tail`, numbering on from the values already bound.
    pub fn with_rows(mut self, rows: impl IntoIterator<Item = Vec<Value>>, tail: &str) -> Self {
        let text = self.text.to_mut();
        for (index, row) in rows.into_iter().enumerate() {
            text.push_str(if index == 0 { " VALUES " } else { ", " });
            for (column, value) in row.into_iter().enumerate() {
                self.values.push(value);
                let _ = write!(text, "{}${}", if column == 0 { "(" } else { ", " }, self.values.len());
            }
            text.push(')');
        }
        text.push_str(tail);
        self
    }

    fn for_postgres(self) -> sqlx::query::Query<'static, Postgres, sqlx::postgres::PgArguments> {
        self.values.into_iter().fold(sqlx::query(AssertSqlSafe(self.text)), |query, value| match value {
            Value::Integer(value) => query.bind(value),
            Value::Boolean(value) => query.bind(value),
            Value::Text(value) => query.bind(value),
            Value::Bytes(value) => query.bind(value),
            Value::Vector(value) => query.bind(value.map(HalfVector::from)),
        })
    }

    fn for_sqlite(self) -> sqlx::query::Query<'static, Sqlite, sqlx::sqlite::SqliteArguments> {
        self.values.into_iter().fold(sqlx::query(AssertSqlSafe(self.text)), |query, value| match value {
            Value::Integer(value) => query.bind(value),
            Value::Boolean(value) => query.bind(value),
            Value::Text(value) => query.bind(value),
            Value::Bytes(value) => query.bind(value),
            Value::Vector(value) => {
                query.bind(value.map(|halves| Vec::from_iter(halves.into_iter().flat_map(f16::to_le_bytes))))
            }
        })
    }
}

/// Somewhere to run statements: a pool, or an open transaction that rolls back if dropped.
pub(crate) enum Link<'a> {
    Postgres(&'a PgPool),
    Sqlite(&'a SqlitePool),
    PostgresTransaction(sqlx::Transaction<'static, Postgres>),
    SqliteTransaction(sqlx::Transaction<'static, Sqlite>),
}

impl<'a> Link<'a> {
    pub fn begin(self) -> BoxFuture<'a, Result<Link<'static>>> {
        Box::pin(async move {
            Ok(match self {
                Self::Postgres(pool) => {
                    Link::PostgresTransaction(timeout(HANDSHAKE_DEADLINE, pool.begin()).await??)
                }
                // One that began by reading would fail at its first write, and not wait, if another program were writing.
                Self::Sqlite(pool) => Link::SqliteTransaction(
                    timeout(STATEMENT_DEADLINE, pool.begin_with("BEGIN IMMEDIATE")).await??,
                ),
                Self::PostgresTransaction(open) => Link::PostgresTransaction(open),
                Self::SqliteTransaction(open) => Link::SqliteTransaction(open),
            })
        })
    }

    pub async fn commit(self) -> Result<()> {
        let deadline = if self.is_postgres() { HANDSHAKE_DEADLINE } else { STATEMENT_DEADLINE };
        self.commit_within(deadline).await
    }

    pub fn commit_within(self, deadline: Duration) -> BoxFuture<'a, Result<()>> {
        let committed = async move {
            match self {
                Self::PostgresTransaction(open) => timeout(deadline, open.commit()).await??,
                Self::SqliteTransaction(open) => timeout(deadline, open.commit()).await??,
                Self::Postgres(_) | Self::Sqlite(_) => {}
            }
            Ok(())
        };
        Box::pin(async move { committed.await.map_err(|cause| StoreError::OutcomeUnknown(Box::new(cause))) })
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres(_) | Self::PostgresTransaction(_))
    }

    /// The end of a condition that a column is among the values of `kind` in `parameter`, a [`Json`] list.
    pub fn each_of(&self, parameter: &str, kind: &str) -> String {
        if self.is_postgres() {
            format!("= ANY(ARRAY(SELECT jsonb_array_elements_text({parameter}::jsonb)::{kind}))")
        } else {
            format!("IN (SELECT value FROM json_each({parameter}))")
        }
    }

    /// Returns how many rows were changed.
    pub fn run(&mut self, statement: Statement) -> BoxFuture<'_, Result<u64>> {
        let postgres = |done: sqlx::postgres::PgQueryResult| done.rows_affected();
        let sqlite = |done: sqlx::sqlite::SqliteQueryResult| done.rows_affected();
        let changed = async move {
            match self {
                Self::Postgres(pool) => pool.execute(statement.for_postgres()).await.map(postgres),
                Self::Sqlite(pool) => pool.execute(statement.for_sqlite()).await.map(sqlite),
                Self::PostgresTransaction(open) => open.execute(statement.for_postgres()).await.map(postgres),
                Self::SqliteTransaction(open) => open.execute(statement.for_sqlite()).await.map(sqlite),
            }
        };
        Box::pin(async move { Ok(timeout(STATEMENT_DEADLINE, changed).await??) })
    }

    /// Runs `head VALUES … tail` over all of `rows`, a batch at a time.
    pub async fn run_rows(&mut self, head: &str, rows: Vec<Vec<Value>>, tail: &str) -> Result<u64> {
        self.allow_for(rows.len()).await?;
        let mut rows = rows.into_iter();
        let mut changed = 0;
        while rows.len() > 0 {
            let statement = sql!(head.to_owned()).with_rows(rows.by_ref().take(BATCH_ROWS), tail);
            changed += self.run(statement).await?;
        }
        Ok(changed)
    }

    pub async fn all<T: FromRow>(&mut self, statement: Statement) -> Result<Vec<T>> {
        self.rows(statement).await?.iter_mut().map(T::from_row).collect()
    }

    /// The rows of `head`, which ends in `IN`, for all of `values`, a batch at a time.
    pub async fn all_among<T: FromRow>(&mut self, head: Statement, values: Vec<Value>) -> Result<Vec<T>> {
        let mut rows = vec![];
        for batch in values.chunks(BATCH_ROWS) {
            let Statement { text, mut values } = head.clone();
            let places = Vec::from_iter((1..=batch.len()).map(|place| format!("${}", values.len() + place)));
            values.extend_from_slice(batch);
            rows.extend(self.all(Statement::new(format!("{text} ({})", places.join(", ")), values)).await?);
        }
        Ok(rows)
    }

    pub async fn first<T: FromRow>(&mut self, statement: Statement) -> Result<Option<T>> {
        self.rows(statement).await?.first_mut().map(T::from_row).transpose()
    }

    pub async fn one<T: FromRow>(&mut self, statement: Statement) -> Result<T> {
        self.first(statement).await?.ok_or(sqlx::Error::RowNotFound.into())
    }

    /// For more rows than fit in memory. The deadline for each is the caller's to set.
    pub fn stream(&mut self, statement: Statement) -> BoxStream<'_, sqlx::Result<Row>> {
        match self {
            Self::Postgres(pool) => pool.fetch(statement.for_postgres()).map_ok(Row::from).boxed(),
            Self::Sqlite(pool) => pool.fetch(statement.for_sqlite()).map_ok(Row::from).boxed(),
            Self::PostgresTransaction(open) => open.fetch(statement.for_postgres()).map_ok(Row::from).boxed(),
            Self::SqliteTransaction(open) => open.fetch(statement.for_sqlite()).map_ok(Row::from).boxed(),
        }
    }

    fn rows(&mut self, statement: Statement) -> BoxFuture<'_, Result<Vec<Row>>> {
        Box::pin(async move {
            let postgres = |rows: Vec<PgRow>| rows.into_iter().map(Row::from).collect();
            let sqlite = |rows: Vec<SqliteRow>| rows.into_iter().map(Row::from).collect();
            let rows = async {
                match self {
                    Self::Postgres(pool) => pool.fetch_all(statement.for_postgres()).await.map(postgres),
                    Self::Sqlite(pool) => pool.fetch_all(statement.for_sqlite()).await.map(sqlite),
                    Self::PostgresTransaction(open) => {
                        open.fetch_all(statement.for_postgres()).await.map(postgres)
                    }
                    Self::SqliteTransaction(open) => open.fetch_all(statement.for_sqlite()).await.map(sqlite),
                }
            };
            let rows: Vec<Row> = timeout(STATEMENT_DEADLINE, rows).await??;
            self.allow_for(rows.len()).await?;
            Ok(rows)
        })
    }

    pub async fn allow_for(&mut self, rows: usize) -> Result<()> {
        if rows >= MANY_ROWS && matches!(self, Self::PostgresTransaction(_)) {
            self.run(sql!("SELECT set_config('idle_in_transaction_session_timeout', $1, true)", LONG_PAUSE))
                .await?;
        }
        Ok(())
    }
}
