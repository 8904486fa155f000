//! A large knowledge base, loaded behind the gateway's back: real FAQs among seeded perturbations of real vectors.

use std::collections::HashMap;

use askonce_core::{fence::Change, ids::IntentId, knowledge::Faq, question::Question, vector::Vector};
use askonce_embed::{Embedder, EmbeddingConfig, Priority};
use askonce_loadtest::site::Site;
use askonce_store::{Database, Space, StoredFaq, random_id};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::bench::Bench;

const PHRASINGS_OF_A_MADE_FAQ: usize = 20;
const FAQS_AT_ONCE: usize = 1_000;
const NEIGHBOURS: usize = 64;

pub struct Fixture {
    pub embedder: Embedder,
    vectors: Vec<(IntentId, Vector)>,
}

pub type Phrasings = Vec<(String, Vector)>;

impl Fixture {
    /// No gateway may be running on an embedded `site`.
    pub async fn empty(bench: &Bench, site: &Site) -> Self {
        site.start().await.stop().await;
        let config = EmbeddingConfig { model: bench.embedder.clone(), ..EmbeddingConfig::default() };
        Self { embedder: Embedder::load(&config, reqwest::Client::new()).await.unwrap(), vectors: vec![] }
    }

    pub async fn load(bench: &Bench, site: &Site, size: usize) -> Self {
        let mut fixture = Self::empty(bench, site).await;
        let (mut faqs, mut real) = (HashMap::<String, Phrasings>::new(), vec![]);
        for (question, answer) in bench.questions("banking77-faq30") {
            let phrasing = (question.clone(), fixture.embed(&question).await);
            faqs.entry(answer).or_default().push(phrasing);
        }
        for (question, _) in bench.questions("clinc150-faq10") {
            real.push((question.clone(), fixture.embed(&question).await));
        }
        let made = (size - faqs.values().map(Vec::len).sum::<usize>()).div_ceil(PHRASINGS_OF_A_MADE_FAQ);

        let database = Database::open(&site.database_url(), 4).await.unwrap();
        fixture.save(&database, faqs.into_iter().collect()).await;
        let mut random = StdRng::seed_from_u64(1);
        for first in (0..made).step_by(FAQS_AT_ONCE) {
            let numbers = first..made.min(first + FAQS_AT_ONCE);
            fixture
                .save(&database, numbers.map(|number| made_faq(number, &real, &mut random)).collect())
                .await;
        }
        if database.is_shared() {
            database.tend_indexes().await.unwrap();
            site.sql("VACUUM ANALYZE").await;
        }
        database.close().await;
        fixture
    }

    pub async fn embed(&self, text: &str) -> Vector {
        self.embedder
            .embed_centred(vec![text.to_owned()], Priority::Question)
            .await
            .unwrap()
            .embeddings
            .remove(0)
            .vector
    }

    async fn save(&mut self, database: &Database, faqs: Vec<(String, Phrasings)>) {
        let (mut saved, mut vectors) = (vec![], HashMap::new());
        for (answer, phrasings) in faqs {
            let (intent, mut questions) = (IntentId(random_id()), vec![]);
            for (text, vector) in phrasings {
                let question = Question::new(&text).unwrap();
                if vectors.insert(question.key(), vector.clone()).is_none() {
                    questions.push(question);
                    self.vectors.push((intent, vector));
                }
            }
            saved.push(StoredFaq {
                intent,
                faq: Faq { id: intent.to_string().parse().ok(), ..Faq::new(questions, answer) },
            });
        }
        let mut edit = database.begin(database.kbs().await.unwrap()[0].id).await.unwrap().unwrap();
        edit.change_faqs(&[], (&saved, &[]), self.embedder.id(), &vectors).await.unwrap();
        edit.commit(&"bench".parse().unwrap(), &Change::Settings).await.unwrap();
    }

    /// The share of each question's 64 nearest phrasings that the index finds. No gateway may be running.
    pub async fn recall(&self, site: &Site, questions: &[String]) -> f64 {
        let database = Database::open(&site.database_url(), 2).await.unwrap();
        database.tend_indexes().await.unwrap();
        let space = Space::of_faqs(database.kbs().await.unwrap()[0].id, self.embedder.id());
        let mut recalled = 0;
        for question in questions {
            let vector = self.embed(question).await;
            let mut cosines: Vec<f32> = self.vectors.iter().map(|(_, it)| vector.cosine(it)).collect();
            // Half floats cannot order cosines that are closer than this.
            let least =
                *cosines.select_nth_unstable_by(NEIGHBOURS - 1, |left, right| right.total_cmp(left)).1 - 1e-4;
            let found = database.nearest_phrasings(space, &vector, NEIGHBOURS).await.unwrap();
            recalled += found.iter().filter(|near| near.cosine >= least).count();
        }
        database.close().await;
        recalled as f64 / (NEIGHBOURS * questions.len()) as f64
    }
}

fn made_faq(number: usize, real: &Phrasings, random: &mut StdRng) -> (String, Phrasings) {
    let (text, vector) = real.choose(random).unwrap();
    let centre = moved(vector, 0.6, real, random);
    let phrasing = |n| (format!("{text}, case {number} {n}"), moved(&centre, 0.4, real, random));
    (format!("Answer {number}"), (0..PHRASINGS_OF_A_MADE_FAQ).map(phrasing).collect())
}

/// Along the difference of two real vectors, as real questions vary, with a little noise.
pub fn moved(vector: &Vector, by: f32, real: &Phrasings, random: &mut StdRng) -> Vector {
    let [to, from] = [(); 2].map(|()| real.choose(random).unwrap().1.as_slice());
    let value =
        |(at, value): (usize, &f32)| value + by * (to[at] - from[at]) + random.random_range(-0.01..0.01);
    Vector::normalised(&vector.as_slice().iter().enumerate().map(value).collect::<Vec<_>>()).unwrap()
}
