//! Wires the components, supervises their background tasks, starts and stops. It holds no rule.

mod supervisor;
pub(crate) mod wiring;

use std::{sync::Arc, time::Duration};

use askonce_core::names::{ChannelName, KbName};
use askonce_store::Redis;
use futures_util::future::LocalBoxFuture;
use tokio::time::timeout;

use self::{
    supervisor::Supervisor,
    wiring::{Components, StandIns},
};
use crate::{
    access::{Access, Limits},
    admin::Admin,
    clock::Clock,
    config::EngineConfig,
    customers::Handoffs,
    due::Worker,
    endpoints::Endpoints,
    error::StartError,
    inbox::{Channel, Inbox},
    learner::Learner,
    ledger::{Ledger, Unsaved},
    maintenance::Maintenance,
    pipeline::warm_up::WarmUp,
    snapshots::Snapshots,
    storage::Storage,
    templates::Templates,
    webhooks::Webhooks,
};

/// A running gateway without its HTTP layer. Clones share it.
#[derive(Clone)]
pub struct Engine {
    components: Arc<Components>,
    supervisor: Arc<Supervisor>,
}

impl Engine {
    pub fn start(
        config: EngineConfig,
        stand_ins: StandIns,
    ) -> LocalBoxFuture<'static, Result<Self, StartError>> {
        // Boxed, so that the background tasks are compiled here and not again in the caller's crate.
        Box::pin(Self::wire_and_run(config, stand_ins))
    }

    async fn wire_and_run(config: EngineConfig, stand_ins: StandIns) -> Result<Self, StartError> {
        let components = Arc::new(Components::wire(&config, stand_ins, Clock::System).await?);
        let engine = Self { components, supervisor: Arc::default() };
        let Admin { storage, ledger, snapshots, templates, learner, warm_up, maintenance, pipeline, .. } =
            &**engine.admin();
        if storage.db.is_shared() {
            engine.run("change_polls", snapshots, Snapshots::poll_for_changes);
            engine.run("change_notices", snapshots, Snapshots::listen_for_changes);
        }
        if let Some(redis) = &storage.redis {
            engine.run("redis", redis, |redis: Arc<Redis>| async move { redis.stay_connected().await });
            engine.run("request_counts", &engine.access().limits, Limits::share_request_counts);
        }
        // Those above stay beside the requests that wait for them.
        let entered = pipeline.background.enter();
        snapshots.all().iter().for_each(|kb| warm_up.request(kb.id));
        engine.run("warm_up", warm_up, WarmUp::run);
        engine.run("database_probe", storage, Storage::probe_while_open);
        engine.run("ledger", ledger, Ledger::keep_writing);
        engine.run("spool", ledger, Ledger::keep_syncing);
        engine.run("template_counts", templates, Templates::keep_counting);
        engine.run("webhooks", &engine.admin().webhooks, Webhooks::keep_sending);
        engine.run("gate_alerts", engine.admin(), Admin::keep_watching_gates);
        engine.run("budget_alerts", engine.admin(), Admin::keep_watching_sums);
        engine.run("conversation_counts", &engine.admin().customers.handoffs, Handoffs::keep_writing);
        engine.run("vectors", maintenance, Maintenance::keep_vectors);
        engine.run("indexes", maintenance, Maintenance::keep_indexes);
        engine.run("eviction", maintenance, Maintenance::keep_within_caps);
        for _ in 0..Admin::SYNCS_AT_ONCE {
            engine.run("sources", engine.admin(), Admin::keep_sources_in_step);
        }
        for _ in 0..Learner::WORKERS {
            engine.run("learning", learner, Learner::run);
        }
        drop(entered);
        Ok(engine)
    }

    /// Gives fills and waiting lessons up to `grace` to end, then writes the ledger and lets go of the database.
    pub async fn shutdown(&self, grace: Duration) {
        let Admin { storage, ledger, snapshots, templates, learner, pipeline, .. } = &**self.admin();
        pipeline.tasks.close();
        if timeout(grace, pipeline.tasks.wait()).await.is_err() {
            tracing::warn!(fills = pipeline.tasks.len(), "stopping with provider calls still open");
        }
        learner.work.queue.finish(grace.min(Duration::from_secs(3))).await;
        self.supervisor.stop().await;
        let _ = tokio::join!(
            ledger.finish(),
            templates.write_counts(),
            timeout(Duration::from_secs(5), self.admin().customers.handoffs.write()),
            timeout(Duration::from_secs(5), snapshots.leave_fleet())
        );
        storage.db.close().await;
    }

    /// Starts answering a help desk's messages from `kb`, beginning with those that an earlier start has left.
    pub fn attach(&self, name: ChannelName, kb: KbName, channel: Arc<dyn Channel>) -> Arc<Inbox> {
        let Admin { storage, pipeline, clock, .. } = &**self.admin();
        let (storage, endpoints, clock) = (Arc::clone(storage), Arc::clone(self.endpoints()), *clock);
        let worker = Worker::new(Arc::clone(&storage), pipeline.tasks.clone(), clock);
        let inbox = Arc::new(Inbox { name, kb, channel, storage, endpoints, worker, clock });
        self.run("inbox", &inbox, Inbox::keep_answering);
        inbox
    }

    pub fn access(&self) -> &Access {
        &self.components.access
    }

    pub fn endpoints(&self) -> &Arc<Endpoints> {
        &self.components.endpoints
    }

    pub fn admin(&self) -> &Arc<Admin> {
        &self.components.admin
    }

    /// The background tasks that have died and are not running steadily again. With any, it is not ready.
    pub fn failing_tasks(&self) -> Vec<&'static str> {
        self.supervisor.failing()
    }

    /// Whether a backup was restored under it, so that only a restart gives it a database again.
    pub fn is_shut_out(&self) -> bool {
        self.admin().storage.db.is_shut_out()
    }

    /// The calls that neither the database nor the disk has taken, and that would be lost with this process.
    pub fn unsaved_calls(&self) -> Option<Unsaved> {
        self.admin().ledger.unsaved()
    }

    fn run<T: Send + Sync + 'static, F: Future<Output = ()> + Send + 'static>(
        &self,
        name: &'static str,
        component: &Arc<T>,
        endless: fn(Arc<T>) -> F,
    ) {
        let component = Arc::clone(component);
        self.supervisor.spawn(name, move || endless(Arc::clone(&component)));
    }
}
