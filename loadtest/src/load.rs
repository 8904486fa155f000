//! Load for scenarios, always bounded, and the figures that they report.

use std::{
    cell::Cell,
    env,
    fmt::Display,
    io::{Write, stderr},
    time::Duration,
};

use futures_util::{StreamExt, future::join_all, stream};
use tokio::time::{Instant, sleep};

const PATIENCE: Duration = Duration::from_secs(90);

fn is_full_size() -> bool {
    env::var_os("ASKONCE_TEST_FULL_SIZE").is_some()
}

/// `full` under `scripts/scenarios`.
pub fn sized<T>(quick: T, full: T) -> T {
    if is_full_size() { full } else { quick }
}

/// Shown only at full size, since no other run's times mean anything.
pub fn figure(text: impl Display) {
    if is_full_size() {
        // Not `eprintln!`, which is hidden when a test passes.
        let _ = write!(stderr(), "\n    {text} ");
    }
}

/// Runs `step` for each number below `count`, so many at once.
pub async fn each<T>(count: usize, at_once: usize, step: impl AsyncFn(usize) -> T) -> Vec<T> {
    stream::iter(0..count).map(|number| step(number)).buffer_unordered(at_once).collect().await
}

/// Has `clients` take one numbered step after another until `story` ends. Also gives the number of steps.
pub async fn during<T>(
    clients: usize,
    step: impl AsyncFn(usize),
    story: impl Future<Output = T>,
) -> (T, usize) {
    let (steps, has_ended) = (Cell::new(0), Cell::new(false));
    let client = async || {
        while !has_ended.get() {
            step(steps.replace(steps.get() + 1)).await;
            sleep(sized(Duration::from_millis(10), Duration::ZERO)).await;
        }
    };
    let story = async {
        let end = story.await;
        has_ended.set(true);
        end
    };
    (tokio::join!(story, join_all((0..clients).map(|_| client()))).0, steps.get())
}

/// Panics if it does not come to hold. Gives the time that it took.
pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) -> Duration {
    let began = Instant::now();
    while !holds().await {
        assert!(began.elapsed() < PATIENCE, "waited in vain until {what}");
        sleep(Duration::from_millis(25)).await;
    }
    began.elapsed()
}

/// The value that `share` of them do not exceed.
pub fn quantile<T: Ord + Copy>(values: &mut [T], share: f64) -> T {
    values.sort_unstable();
    values[((values.len() as f64 * share).ceil() as usize).clamp(1, values.len()) - 1]
}
