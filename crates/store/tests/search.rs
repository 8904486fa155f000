//! Nearest-neighbour search among other tenants' rows and among deleted ones, on both databases.
//!
//! The full size is not run by default: `scripts/test -p askonce-store -- --ignored`.

use std::collections::HashSet;

use askonce_core::{
    fence::Change,
    ids::{EmbedderId, IntentId, KbId},
    knowledge::Faq,
    question::Question,
    settings::Settings,
    vector::Vector,
};
use askonce_loadtest::{load::until, services::Postgres};
use askonce_store::{Database, KbTransaction, Space, StoredFaq, random_id};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use sqlx::{Connection, Executor, PgConnection};

/// Just enough for a space to get an index.
const QUICK: usize = 4_200;
const FULL: usize = 100_000;
const DELETED: usize = 1_000;
const DIMENSIONS: usize = 384;
const NEIGHBOURS: usize = 64;
const SEARCHES: usize = 100;
/// Vectors are stored as half floats, which cannot order cosines that are closer than this.
const TIE: f32 = 1e-4;

#[tokio::test]
async fn sqlite_finds_the_right_rows_in_a_crowd() {
    on_sqlite(QUICK).await;
}

#[tokio::test]
async fn postgres_finds_the_right_rows_in_a_crowd() {
    on_postgres(QUICK).await;
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn sqlite_finds_the_right_rows_among_100_000() {
    on_sqlite(FULL).await;
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn postgres_finds_the_right_rows_among_100_000() {
    on_postgres(FULL).await;
}

async fn on_sqlite(size: usize) {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite://{}", folder.path().join("askonce.db").display());
    search_in_a_crowd(&Database::open(&url, 4).await.unwrap(), size).await;
}

async fn on_postgres(size: usize) {
    let postgres = Postgres::fresh().await;
    let database = Database::open(postgres.url(), 2).await.unwrap();
    let mut observer = PgConnection::connect(postgres.url()).await.unwrap();
    observer.execute("ALTER TABLE phrasing_vectors SET (autovacuum_enabled = false)").await.unwrap();
    search_in_a_crowd(&database, size).await;
    database.close().await;

    // An exact scan would give the same rows, so only the server's counters tell which way was taken.
    let by_graph = scans(&mut observer, "phrasing_vectors_hnsw_%").await;
    let by_space = scans(&mut observer, "phrasing_vectors_by_space").await;
    assert!(by_graph >= 2 * SEARCHES, "only {by_graph} searches used the HNSW index");
    assert!(by_space < SEARCHES / 10, "{by_space} searches read a whole space");
}

async fn search_in_a_crowd(database: &Database, size: usize) {
    let mut points = Points::new();
    let question = points.centre.clone();
    let small = Tenant::new(database, "small", (0..10).map(|_| points.far()).collect()).await;
    let other = Tenant::new(database, "other", (0..200).map(|_| points.near()).collect()).await;
    let mut large = Tenant::new(database, "large", (0..size).map(|_| points.near()).collect()).await;
    let closest_own = question.cosine(&small.by_nearness(&question)[0].1);
    assert!(large.rows.iter().chain(&other.rows).all(|(_, row)| question.cosine(row) > closest_own));

    small.finds_exactly(&question).await;
    large.finds_nearly(std::slice::from_ref(&question)).await;
    database.tend_indexes().await.unwrap();
    small.finds_exactly(&question).await;
    let mut questions: Vec<_> = (1..SEARCHES).map(|_| points.near()).collect();
    questions.push(question.clone());
    large.finds_nearly(&questions).await;

    large.delete_nearest(&question, DELETED).await;
    small.finds_exactly(&question).await;
    large.finds_nearly(std::slice::from_ref(&question)).await;
    large.finds_nearly(&questions).await;
    other.finds_nearly(&[question]).await;
}

/// Seeded vectors that gather around topics, as questions do.
struct Points {
    random: StdRng,
    centre: Vector,
    topics: Vec<Vector>,
}

impl Points {
    fn new() -> Self {
        let mut random = StdRng::seed_from_u64(7);
        let topics = (0..100).map(|_| direction(&mut random)).collect();
        Self { centre: direction(&mut random), topics, random }
    }

    fn near(&mut self) -> Vector {
        let mut topic = || self.topics.choose(&mut self.random).unwrap();
        let (main, side) = (topic(), topic());
        let spread = self.random.random_range(0.6..1.0);
        let noise = direction(&mut self.random);
        mix(&[(1.0, &self.centre), (0.6 * spread, main), (0.3 * spread, side), (0.2 * spread, &noise)])
    }

    fn far(&mut self) -> Vector {
        mix(&[(1.0, &self.centre), (self.random.random_range(1.2..3.0), &direction(&mut self.random))])
    }
}

fn direction(random: &mut StdRng) -> Vector {
    let values: Vec<f32> = (0..DIMENSIONS).map(|_| random.random::<f32>() - 0.5).collect();
    Vector::normalised(&values).unwrap()
}

fn mix(parts: &[(f32, &Vector)]) -> Vector {
    let value = |at: usize| parts.iter().map(|(weight, part)| weight * part.as_slice()[at]).sum();
    Vector::normalised(&(0..DIMENSIONS).map(value).collect::<Vec<f32>>()).unwrap()
}

/// A knowledge base with one FAQ for each vector, and the test's own copy of its rows.
struct Tenant<'a> {
    database: &'a Database,
    kb: KbId,
    rows: Vec<(IntentId, Vector)>,
}

impl<'a> Tenant<'a> {
    async fn new(database: &'a Database, name: &str, vectors: Vec<Vector>) -> Self {
        let name = name.parse().unwrap();
        database.create_kb(&name, &Settings::default()).await.unwrap().unwrap();
        let kb = database.kbs().await.unwrap().into_iter().find(|kb| kb.name == name).unwrap().id;
        let rows = vectors.into_iter().map(|vector| (IntentId(random_id()), vector)).collect();
        let tenant = Self { database, kb, rows };

        let saved = tenant.rows.iter().enumerate().map(|(number, (intent, vector))| {
            let question = Question::new(&format!("question {number}")).unwrap();
            let keyed = (question.key(), vector.clone());
            let (id, answer) = (number.to_string().parse().ok(), "An answer.".to_owned());
            let faq = Faq { id, ..Faq::new(vec![question], answer) };
            (StoredFaq { intent: *intent, faq }, keyed)
        });
        let (faqs, vectors): (Vec<_>, _) = saved.unzip();
        let mut edit = tenant.begin().await;
        edit.change_faqs(&[], (&faqs, &[]), &embedder(), &vectors).await.unwrap();
        commit(edit).await;
        tenant
    }

    async fn begin(&self) -> KbTransaction {
        self.database.begin(self.kb).await.unwrap().unwrap()
    }

    async fn delete_nearest(&mut self, to: &Vector, count: usize) {
        self.rows = self.by_nearness(to);
        let nearest: Vec<_> = self.rows.drain(..count).map(|(intent, _)| intent).collect();
        let mut edit = self.begin().await;
        edit.delete_intents(&nearest).await.unwrap();
        commit(edit).await;
    }

    fn by_nearness(&self, to: &Vector) -> Vec<(IntentId, Vector)> {
        let mut scored: Vec<_> = self.rows.iter().map(|row| (to.cosine(&row.1), row)).collect();
        scored.sort_by(|left, right| right.0.total_cmp(&left.0));
        scored.into_iter().map(|(_, row)| row.clone()).collect()
    }

    async fn search(&self, to: &Vector) -> Vec<IntentId> {
        let space = Space::of_faqs(self.kb, &embedder());
        let found = self.database.nearest_phrasings(space, to, NEIGHBOURS).await.unwrap();
        found.into_iter().map(|near| near.item.intent).collect()
    }

    async fn finds_exactly(&self, to: &Vector) {
        let expected: Vec<_> = self.by_nearness(to).into_iter().map(|(intent, _)| intent).collect();
        assert_eq!(self.search(to).await, expected);
    }

    /// Each search gives a full set of live rows, and together they have 95% of what an exact scan gives.
    async fn finds_nearly(&self, questions: &[Vector]) {
        let mut recalled = 0;
        for question in questions {
            let found: HashSet<_> = self.search(question).await.into_iter().collect();
            let exact = self.by_nearness(question);
            let among =
                |rows: &[(IntentId, Vector)]| rows.iter().filter(|row| found.contains(&row.0)).count();
            assert_eq!((found.len(), among(&exact)), (NEIGHBOURS, NEIGHBOURS));
            let least = question.cosine(&exact[NEIGHBOURS - 1].1) - TIE;
            recalled += among(&exact[..exact.partition_point(|row| question.cosine(&row.1) >= least)]);
        }
        let recall = recalled as f64 / (NEIGHBOURS * questions.len()) as f64;
        println!("recall {recall:.3} in {} searches of {} rows", questions.len(), self.rows.len());
        assert!(recall >= 0.95);
    }
}

fn embedder() -> EmbedderId {
    EmbedderId::new("seeded")
}

async fn commit(edit: KbTransaction) {
    edit.commit(&"test".parse().unwrap(), &Change::Settings).await.unwrap();
}

/// How often the indexes so named were read. A session's counts are sure to be in only once it has ended.
async fn scans(observer: &mut PgConnection, indexes: &str) -> usize {
    let sessions = "SELECT count(*) FROM pg_stat_activity
                    WHERE datname = current_database() AND application_name = 'askonce'";
    until("the store's sessions have ended", async || {
        sqlx::query_scalar::<_, i64>(sessions).fetch_one(&mut *observer).await.unwrap() == 0
    })
    .await;
    let sum =
        "SELECT COALESCE(sum(idx_scan), 0)::bigint FROM pg_stat_user_indexes WHERE indexrelname LIKE $1";
    sqlx::query_scalar::<_, i64>(sum).bind(indexes).fetch_one(observer).await.unwrap() as usize
}
