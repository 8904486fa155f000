//! Makes connections to PostgreSQL, each with our schema and with limits on how long it may hold others up.
//!
//! The server enforces the limits, since a frozen process enforces nothing. They are set by statements, as
//! PgBouncer refuses start-up parameters that it does not know.

use std::{str::FromStr, time::Duration};

use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, Executor, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::time::timeout;

use crate::{Result, sql::SHORT_PAUSE};

pub const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const TRUSTED_FOR: Duration = Duration::from_millis(400);

/// Within a statement's deadline, so that the server stops waiting before we do.
const LOCK_WAIT: &str = "50s";
/// A session that is blocked in sending rows to a frozen process is not idle, and only this ends it.
const UNREAD_FOR: &str = "10s";
/// Frees an advisory lock. PostgreSQL 13 lacks the setting.
const END_WHEN_IDLE: &str =
    "SELECT set_config(name, '60s', false) FROM pg_settings WHERE name = 'idle_session_timeout'";

#[derive(Clone)]
pub(crate) struct Sessions {
    options: Box<PgConnectOptions>,
    settings: String,
}

impl Sessions {
    pub fn new(url: &str) -> Result<Self> {
        let options = PgConnectOptions::from_str(url)?.application_name("askonce").extra_float_digits(None);
        let settings = format!(
            "SET idle_in_transaction_session_timeout = '{SHORT_PAUSE}'; SET tcp_user_timeout = '{UNREAD_FOR}';
             SET lock_timeout = '{LOCK_WAIT}'; SET client_min_messages = warning"
        );
        Ok(Self { options: Box::new(options.disable_statement_logging()), settings })
    }

    /// With `settings`, which are statements, after those so far.
    pub fn with(&self, settings: &str) -> Self {
        Self { options: self.options.clone(), settings: format!("{}; {settings}", self.settings) }
    }

    pub fn pool(&self, connections: u32) -> PgPool {
        let settings = self.settings.clone();
        PgPoolOptions::new()
            .max_connections(connections.max(1))
            .acquire_timeout(CONNECT_DEADLINE)
            .test_before_acquire(false)
            .after_connect(move |connection, _| {
                let settings = AssertSqlSafe(settings.clone());
                Box::pin(async move { connection.execute(settings).await.map(drop) })
            })
            // A busy connection is spared the round trip; an idle one may be from before a restart of the server.
            .before_acquire(|connection, about| {
                Box::pin(async move {
                    if about.idle_for > TRUSTED_FOR {
                        connection.ping().await?;
                    }
                    Ok(true)
                })
            })
            .connect_lazy_with((*self.options).clone())
    }

    /// For work on tables and indexes, which waits its turn for as long as it takes. Unlike a pool, this does not
    /// hide the cause of a failure behind a timeout.
    pub async fn connect_alone(&self) -> Result<PgConnection> {
        let connected = async {
            let mut connection = self.options.connect().await?;
            let settings = format!("{}; SET lock_timeout = 0; {END_WHEN_IDLE}", self.settings);
            connection.execute(AssertSqlSafe(settings)).await?;
            Ok(connection)
        };
        timeout(CONNECT_DEADLINE, connected).await?
    }
}
