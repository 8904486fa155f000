//! A database of a test's own on the PostgreSQL and Redis that `scripts/with-services` starts.
//!
//! `fresh` panics if there is no server. Keep the value for as long as the test runs: dropping it gives the
//! database up.

use std::{env, thread, time::Duration};

use redis::{FromRedisValue, RedisResult};
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use url::Url;

const WAIT: Duration = Duration::from_secs(60);
/// As many as `scripts/with-services` configures. Number 0 records who has which.
const REDIS_DATABASES: u64 = 256;
/// Frees the database of a test that was killed.
const CLAIM_SECONDS: u64 = 3600;

/// One of the variables that `scripts/with-services` sets. A test that needs it must not pass without it.
pub fn required(variable: &str) -> String {
    let value = env::var(variable).ok().filter(|value| !value.is_empty());
    value.unwrap_or_else(|| panic!("this test needs {variable}: run it with scripts/test, which sets that"))
}

fn server(variable: &str) -> Url {
    required(variable).parse().unwrap_or_else(|error| panic!("{variable} is not a URL: {error}"))
}

fn with_path(server: &Url, path: &str) -> Url {
    let mut url = server.clone();
    url.set_path(path);
    url
}

/// A new, empty database, in which pgvector is available but not yet created.
#[derive(Debug)]
pub struct Postgres {
    server: Url,
    name: String,
    url: Url,
}

impl Postgres {
    pub async fn fresh() -> Self {
        let server = server("ASKONCE_TEST_POSTGRES_URL");
        let name = format!("askonce_test_{:016x}", rand::random::<u64>());
        execute(&server, format!("CREATE DATABASE {name}")).await.expect("creating a test database");
        Self { url: with_path(&server, &name), server, name }
    }

    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Runs a dump of plain SQL statements.
    pub async fn restore(&self, dump: String) {
        execute(&self.url, dump).await.expect("restoring a dump");
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let drop_database = execute(&self.server, format!("DROP DATABASE {} WITH (FORCE)", self.name));
        // On a thread of its own, because the test's runtime cannot be entered from here.
        let dropped = thread::scope(|scope| {
            let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
            scope.spawn(move || runtime()?.block_on(drop_database)).join()
        });
        if let Ok(Err(error)) = dropped {
            eprintln!("the test database {} was left behind: {error}", self.name);
        }
    }
}

async fn execute(server: &Url, statement: String) -> sqlx::Result<()> {
    let run = async {
        let mut connection = PgConnection::connect(server.as_str()).await?;
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
        connection.close().await
    };
    tokio::time::timeout(WAIT, run).await.map_err(std::io::Error::from)?
}

/// An empty Redis database that no other test has, in this process or another.
/// Pub/sub channels belong to the whole server, so those are still shared.
#[derive(Debug)]
pub struct Redis {
    claims: Url,
    claim: String,
    url: Url,
}

pub struct RedisEntry {
    pub key: String,
    pub value: String,
    /// In milliseconds since 1970. Negative if it never expires.
    pub expires: i64,
}

impl Redis {
    pub fn entries(&self) -> Vec<RedisEntry> {
        let read = "local all = {} for _, key in ipairs(redis.call('KEYS', '*')) do
            local is_list = redis.call('TYPE', key).ok == 'list'
            local value = is_list and table.concat(redis.call('LRANGE', key, 0, -1)) or redis.call('GET', key)
            all[#all + 1] = {key, value, redis.call('PEXPIRETIME', key)} end return all";
        let entries: Vec<Vec<String>> = query(&self.url, redis::cmd("EVAL").arg(read).arg(0)).unwrap();
        let entry = |it: Vec<String>| RedisEntry {
            key: it[0].clone(),
            value: it[1].clone(),
            expires: it[2].parse().unwrap(),
        };
        entries.into_iter().map(entry).collect()
    }

    pub async fn fresh() -> Self {
        let claims = with_path(&server("ASKONCE_TEST_REDIS_URL"), "0");
        for _ in 1..REDIS_DATABASES {
            // In turn, so that a finished test's last writes do not land in the next one's database.
            let turn: u64 =
                query(&claims, redis::cmd("INCR").arg("askonce-test:turn")).expect("asking Redis");
            let number = 1 + turn % (REDIS_DATABASES - 1);
            let claim = format!("askonce-test:claim:{number}");
            let mut take = redis::cmd("SET");
            take.arg(&claim).arg(1).arg("NX").arg("EX").arg(CLAIM_SECONDS);
            if query(&claims, &take).expect("claiming a Redis database") {
                let redis = Self { url: with_path(&claims, &number.to_string()), claims, claim };
                redis.flush().await;
                return redis;
            }
        }
        panic!("every Redis database is taken by another test");
    }

    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Stores a text, or a list of texts.
    pub fn restore(&self, key: &str, value: &Value) {
        let (command, texts) = match value {
            Value::Array(items) => ("RPUSH", items.iter().map(Value::as_str).collect()),
            text => ("SET", vec![text.as_str()]),
        };
        query(&self.url, redis::cmd(command).arg(key).arg(texts)).expect("restoring a Redis key")
    }

    /// Empties this database alone.
    pub async fn flush(&self) {
        query(&self.url, &redis::cmd("FLUSHDB")).expect("flushing a Redis database")
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        // The claim lapses by itself if this fails.
        let _: RedisResult<()> = query(&self.claims, redis::cmd("DEL").arg(&self.claim));
    }
}

/// Blocks for one round trip on loopback, which lets `Drop` use it too.
fn query<T: FromRedisValue>(url: &Url, command: &redis::Cmd) -> RedisResult<T> {
    let mut connection = redis::Client::open(url.as_str())?.get_connection_with_timeout(WAIT)?;
    connection.set_read_timeout(Some(WAIT))?;
    command.query(&mut connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn each_postgres_database_is_new_has_pgvector_and_is_dropped() {
        let (first, second) = (Postgres::fresh().await, Postgres::fresh().await);
        let create = "CREATE EXTENSION vector; CREATE TABLE t (v halfvec(3))";
        for database in [&first, &second] {
            execute(&database.url, create.into()).await.unwrap();
        }
        let url = first.url.clone();
        drop(first);
        let error = execute(&url, "SELECT 1".into()).await.unwrap_err();
        assert!(error.to_string().contains("does not exist"), "{error}");
    }

    #[tokio::test]
    async fn a_redis_flush_leaves_other_tests_alone() {
        let (first, second) = (Redis::fresh().await, Redis::fresh().await);
        for database in [&first, &second] {
            query::<()>(&database.url, redis::cmd("SET").arg("key").arg(1)).unwrap();
        }
        first.flush().await;
        let keys = |database: &Redis| query::<u64>(&database.url, &redis::cmd("DBSIZE")).unwrap();
        assert_eq!((keys(&first), keys(&second)), (0, 1));
    }
}
