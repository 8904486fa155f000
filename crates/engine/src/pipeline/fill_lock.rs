//! Single-flight between instances: a lock in Redis, which its owner renews while its fill lives.
//!
//! Only each instance's own owner of a question comes here. Without Redis, each instance fills for itself.

use std::{sync::Arc, time::Duration};

use askonce_core::{fence::Stamp, scope::ExactKey};
use askonce_store::{Redis, RedisKey, random_id};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, timeout},
};
use tokio_util::task::TaskTracker;

use super::single_flight::{FillResult, LONGEST_WAIT, MOST_WAITS};
use crate::{answers::AnswerCopy, metrics::Metrics};

/// How long the others wait for an owner that has died.
const LIFETIME: Duration = Duration::from_secs(2);
const RENEWED_EVERY: Duration = Duration::from_millis(400);
const POLLED_EVERY: Duration = Duration::from_millis(25);
/// How long the result of a fill can be read by those who waited for it.
pub(super) const RESULT_LIFETIME: Duration = Duration::from_secs(2);

pub(crate) struct FillLocks {
    pub redis: Option<Arc<Redis>>,
    pub metrics: Arc<Metrics>,
    pub tasks: TaskTracker,
}

pub(super) enum Turn {
    Ours(Option<FillLock>),
    Served(Arc<AnswerCopy>),
}

/// Dropping it gives the lock up.
pub(super) struct FillLock {
    redis: Arc<Redis>,
    key: RedisKey,
    result: RedisKey,
    token: i64,
    ended: oneshot::Sender<()>,
}

impl FillLock {
    /// Returns only once the lock is free, so that the next question cannot join a fill that is over.
    pub async fn end(self, result: &FillResult) {
        match result {
            FillResult::Shared(hit) => {
                _ = self.redis.set(self.result, &Some(&hit.copy), RESULT_LIFETIME).await
            }
            FillResult::Unshared => _ = self.redis.set(self.result, &None::<()>, RESULT_LIFETIME).await,
            FillResult::Abandoned => {}
        }
        self.redis.renew(self.key, self.token, Duration::ZERO).await;
        let _ = self.ended.send(());
    }
}

impl FillLocks {
    /// `stored` looks for an answer that another instance stored, and let go of, between our lookup and now.
    pub(super) async fn take_turn(
        &self,
        question: ExactKey,
        stamp: Stamp,
        stored: impl Future<Output = Option<Arc<AnswerCopy>>>,
    ) -> Turn {
        let Some(redis) = &self.redis else { return Turn::Ours(None) };
        let (key, token) = (RedisKey::FillLock(question, stamp), random_id());
        let (mut awaited, mut waits, given_up) = (None, 0, Instant::now() + LONGEST_WAIT);
        loop {
            let Some(holder) = redis.lock(key, token, LIFETIME).await else { return Turn::Ours(None) };
            let lock = (holder == token).then(|| self.hold(redis, question, key, token));
            if awaited != Some(holder) {
                if let Some(earlier) = awaited
                    && let Some(result) =
                        redis.get::<Option<_>>(RedisKey::FillResult(question, earlier)).await
                {
                    return result.map_or(Turn::Ours(None), Turn::Served);
                }
                if lock.is_some() {
                    return stored.await.map_or(Turn::Ours(lock), Turn::Served);
                }
                (awaited, waits) = (Some(holder), waits + 1);
            }
            if waits > MOST_WAITS || Instant::now() > given_up {
                return Turn::Ours(None);
            }
            let _waiting = self.metrics.waiting();
            sleep(POLLED_EVERY).await;
        }
    }

    fn hold(&self, redis: &Arc<Redis>, question: ExactKey, key: RedisKey, token: i64) -> FillLock {
        let (renewing, (ended, mut has_ended)) = (Arc::clone(redis), oneshot::channel());
        self.tasks.spawn(async move {
            loop {
                match timeout(RENEWED_EVERY, &mut has_ended).await {
                    Err(_) => _ = renewing.renew(key, token, LIFETIME).await,
                    Ok(Err(_)) => return renewing.renew(key, token, Duration::ZERO).await.unwrap_or(()),
                    Ok(Ok(())) => return,
                }
            }
        });
        FillLock {
            redis: Arc::clone(redis),
            key,
            result: RedisKey::FillResult(question, token),
            token,
            ended,
        }
    }
}
