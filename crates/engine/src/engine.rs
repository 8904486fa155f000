//! Starts and stops the engine, and holds its parts.

mod supervisor;

use std::{ops::Deref, sync::Arc, time::Duration};

use askonce_core::{names::KbName, privacy::Detector, settings::Settings};
use askonce_embed::Embedder;
use askonce_providers::{AnsweringService, Catalog, http_client};
use askonce_store::{Database, Redis};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use secrecy::ExposeSecret;
use serde::Serialize;
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;

use self::supervisor::Supervisor;
use crate::{
    CacheConfig, EngineConfig, MatchingConfig, StartError,
    access::{Keys, Limits},
    copies::Copies,
    customers::Conversations,
    embedding::Embeddings,
    fleet::Fleet,
    knowledge::Imports,
    learning::{Calibrations, Learning},
    ledger::{Ledger, Unsaved},
    matcher::Analyses,
    metrics::Metrics,
    pipeline::{Flights, Refreshes},
    protection::Protection,
    upkeep::Upkeep,
};

/// A running gateway without its HTTP layer. Clones share it.
#[derive(Clone)]
pub struct Engine(Arc<Parts>);

#[doc(hidden)]
pub struct Parts {
    pub(crate) cache: CacheConfig,
    pub(crate) matching: MatchingConfig,
    pub(crate) zone: TimeZone,
    pub(crate) db: Database,
    pub(crate) redis: Option<Arc<Redis>>,
    pub(crate) limits: Limits,
    pub(crate) protection: Protection,
    pub(crate) refreshes: Refreshes,
    pub(crate) conversations: Conversations,
    pub(crate) metrics: Metrics,
    pub(crate) catalog: Catalog,
    pub(crate) service: AnsweringService,
    pub(crate) embeddings: Embeddings,
    pub(crate) keys: Keys,
    pub(crate) fleet: Fleet,
    pub(crate) copies: Copies,
    pub(crate) flights: Flights,
    pub(crate) analyses: Analyses,
    pub(crate) calibrations: Calibrations,
    pub(crate) learning: Learning,
    pub(crate) ledger: Ledger,
    pub(crate) upkeep: Upkeep,
    pub(crate) imports: Imports,
    /// Work that must end even if its client has gone: fills and paid calls.
    pub(crate) fills: TaskTracker,
    loops: Supervisor,
}

impl Deref for Engine {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

/// This instance's unfinished background work.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Backlog {
    /// The sum of the next four.
    pub pending: usize,
    pub fills: usize,
    pub lessons: usize,
    pub reembedding_kbs: usize,
    pub ledger_rows: usize,
    /// Lessons and audits left out since the start, for a full queue or the cap on spend.
    pub lessons_dropped: u64,
    /// Vector indexes are being looked after. Until a large space has its own, it is searched more slowly.
    pub indexing: bool,
}

impl Engine {
    pub async fn start(config: EngineConfig) -> Result<Self, StartError> {
        let EngineConfig { storage, embedding, models, cache, matching, protection, usage, limits } = config;
        let zone = TimeZone::get(&usage.time_zone)
            .map_err(|cause| StartError::Config(format!("`usage.time_zone`: {cause}")))?;
        // Also installs the TLS provider that PostgreSQL and Redis connections use.
        let http = http_client()?;
        let catalog = Catalog::new(models, http.clone())?;
        let learning = Learning::new(&matching, &catalog)?;
        // A hanging Redis must leave the database most of the shared deadline.
        let redis = storage
            .redis_url
            .as_ref()
            .map(|url| Redis::new(url.expose_secret(), cache.tier_deadline * 3 / 8));
        let redis = redis.transpose()?.map(Arc::new);
        let (url, schema) = (storage.database_url.expose_secret(), storage.database_schema.as_deref());
        let db = Database::open_in(url, schema, storage.database_connections.max(4)).await?;
        let keys = Keys::load(&db).await?;
        let connect = async {
            if let Some(redis) = &redis
                && let Err(error) = redis.connect(0).await
            {
                tracing::warn!(%error, "starting without Redis");
            }
        };
        // Their rules and dictionaries load on first use, which would otherwise fall on some customer's question.
        let detector = tokio::task::spawn_blocking(|| Detector::default().is_private("订单 order 12345"));
        let (embedder, analyses, ..) =
            tokio::join!(Embedder::load(&embedding, http.clone()), Analyses::load(), detector, connect);
        let engine = Self(Arc::new(Parts {
            ledger: Ledger::open(usage, storage.state_dir, &db, &keys)?,
            copies: Copies::new(&cache, redis.clone()),
            conversations: Conversations::new(&cache),
            embeddings: Embeddings::new(embedder?),
            service: AnsweringService::new(http),
            fleet: Fleet::new(db.is_shared()),
            protection: Protection::new(protection, &catalog),
            limits: Limits::new(limits),
            flights: Flights::default(),
            refreshes: Refreshes::new(),
            calibrations: Calibrations::new(),
            metrics: Metrics::new(),
            upkeep: Upkeep::default(),
            imports: Imports::new(),
            fills: TaskTracker::new(),
            loops: Supervisor::default(),
            analyses,
            cache,
            matching,
            zone,
            db,
            redis,
            keys,
            catalog,
            learning,
        }));
        engine.db.create_kb(&KbName::default(), &Settings::default()).await?;
        engine.catch_up().await?;
        engine.note_missing_vectors().await?;

        if engine.db.is_shared() {
            engine.run("change_polls", Self::poll_for_changes);
            engine.run("change_notices", Self::listen_for_changes);
        }
        if let Some(redis) = engine.redis.clone() {
            engine.loops.spawn("redis", move || {
                let redis = Arc::clone(&redis);
                async move { redis.stay_connected().await }
            });
            engine.run("request_counts", Self::share_request_counts);
        }
        engine.fleet.all().iter().for_each(|kb| engine.refreshes.want_warm_up(kb.id));
        engine.run("warm_up", Self::keep_warm);
        engine.run("database_probe", Self::watch_database);
        engine.run("ledger", Self::keep_ledger);
        engine.run("spool", Self::keep_spool);
        engine.run("vectors", Self::keep_vectors);
        engine.run("indexes", Self::keep_indexes);
        engine.run("eviction", Self::keep_within_caps);
        for _ in 0..Learning::WORKERS {
            engine.run("learning", Self::learn);
        }
        Ok(engine)
    }

    /// Gives fills and waiting lessons up to `grace` to end, then writes the ledger and lets go of the database.
    pub async fn shutdown(&self, grace: Duration) {
        self.fills.close();
        if timeout(grace, self.fills.wait()).await.is_err() {
            tracing::warn!(fills = self.fills.len(), "stopping with provider calls still open");
        }
        self.learning.finish(grace.min(Duration::from_secs(3))).await;
        self.loops.stop().await;
        let _ = tokio::join!(self.close_ledger(), timeout(Duration::from_secs(5), self.leave_fleet()));
        self.db.close().await;
    }

    /// The calls that neither the database nor the disk has taken, and that would be lost with this process.
    pub fn unsaved_calls(&self) -> Option<Unsaved> {
        self.ledger.unsaved()
    }

    /// The background tasks that have died and are not running steadily again. With any, it is not ready.
    pub fn failing_tasks(&self) -> Vec<&'static str> {
        self.loops.failing()
    }

    /// With its customer's details masked by the knowledge base's rules.
    pub fn masked(&self, kb: &KbName, text: &str) -> Option<String> {
        Some(self.fleet.kb(kb).ok()?.rules.detector.mask(text).to_string())
    }

    /// The gateway's time zone.
    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// Waits up to `within` for the background work that is under way.
    pub async fn settle(&self, within: Duration) -> Backlog {
        let settled = async {
            while self.backlog().pending > self.ledger.unwritten() {
                sleep(Duration::from_millis(5)).await;
            }
            self.flush_ledger().await?;
            self.evict().await
        };
        if let Ok(Err(error)) = timeout(within, settled).await {
            tracing::warn!(%error, "background work could not be finished");
        }
        self.backlog()
    }

    fn backlog(&self) -> Backlog {
        // In the order in which work is handed on, so that none is missed between two counts.
        let (fills, reembedding_kbs) =
            (self.fills.len() + self.refreshes.warm_ups(), self.upkeep.reembedding_kbs());
        let (lessons, ledger_rows) = (self.learning.pending(), self.ledger.unwritten());
        let pending = fills + lessons + reembedding_kbs + ledger_rows;
        Backlog {
            pending,
            fills,
            lessons,
            reembedding_kbs,
            ledger_rows,
            lessons_dropped: self.learning.dropped(),
            indexing: self.upkeep.is_indexing(),
        }
    }

    fn run<F: Future<Output = ()> + Send + 'static>(&self, name: &'static str, endless: fn(Self) -> F) {
        let engine = self.clone();
        self.loops.spawn(name, move || endless(engine.clone()));
    }
}
