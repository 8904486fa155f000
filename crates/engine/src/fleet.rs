//! Keeps this instance's knowledge bases in step with the change log, and holds a write until the others are.
//!
//! A poll that reads the log grants a lease, timed from its sending. So once a write has waited out one lease,
//! every instance has either seen it or knows that it may be behind, and marks what it serves as stale.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use arc_swap::ArcSwap;
use askonce_core::{
    fence::{Change, Stamp},
    ids::{InstanceId, KbId},
    names::{Actor, KbName},
};
use askonce_store::{Controls, Edit, StoreError, Tick, random_id};
use tokio::{
    sync::{Mutex, Notify},
    time::{Instant, sleep, timeout},
};

use crate::{Engine, Error, Result, resident::ResidentKb};

const POLL_EVERY: Duration = Duration::from_millis(250);
const POLL_DEADLINE: Duration = Duration::from_secs(5);
const LEASE: Duration = Duration::from_secs(1);
/// Covers clocks that run at slightly different rates.
const LEASE_MARGIN: Duration = Duration::from_millis(50);

pub(crate) struct Fleet {
    instance: InstanceId,
    kbs: ArcSwap<HashMap<KbName, Arc<ResidentKb>>>,
    /// Held while catching up, so that an older state cannot replace a newer one.
    seen: Mutex<Option<(Tick, Tick)>>,
    started: Instant,
    /// In milliseconds since `started`.
    lease_until: AtomicU64,
    changed: Notify,
}

impl Fleet {
    pub fn new(is_shared: bool) -> Self {
        Self {
            instance: InstanceId(random_id()),
            kbs: ArcSwap::default(),
            seen: Mutex::default(),
            started: Instant::now(),
            lease_until: AtomicU64::new(if is_shared { 0 } else { u64::MAX }),
            changed: Notify::new(),
        }
    }

    pub fn has_lease(&self) -> bool {
        self.millis(Instant::now()) < self.lease_until.load(Ordering::Acquire)
    }

    pub fn kb(&self, name: &KbName) -> Result<Arc<ResidentKb>> {
        self.kbs.load().get(name).cloned().ok_or_else(|| Error::UnknownKb(name.clone()))
    }

    pub fn kb_by_id(&self, id: KbId) -> Option<Arc<ResidentKb>> {
        self.kbs.load().values().find(|kb| kb.id == id).cloned()
    }

    /// The knowledge base as it stands now, unless it was deleted.
    pub fn current(&self, kb: &ResidentKb) -> Option<Arc<ResidentKb>> {
        self.kb(&kb.name).ok().filter(|current| current.id == kb.id)
    }

    pub fn all(&self) -> Vec<Arc<ResidentKb>> {
        self.kbs.load().values().cloned().collect()
    }

    fn millis(&self, at: Instant) -> u64 {
        (at - self.started).as_millis() as u64
    }
}

impl Engine {
    pub(crate) async fn edit(&self, kb: &ResidentKb) -> Result<Edit> {
        self.protection.database.check()?;
        self.db.edit(kb.id).await?.ok_or_else(|| Error::UnknownKb(kb.name.clone()))
    }

    /// Returns once no instance with a lease serves what the change voids.
    pub(crate) async fn commit(&self, edit: Edit, actor: &Actor, change: Change) -> Result<Stamp> {
        let actor = actor.clone();
        // Whatever the breaker says by now: an edit that has come this far is not thrown away.
        self.spread(async move {
            let (stamp, tick) = edit.commit(&actor, &change).await?;
            Ok((stamp, Some(tick)))
        })
        .await
    }

    /// As [`Self::publish`], for keys, revocations and forced states. Returns whether anything changed.
    pub(crate) async fn change_controls<F>(&self, write: impl FnOnce(Self) -> F) -> Result<bool>
    where
        F: Future<Output = Result<Option<Tick>, StoreError>> + Send + 'static,
    {
        let write = write(self.clone());
        self.publish(async move { write.await.map(|tick| (tick.is_some(), tick)) }).await
    }

    /// As [`Self::spread`], unless the database is known to be away.
    pub(crate) async fn publish<T: Send + 'static>(
        &self,
        write: impl Future<Output = Result<(T, Option<Tick>), StoreError>> + Send + 'static,
    ) -> Result<T> {
        self.protection.database.check()?;
        self.spread(write).await
    }

    /// Runs `write` and spreads its tick, in a task of their own: a client that hangs up between the two
    /// must not leave this instance serving what the database has voided.
    async fn spread<T: Send + 'static>(
        &self,
        write: impl Future<Output = Result<(T, Option<Tick>), StoreError>> + Send + 'static,
    ) -> Result<T> {
        let engine = self.clone();
        let published = self.fills.spawn(async move {
            let (written, tick) = write.await?;
            let (caught_up, ()) = tokio::join!(engine.catch_up(), engine.wait_for_others(tick));
            // The write stands. Once its lease has lapsed, this instance is no worse off than one that is cut off.
            match caught_up {
                Err(_) if engine.db.is_shared() => sleep(LEASE).await,
                Err(cause) => return Err(StoreError::OutcomeUnknown(Box::new(cause)).into()),
                Ok(()) => {}
            }
            Ok(written)
        });
        published.await.unwrap_or(Err(Error::Interrupted))
    }

    async fn wait_for_others(&self, tick: Option<Tick>) {
        let Some(tick) = tick.filter(|_| self.db.is_shared()) else { return };
        let acknowledged = async {
            while !self.db.all_leaseholders_saw(tick).await.unwrap_or(false) {
                sleep(Duration::from_millis(5)).await;
            }
        };
        // Past this, whoever has not seen the tick has no lease.
        let _ = timeout(LEASE + LEASE_MARGIN, acknowledged).await;
    }

    /// One poll: applies what has changed, and renews the lease.
    pub(crate) async fn catch_up(&self) -> Result<(), StoreError> {
        let mut seen = self.fleet.seen.lock().await;
        loop {
            let sent = Instant::now();
            // The lease is written before the log is read. A writer that commits after that read therefore
            // finds the lease, and waits.
            let poll = async {
                if self.db.is_shared() {
                    self.db
                        .renew_lease(self.fleet.instance, seen.unwrap_or_default().0, LEASE + LEASE_MARGIN)
                        .await?;
                }
                self.db.tick().await
            };
            let ticks = timeout(POLL_DEADLINE, poll).await??;
            let is_news = *seen != Some(ticks);
            if is_news {
                if seen.is_none_or(|(_, controls)| controls != ticks.1) {
                    let Controls { keys, revoked, forced } = self.db.controls().await?;
                    self.keys.replace(keys, revoked);
                    self.protection.replace_forced(forced);
                }
                self.reload_kbs().await?;
                *seen = Some(ticks);
            }
            self.fleet.lease_until.fetch_max(self.fleet.millis(sent + LEASE), Ordering::AcqRel);
            // News goes round once more, to be acknowledged at once.
            if !is_news || !self.db.is_shared() {
                return Ok(());
            }
        }
    }

    async fn reload_kbs(&self) -> Result<(), StoreError> {
        let held = self.fleet.kbs.load_full();
        let mut kbs = HashMap::new();
        for kb in self.db.kbs().await? {
            let resident = match held.get(&kb.name).filter(|earlier| earlier.id == kb.id) {
                Some(earlier) if earlier.stamp() == kb.stamp => Arc::clone(earlier),
                earlier => Arc::new(ResidentKb::load(self, kb, earlier.map(Arc::as_ref)).await?),
            };
            kbs.insert(resident.name.clone(), resident);
        }
        self.fleet.kbs.store(Arc::new(kbs));
        Ok(())
    }

    pub(crate) async fn poll_for_changes(self) {
        let mut was_failing = false;
        loop {
            let _ = timeout(POLL_EVERY, self.fleet.changed.notified()).await;
            let polled = self.catch_up().await;
            match (&polled, was_failing) {
                (Err(error), false) => {
                    tracing::warn!(%error, "cannot read the change log; answers are marked stale")
                }
                (Ok(()), true) => tracing::info!("reading the change log again"),
                _ => {}
            }
            was_failing = polled.is_err();
            self.protection.database.note_poll(was_failing);
        }
    }

    pub(crate) async fn listen_for_changes(self) {
        loop {
            if let Ok(Some(mut listener)) = self.db.listen().await {
                while listener.changed().await.is_ok() {
                    self.fleet.changed.notify_one();
                }
            }
            sleep(LEASE).await;
        }
    }

    /// Spares the next writer a wait for this instance's lease.
    pub(crate) async fn leave_fleet(&self) -> Result<(), StoreError> {
        if self.db.is_shared() {
            self.fleet.lease_until.store(0, Ordering::Release);
            self.db.give_up_lease(self.fleet.instance).await?;
        }
        Ok(())
    }
}
