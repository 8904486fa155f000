//! The fleet's exact tier. Redis holds only copies, so every failure here is just a miss.

use std::time::Duration;

use askonce_core::scope::ExactKey;
use parking_lot::Mutex;
use redis::{
    Client, Cmd, FromRedisValue,
    aio::{ConnectionManager, ConnectionManagerConfig},
};
use tokio::time::{Instant, timeout};

use crate::{Result, StoreError};

/// Part of every key. Raise it when a value changes shape, so that releases can run side by side.
const FORMAT: u32 = 1;

/// After a failure, Redis is left alone this long, so that questions do not each wait for it.
const REST: Duration = Duration::from_secs(1);

pub struct Redis {
    client: Client,
    deadline: Duration,
    state: Mutex<State>,
}

enum State {
    Connected(ConnectionManager),
    Resting { until: Instant },
}

impl Redis {
    /// Connects on first use, so the gateway starts while Redis is down.
    pub fn new(url: &str, deadline: Duration) -> Result<Self> {
        let state = Mutex::new(State::Resting { until: Instant::now() });
        Ok(Self { client: Client::open(url)?, deadline, state })
    }

    pub async fn get(&self, key: ExactKey) -> Option<Vec<u8>> {
        self.send(redis::cmd("GET").arg(name(key))).await.flatten()
    }

    pub async fn set(&self, key: ExactKey, value: &[u8], lifetime: Duration) {
        let millis = u64::try_from(lifetime.as_millis()).unwrap_or(u64::MAX).max(1);
        self.send::<()>(redis::cmd("SET").arg(name(key)).arg(value).arg("PX").arg(millis)).await;
    }

    async fn send<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        let mut connection = self.connection()?;
        let failure = match timeout(self.deadline, command.query_async(&mut connection)).await {
            Ok(Ok(value)) => return Some(value),
            // A full Redis still serves what it has.
            Ok(Err(refusal)) if refusal.code() == Some("OOM") => return None,
            Ok(Err(failure)) => StoreError::from(failure),
            Err(_) => StoreError::Deadline,
        };
        // Dropping the connection is the only way to mend one that hangs or points at a replica.
        let rest = State::Resting { until: Instant::now() + REST };
        if let State::Connected(_) = std::mem::replace(&mut *self.state.lock(), rest) {
            tracing::warn!(%failure, "going without Redis for a second");
        }
        None
    }

    fn connection(&self) -> Option<ConnectionManager> {
        let mut state = self.state.lock();
        match &*state {
            State::Connected(connection) => Some(connection.clone()),
            State::Resting { until } if Instant::now() < *until => None,
            State::Resting { .. } => {
                let config =
                    ConnectionManagerConfig::new().set_number_of_retries(0).set_response_timeout(None);
                let connection = ConnectionManager::new_lazy_with_config(self.client.clone(), config).ok()?;
                *state = State::Connected(connection.clone());
                Some(connection)
            }
        }
    }
}

fn name(key: ExactKey) -> String {
    format!("askonce:{FORMAT}:answer:{}:{}:{}", key.kb, key.scope.0, key.question.0)
}
