//! Load that arrives at its own pace, however slowly it is answered.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::time::{Instant, sleep_until};

const MOST_OPEN: usize = 2_000;

/// Runs `step` for each number below `count`, `rate` a second.
pub async fn paced<T>(count: usize, rate: usize, step: impl AsyncFn(usize) -> T) -> Vec<T> {
    let began = Instant::now();
    let due = stream::iter(0..count).then(|number| async move {
        sleep_until(began + Duration::from_secs_f64(number as f64 / rate as f64)).await;
        number
    });
    due.map(|number| step(number)).buffer_unordered(MOST_OPEN).collect().await
}
