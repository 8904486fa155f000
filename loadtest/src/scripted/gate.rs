//! Holding a call open, so that a test can order events without timing them.

use std::time::Duration;

use serde::{Deserialize, Deserializer};
use tokio::sync::watch;

/// How long a test waits for something that should happen at once, before it panics instead of hanging.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);

/// Closed when made. Once released it stays open, for calls that come later too.
#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<State>);

#[derive(Debug, Default)]
struct State {
    open: bool,
    arrivals: usize,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn release(&self) {
        self.0.send_modify(|state| state.open = true);
    }

    /// Waits until a call has come as far as this gate. Panics after a minute.
    pub async fn reached(&self) {
        let mut state = self.0.subscribe();
        let reached =
            tokio::time::timeout(PATIENCE, state.wait_for(|state| state.arrivals > 0)).await.is_ok();
        assert!(reached, "no call came to the gate");
    }

    pub(super) async fn pass(&self) {
        self.0.send_modify(|state| state.arrivals += 1);
        let _ = self.0.subscribe().wait_for(|state| state.open).await;
    }

    /// In JSON a gate is just `true`.
    pub(super) fn if_true<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Self>, D::Error> {
        Ok(bool::deserialize(deserializer)?.then(Self::new))
    }
}
