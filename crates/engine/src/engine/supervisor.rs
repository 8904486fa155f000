//! Runs endless background tasks, starts again any that panics or returns, and knows which are failing.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// Doubled by each further death in a row.
const FIRST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(30);
/// A run that lasts this long ends a row of deaths.
const STEADY_AFTER: Duration = Duration::from_secs(30);
/// From this many deaths in a row, a task counts as failing until it is steady, and not only while it rests.
const DEATHS_TO_DISTRUST: u32 = 3;

#[derive(Default)]
pub(crate) struct Supervisor {
    tasks: TaskTracker,
    stopping: CancellationToken,
    /// Each task's name, and until when it counts as failing.
    health: Arc<Mutex<Vec<(&'static str, Instant)>>>,
}

impl Supervisor {
    /// `start` is called for each run. Several tasks may have one name.
    pub fn spawn<F>(&self, name: &'static str, mut start: impl FnMut() -> F + Send + 'static)
    where
        F: Future<Output = ()> + Send,
    {
        let health = Arc::clone(&self.health);
        let index = {
            let mut health = health.lock();
            health.push((name, Instant::now()));
            health.len() - 1
        };
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(async move {
            let mut deaths = 0_u32;
            loop {
                let began = Instant::now();
                let has_panicked = AssertUnwindSafe(async { start().await }).catch_unwind().await.is_err();
                deaths = if began.elapsed() < STEADY_AFTER { deaths.saturating_add(1) } else { 1 };
                let rest = FIRST_REST.saturating_mul(2_u32.saturating_pow(deaths - 1)).min(LONGEST_REST);
                tracing::error!(
                    task = name,
                    has_panicked,
                    ?rest,
                    "a background task died, and will start again"
                );
                let restart = Instant::now() + rest;
                health.lock()[index].1 =
                    if deaths < DEATHS_TO_DISTRUST { restart } else { restart + STEADY_AFTER };
                sleep_until(restart).await;
            }
        }));
    }

    pub fn failing(&self) -> Vec<&'static str> {
        let now = Instant::now();
        let mut names: Vec<_> = self.health.lock().iter().filter(|it| now < it.1).map(|it| it.0).collect();
        names.dedup();
        names
    }

    /// Drops every task where it waits.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::time::sleep;

    use super::*;

    /// Each run lives for the next of `lives`, in seconds, and then panics; the run after those lives on.
    /// Gives the times at which runs began, in milliseconds.
    fn mortal(supervisor: &Supervisor, name: &'static str, lives: &[u64]) -> Arc<Mutex<Vec<u128>>> {
        let (starts, lives, origin) = (Arc::<Mutex<Vec<u128>>>::default(), lives.to_vec(), Instant::now());
        let noted = Arc::clone(&starts);
        supervisor.spawn(name, move || {
            let life = lives.get(noted.lock().len()).copied();
            noted.lock().push(origin.elapsed().as_millis());
            async move {
                let Some(life) = life else { return pending().await };
                sleep(Duration::from_secs(life)).await;
                panic!("{name} dies");
            }
        });
        starts
    }

    #[tokio::test(start_paused = true)]
    async fn a_task_that_dies_is_failing_until_it_starts_again_and_disturbs_no_other() {
        let supervisor = Supervisor::default();
        let (ledger, polls) = (mortal(&supervisor, "ledger", &[5]), mortal(&supervisor, "polls", &[]));
        assert!(supervisor.failing().is_empty());
        sleep(Duration::from_millis(5_100)).await;
        assert_eq!(supervisor.failing(), ["ledger"]);
        sleep(FIRST_REST).await;
        assert!(supervisor.failing().is_empty());
        assert_eq!((&*ledger.lock(), &*polls.lock()), (&vec![0, 5_250], &vec![0]));
    }

    #[tokio::test(start_paused = true)]
    async fn a_task_that_keeps_dying_rests_longer_and_is_failing_until_it_is_steady() {
        let supervisor = Supervisor::default();
        let starts = mortal(&supervisor, "ledger", &[0, 0, 0, 0, 0, 0, 0, 0, 0, 100]);
        sleep(Duration::from_secs(100)).await;
        let rests: Vec<_> = starts.lock().windows(2).map(|pair| pair[1] - pair[0]).collect();
        assert_eq!(rests, [250, 500, 1_000, 2_000, 4_000, 8_000, 16_000, 30_000, 30_000]);
        assert_eq!(supervisor.failing(), ["ledger"]);
        sleep(STEADY_AFTER).await;
        assert!(supervisor.failing().is_empty());
        sleep(Duration::from_secs(100)).await;
        assert_eq!(starts.lock()[9..], [91_750, 192_000]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_task_that_returns_has_died_too_and_a_stop_ends_all() {
        let supervisor = Supervisor::default();
        supervisor.spawn("returns", async || {});
        let starts = mortal(&supervisor, "panics", &[0; 100]);
        sleep(Duration::from_secs(1)).await;
        assert_eq!(supervisor.failing(), ["returns", "panics"]);
        supervisor.stop().await;
        sleep(LONGEST_REST).await;
        assert_eq!(*starts.lock(), [0, 250, 750]);
    }
}
