//! Makes each component, and hands it those above it.

use std::sync::Arc;

use arc_swap::ArcSwap;
use askonce_core::{
    names::KbName,
    privacy::Detector,
    settings::Settings,
    text::{
        Wording,
        person::{is_only_a_request, mentions_person},
    },
};
use askonce_embed::Embedder;
use askonce_providers::{AnsweringService, Catalog, Outbound, http_client};
use askonce_store::{Database, Redis};
use secrecy::ExposeSecret;
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use crate::{
    access::{Access, Limits},
    admin::{Admin, import_slots::ImportSlots, reload_state::ReloadState},
    answers::Answers,
    assistant::Assistant,
    clock::Clock,
    config::EngineConfig,
    customers::{Conversations, Customers, Endings, Handoffs, Rewriter},
    due::Worker,
    endpoints::Endpoints,
    error::StartError,
    learner::{Draw, JudgeStandIn, Learner, Work, WriterStandIn},
    ledger::Ledger,
    maintenance::Maintenance,
    matcher::Matcher,
    metrics::Metrics,
    models::{Embeddings, Models, load_embedder},
    origins::{OriginStandIn, Origins},
    pipeline::{
        FillLocks, Filler, Pipeline, Refresher, Responder, SingleFlight, Trials, VerifiedTier, lookup::Tiers,
        warm_up::WarmUp,
    },
    query::{builder::QueryBuilder, recipe::Recipes},
    retriever::{Retriever, Words},
    secrets::Secrets,
    snapshots::Snapshots,
    sources::Sources,
    storage::Storage,
    templates::Templates,
    verifier::{Record, Verifier, VerifierStandIn, checks_of},
    webhooks::Webhooks,
};

/// What is handed in instead of what the config names.
#[derive(Default)]
pub struct StandIns {
    pub embedder: Option<Embedder>,
    pub origin: Option<OriginStandIn>,
    pub judge: Option<JudgeStandIn>,
    pub verifier: Option<VerifierStandIn>,
    pub writer: Option<WriterStandIn>,
    pub draw: Option<Draw>,
    /// For background tasks, and questions of which no copy is kept. On threads of their own, they hold up no hit.
    pub background: Option<Handle>,
}

/// The three that the outside calls. Every other component is reached through them.
pub(crate) struct Components {
    pub access: Access,
    pub endpoints: Arc<Endpoints>,
    pub admin: Arc<Admin>,
}

impl Components {
    /// In step with the database, and with no background task running.
    pub async fn wire(config: &EngineConfig, stand_ins: StandIns, clock: Clock) -> Result<Self, StartError> {
        let (StandIns { embedder, origin, judge, verifier, writer, draw, background }, tasks) =
            (stand_ins, TaskTracker::new());
        // What can be wrong in the config comes before what is slow.
        config.usage.zone()?;
        // Also installs the TLS provider that PostgreSQL and Redis connections use.
        let http = http_client()?;
        let catalog = Catalog::new(config.models.clone(), http.clone())?;
        let assistants = config.matching.assistants_in(&catalog)?;
        let reranker = config.retrieval.reranker_in(&catalog)?;
        let catalog = Arc::new(ArcSwap::from_pointee(catalog));
        let metrics = Arc::new(Metrics::new());
        let storage = Arc::new(open_storage(config, metrics.clone()).await?);
        let secrets = Secrets::load(&storage.db).await?;
        let embedder = async {
            match embedder {
                Some(embedder) => Ok(embedder),
                None => load_embedder(&config.embedding, &storage.db, http.clone()).await,
            }
        };
        let (embedder, (), ()) = tokio::join!(embedder, load_dictionaries(), connect_redis(&storage));

        let ledger =
            Arc::new(Ledger::new(config, &secrets.request_ids, storage.clone(), metrics.clone(), clock)?);
        let snapshots =
            Arc::new(Snapshots::new(storage.clone(), metrics.clone(), ledger.clone(), tasks.clone(), clock));
        let limits =
            Arc::new(Limits::new(config.limits.clone(), storage.redis.clone(), secrets.customers, clock));
        let access = Access::new(limits.clone(), storage.clone(), snapshots.clone(), secrets.tokens, clock);
        let (protection, service) = (config.protection.clone(), AnsweringService::new(http.clone()));
        let models = Models::new(
            protection,
            catalog.clone(),
            service,
            ledger.clone(),
            snapshots.clone(),
            tasks.clone(),
            clock,
        );
        let (models, embeddings) =
            (Arc::new(models), Arc::new(Embeddings::new(embedder?, ledger.clone(), tasks.clone(), clock)));
        let templates = Arc::new(Templates::new(
            config.matching.wrong_answer_budget,
            storage.clone(),
            snapshots.clone(),
            clock,
        ));
        let queries = QueryBuilder { catalog, clock };
        let recipes = Arc::new(Recipes { storage: storage.clone(), builder: queries.clone() });
        let matcher =
            Arc::new(Matcher::new(config.matching.wrong_answer_budget, storage.clone(), embeddings.clone()));
        let words = Arc::new(Words::new(storage.clone(), tasks.clone()));
        let origins = Arc::new(Origins {
            no_answer_markers: config.cache.no_answer_markers.clone(),
            models: models.clone(),
            retriever: Retriever {
                config: config.retrieval.clone(),
                reranker: reranker.into(),
                words: words.clone(),
                storage: storage.clone(),
                embeddings: embeddings.clone(),
                models: models.clone(),
            },
            stand_in: origin,
            clock,
        });
        let answers = Answers::new(
            config,
            storage.clone(),
            ledger.clone(),
            snapshots.clone(),
            embeddings.clone(),
            clock,
        );
        let answers = Arc::new(answers);
        let judge = Assistant::new(judge, assistants.judge, &models);
        let verifier = Assistant::new(verifier, assistants.verifier, &models).map(|assistant| {
            let checks = checks_of(&assistant, judge.as_ref());
            Arc::new(Verifier {
                assistant: Arc::new(assistant),
                config: config.matching.clone(),
                storage: storage.clone(),
                embeddings: embeddings.clone(),
                matcher: matcher.clone(),
                answers: answers.clone(),
                tasks: tasks.clone(),
                record: Record::new(checks, clock),
            })
        });
        let learner = Arc::new(Learner {
            config: config.matching.clone(),
            judge,
            writer: Assistant::new(writer, assistants.writer, &models),
            verifier: verifier.clone(),
            embeddings: embeddings.clone(),
            draw: draw.unwrap_or_else(|| Box::new(rand::random)),
            storage: storage.clone(),
            snapshots: snapshots.clone(),
            limits: limits.clone(),
            templates: templates.clone(),
            recipes: recipes.clone(),
            matcher: matcher.clone(),
            origins: origins.clone(),
            answers: answers.clone(),
            work: Work::default(),
            clock,
        });
        let rewriter = Rewriter { limits: limits.clone(), models: models.clone(), tasks: tasks.clone() };
        let conversations = Conversations::new(
            &config.cache,
            secrets.customers,
            storage.redis.clone(),
            snapshots.clone(),
            rewriter,
            clock,
        );
        let conversations = Arc::new(conversations);
        let webhooks = Arc::new(Webhooks {
            storage: storage.clone(),
            outbound: askonce_providers::Outbound::new(&config.outbound)?,
            worker: Worker::new(storage.clone(), tasks.clone(), clock),
            clock,
        });
        let handoffs = Arc::new(Handoffs {
            storage: storage.clone(),
            webhooks: webhooks.clone(),
            conversations: conversations.clone(),
            endings: Endings::new(storage.clone(), snapshots.clone()),
            unsaved: Default::default(),
            clock,
        });
        let customers = Arc::new(Customers {
            secret: secrets.customers,
            profile_ttl: config.cache.exact_ttl,
            storage: storage.clone(),
            snapshots: snapshots.clone(),
            conversations,
            handoffs,
        });
        let responder = Arc::new(Responder {
            signing: secrets.request_ids,
            metrics: metrics.clone(),
            ledger: ledger.clone(),
            snapshots: snapshots.clone(),
            clock,
        });
        let tiers = Arc::new(Tiers {
            storage: storage.clone(),
            metrics: metrics.clone(),
            snapshots: snapshots.clone(),
            embeddings: embeddings.clone(),
            matcher: matcher.clone(),
            origins: origins.clone(),
            answers: answers.clone(),
            clock,
        });
        let filler = Arc::new(Filler {
            storage: storage.clone(),
            limits: limits.clone(),
            origins: origins.clone(),
            answers: answers.clone(),
            learner: learner.clone(),
            responder: responder.clone(),
            tasks: tasks.clone(),
            clock,
        });
        let pipeline = Arc::new(Pipeline {
            trials: Arc::new(Trials::new(templates.clone(), queries.clone(), tiers.clone(), filler.clone())),
            tiers,
            metrics: metrics.clone(),
            verified: verifier.map(|verifier| VerifiedTier { verifier, limits: limits.clone() }),
            single_flight: SingleFlight::default(),
            fill_locks: FillLocks {
                redis: storage.redis.clone(),
                metrics: metrics.clone(),
                tasks: tasks.clone(),
            },
            filler,
            refresher: Arc::new(Refresher::new(
                storage.clone(),
                snapshots.clone(),
                embeddings.clone(),
                origins.clone(),
                answers.clone(),
                tasks.clone(),
                clock,
            )),
            snapshots: snapshots.clone(),
            answers: answers.clone(),
            learner: learner.clone(),
            responder,
            tasks,
            background: background.unwrap_or_else(Handle::current),
        });
        let maintenance = Arc::new(Maintenance {
            storage: storage.clone(),
            snapshots: snapshots.clone(),
            embeddings: embeddings.clone(),
            matcher: matcher.clone(),
            answers: answers.clone(),
            clock,
            learner: learner.clone(),
            words,
            indexes_wanted: Default::default(),
            indexing: Default::default(),
        });
        storage.db.create_kb(&KbName::default(), &Settings::default()).await?;
        snapshots.catch_up().await?;
        maintenance.note_missing_vectors().await?;

        let reloads = ReloadState::new(config.written.clone(), http, limits.clone(), clock);
        let endpoints = Endpoints {
            snapshots: snapshots.clone(),
            limits,
            models: models.clone(),
            embeddings: embeddings.clone(),
            templates: templates.clone(),
            queries,
            customers: customers.clone(),
            pipeline: pipeline.clone(),
        };
        let warm_up = Arc::new(WarmUp::new(config.protection.clone(), recipes.clone(), pipeline.clone()));
        let admin = Admin {
            storage,
            metrics,
            ledger,
            webhooks,
            snapshots,
            models,
            embeddings,
            templates,
            recipes,
            matcher,
            origins,
            signing: secrets.request_ids,
            answers,
            learner,
            customers,
            pipeline,
            warm_up,
            maintenance,
            sources: Sources::new(config.sources.clone(), Outbound::new(&config.outbound)?),
            imports: ImportSlots::new(),
            reloads,
            clock,
        };
        Ok(Self { access, endpoints: Arc::new(endpoints), admin: Arc::new(admin) })
    }
}

async fn open_storage(
    EngineConfig { storage, cache, .. }: &EngineConfig,
    metrics: Arc<Metrics>,
) -> Result<Storage, StartError> {
    // A hanging Redis must leave the database most of the shared deadline.
    let redis =
        storage.redis_url.as_ref().map(|url| Redis::new(url.expose_secret(), cache.tier_deadline * 3 / 8));
    let redis = redis.transpose()?;
    let (url, schema) = (storage.database_url.expose_secret(), storage.database_schema.as_deref());
    let db = Database::open_in(url, schema, storage.database_connections.max(4)).await?;
    let redis = redis.map(|redis| Arc::new(redis.since(db.restore_id())));
    Ok(Storage::new(db, redis, cache.tier_deadline, metrics))
}

async fn connect_redis(storage: &Storage) {
    if let Some(redis) = &storage.redis
        && let Err(error) = redis.connect(0).await
    {
        tracing::warn!(%error, "starting without Redis");
    }
}

/// They load on first use, which would otherwise fall on some customer's question.
async fn load_dictionaries() {
    let privacy = tokio::task::spawn_blocking(|| {
        Detector::default().is_private("订单 order 12345") | is_only_a_request("agent") | mentions_person("")
    });
    let _ = tokio::join!(privacy, tokio::task::spawn_blocking(|| Wording::of("怎麼申請退款 refunds")));
}
