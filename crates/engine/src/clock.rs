//! The time that components go by.

use std::time::Duration;

use askonce_core::time::Moment;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Clock {
    System,
    /// Follows tokio's time from a starting point, so it stands still while that is paused.
    #[cfg(test)]
    Tokio(Moment, tokio::time::Instant),
}

impl Clock {
    pub fn now(self) -> Moment {
        match self {
            Self::System => askonce_store::now(),
            #[cfg(test)]
            Self::Tokio(start, started) => start + started.elapsed(),
        }
    }
}

/// Up to a fifth shorter, at random, for a lifetime that must not be exceeded.
pub(crate) fn jittered(lifetime: Duration) -> Duration {
    lifetime - (lifetime / 5).min(Duration::from_secs(3600)).mul_f64(rand::random())
}
