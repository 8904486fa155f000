//! Single-flight between instances: a lease in Redis, which its owner renews while its fill lives.
//!
//! Only each instance's own leader comes here. Without Redis, each instance fills for itself.

use std::{sync::Arc, time::Duration};

use askonce_store::{Redis, RedisKey, random_id};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, timeout},
};

use super::{
    MOST_WAITS, Query,
    flights::{LONGEST_WAIT, Landing},
};
use crate::{Engine, copies::AnswerCopy};

/// How long the others wait for a leader that has died.
const LIFETIME: Duration = Duration::from_secs(2);
const RENEWED_EVERY: Duration = Duration::from_millis(400);
const POLLED_EVERY: Duration = Duration::from_millis(25);
/// How long the end of a fill can be read by those who waited for it.
pub(super) const LANDING_LIFETIME: Duration = Duration::from_secs(2);

pub(super) enum Turn {
    Ours(Option<Lease>),
    Served(Arc<AnswerCopy>),
}

/// Dropping it gives the lease up.
pub(super) struct Lease {
    key: RedisKey,
    landing: RedisKey,
    token: i64,
    ended: oneshot::Sender<()>,
}

impl Lease {
    /// Returns only once the lease is free, so that the next question cannot join a fill that is over.
    pub async fn end(self, redis: &Redis, landing: &Landing) {
        match landing {
            Landing::Shared { copy, .. } => {
                redis.set(self.landing, &Some(copy), LANDING_LIFETIME).await;
            }
            Landing::Unshared => _ = redis.set(self.landing, &None::<()>, LANDING_LIFETIME).await,
            Landing::Abandoned => {}
        }
        redis.renew(self.key, self.token, Duration::ZERO).await;
        let _ = self.ended.send(());
    }
}

impl Engine {
    pub(super) async fn take_turn(&self, query: &Query) -> Turn {
        let Some(redis) = &self.redis else { return Turn::Ours(None) };
        let (key, token) = (RedisKey::Lease(query.key(), query.kb.stamp()), random_id());
        let (mut awaited, mut waits, given_up) = (None, 0, Instant::now() + LONGEST_WAIT);
        loop {
            let Some(holder) = redis.lease(key, token, LIFETIME).await else { return Turn::Ours(None) };
            let lease = (holder == token).then(|| self.hold(redis, query, key, token));
            if awaited != Some(holder) {
                if let Some(earlier) = awaited
                    && let Some(landing) =
                        redis.get::<Option<Arc<AnswerCopy>>>(RedisKey::Landing(query.key(), earlier)).await
                {
                    return landing.map_or(Turn::Ours(None), Turn::Served);
                }
                if lease.is_some() {
                    // Another instance may have stored its answer and let go between our lookup and now.
                    let copy =
                        self.copies.in_exact(query.key()).await.filter(|copy| self.may_reuse(query, copy));
                    return copy.map_or(Turn::Ours(lease), Turn::Served);
                }
                (awaited, waits) = (Some(holder), waits + 1);
            }
            if waits > MOST_WAITS || Instant::now() > given_up {
                return Turn::Ours(None);
            }
            let _waiter = self.flights.waiter();
            sleep(POLLED_EVERY).await;
        }
    }

    fn hold(&self, redis: &Arc<Redis>, query: &Query, key: RedisKey, token: i64) -> Lease {
        let (redis, (ended, mut has_ended)) = (Arc::clone(redis), oneshot::channel());
        self.fills.spawn(async move {
            loop {
                match timeout(RENEWED_EVERY, &mut has_ended).await {
                    Err(_) => _ = redis.renew(key, token, LIFETIME).await,
                    Ok(Err(_)) => return redis.renew(key, token, Duration::ZERO).await.unwrap_or(()),
                    Ok(Ok(())) => return,
                }
            }
        });
        Lease { key, landing: RedisKey::Landing(query.key(), token), token, ended }
    }
}
