//! Another program's connection to PostgreSQL, which can keep a transaction open.

use sqlx::{AssertSqlSafe, ConnectOptions, PgConnection, Row, postgres::PgConnectOptions};

pub struct PostgresSession(PgConnection);

impl PostgresSession {
    pub async fn open(url: &str) -> Self {
        // PgBouncer refuses that parameter.
        Self(url.parse::<PgConnectOptions>().unwrap().extra_float_digits(None).connect().await.unwrap())
    }

    /// Runs statements, and gives the first column of their rows as text.
    pub async fn run(&mut self, statements: &str) -> Vec<String> {
        self.attempt(statements).await.unwrap_or_else(|error| panic!("{statements}: {error}"))
    }

    pub async fn attempt(&mut self, statements: &str) -> Result<Vec<String>, String> {
        let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(&mut self.0).await;
        Ok(rows.map_err(|error| error.to_string())?.iter().map(|row| row.get_unchecked(0)).collect())
    }
}
