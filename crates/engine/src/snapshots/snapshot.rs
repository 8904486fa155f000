//! What each instance holds in memory of a knowledge base. It changes only through the change log.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use askonce_core::{
    answer::{Answer, Suggestion},
    conditions::OnlyFor,
    fence::{Fence, Stamp},
    ids::{IntentId, KbId},
    names::{DocumentId, FaqId, KbName},
    privacy::{Detector, Topics},
    question::{Question, QuestionKey},
    settings::{Settings, Topic},
    time::Moment,
};
use askonce_providers::JsonObject;
use askonce_store::{Database, Kb, StoreError, StoredFaq};
use fastbloom::BloomFilter;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::traffic::Traffic;
use crate::clock::Clock;

/// One state of a knowledge base. A request keeps the one that it began with.
pub(crate) struct Snapshot {
    pub id: KbId,
    pub name: KbName,
    pub settings: Settings,
    pub fence: Fence,
    pub faqs: Arc<Faqs>,
    pub rules: Arc<Rules>,
    /// Passed on from each state to the next.
    pub traffic: Arc<Traffic>,
}

/// What is compiled from the settings and the documents of one revision.
pub(crate) struct Rules {
    pub detector: Detector,
    pub has_documents: bool,
    topics: Vec<Topics>,
    documents: BloomFilter,
}

#[derive(Clone, Default)]
pub(crate) struct Faqs {
    by_literal: HashMap<QuestionKey, Arc<FaqEntry>>,
    by_intent: HashMap<IntentId, Arc<FaqEntry>>,
    /// Literals that an operator has barred from their own FAQ.
    barred: HashSet<QuestionKey>,
    /// In order, the moments at which some FAQ begins or ceases to hold.
    turning_points: Vec<Moment>,
}

pub(crate) struct FaqEntry {
    pub intent: IntentId,
    pub id: FaqId,
    pub question: String,
    /// One a line.
    pub other_questions: String,
    pub answer: Arc<Answer>,
    pub exact_only: bool,
    literals: Vec<QuestionKey>,
    validity: Option<Range<Moment>>,
    only_for: OnlyFor,
}

impl Snapshot {
    /// Keeps the content of `earlier` that no edit between the two has touched.
    pub(super) async fn load(
        db: &Database,
        kb: Kb,
        earlier: Option<&Self>,
        usual_zone: &TimeZone,
        traffic: Arc<Traffic>,
    ) -> Result<Self, StoreError> {
        let fence = db.fence(&kb).await?;
        let (faqs, rules) = match earlier.filter(|earlier| earlier.stamp().revision == kb.stamp.revision) {
            Some(earlier) => (Arc::clone(&earlier.faqs), Arc::clone(&earlier.rules)),
            None => {
                let zone = kb.settings.time_zone.as_deref().and_then(|name| TimeZone::get(name).ok());
                let edited = match earlier {
                    Some(it) => db.faqs_edited(kb.id, it.stamp(), kb.stamp).await?.map(|ids| (&it.faqs, ids)),
                    None => None,
                };
                let (mut faqs, stored) = match edited {
                    Some((faqs, ids)) => (faqs.without(&ids), db.faqs_among(kb.id, &ids).await?),
                    None => (Faqs::default(), db.faqs(kb.id).await?),
                };
                faqs.add(stored, zone.as_ref().unwrap_or(usual_zone));
                faqs.barred = db.barred_literals(kb.id).await?.into_iter().collect();
                (Arc::new(faqs), Arc::new(Rules::new(&kb.settings, &db.document_ids(kb.id).await?)?))
            }
        };
        Ok(Self { id: kb.id, name: kb.name, settings: kb.settings, fence, faqs, rules, traffic })
    }

    pub fn stamp(&self) -> Stamp {
        self.fence.stamp()
    }

    pub fn topic(&self, question: &Question) -> Option<&Topic> {
        let mut topics = self.settings.topics.iter().zip(&self.rules.topics);
        topics.find(|(_, words)| words.matches(question.text())).map(|(topic, _)| topic)
    }
}

impl Rules {
    fn new(settings: &Settings, ids: &[DocumentId]) -> Result<Self, StoreError> {
        let mut documents = BloomFilter::with_false_pos(0.001).expected_items(ids.len().max(64));
        documents.insert_all(ids);
        Ok(Self {
            detector: Detector::new(&settings.private_patterns)
                .map_err(|fault| StoreError::Unreadable(fault.to_string()))?,
            has_documents: !ids.is_empty(),
            topics: settings.topics.iter().map(|topic| Topics::new(&topic.words)).collect(),
            documents,
        })
    }

    pub fn may_have_document(&self, id: &DocumentId) -> bool {
        self.documents.contains(id)
    }
}

impl FaqEntry {
    pub fn suggestion(&self) -> Suggestion {
        Suggestion::Faq {
            id: self.id.clone(),
            question: self.question.clone(),
            answer: self.answer.text.clone(),
        }
    }

    /// Whether it holds now, for a request with these attributes.
    pub fn holds_for(&self, attributes: &JsonObject, clock: Clock) -> bool {
        let is_allowed = |value: &Value, allowed: &std::collections::BTreeSet<String>| match value {
            Value::String(text) => allowed.contains(text),
            other => allowed.contains(&other.to_string()),
        };
        self.validity.as_ref().is_none_or(|validity| validity.contains(&clock.now()))
            && self
                .only_for
                .iter()
                .all(|(name, allowed)| attributes.get(name).is_some_and(|it| is_allowed(it, allowed)))
    }
}

impl Faqs {
    fn without(&self, ids: &[FaqId]) -> Self {
        let mut faqs = self.clone();
        for (_, gone) in faqs.by_intent.extract_if(|_, faq| ids.contains(&faq.id)) {
            // One that was read a moment after its snapshot's stamp may have taken a question over already.
            let is_its_own =
                |key: &&QuestionKey| self.by_literal.get(key).is_some_and(|it| Arc::ptr_eq(it, &gone));
            gone.literals.iter().filter(is_its_own).for_each(|key| drop(faqs.by_literal.remove(key)));
        }
        faqs
    }

    fn add(&mut self, stored: Vec<StoredFaq>, zone: &TimeZone) {
        for StoredFaq { intent, faq } in stored {
            let validity = faq.valid_from.or(faq.valid_until).map(|_| faq.validity(zone));
            let entry = Arc::new(FaqEntry {
                intent,
                id: faq.id.clone().unwrap_or_else(|| intent.into()),
                question: faq.questions.first().map(|it| it.text().to_owned()).unwrap_or_default(),
                other_questions: Vec::from_iter(faq.questions.iter().skip(1).map(Question::text)).join("\n"),
                answer: Arc::new(faq.to_answer()),
                exact_only: faq.exact_only,
                literals: faq.questions.iter().map(Question::key).collect(),
                validity,
                only_for: faq.only_for,
            });
            self.by_literal.extend(entry.literals.iter().map(|key| (*key, Arc::clone(&entry))));
            self.by_intent.insert(intent, entry);
        }
        self.turning_points =
            self.iter().flat_map(|faq| &faq.validity).flat_map(|it| [it.start, it.end]).collect();
        self.turning_points.sort_unstable();
    }

    pub fn literal(&self, question: QuestionKey) -> Option<&Arc<FaqEntry>> {
        self.by_literal.get(&question).filter(|_| !self.barred.contains(&question))
    }

    pub fn get(&self, intent: IntentId) -> Option<&Arc<FaqEntry>> {
        self.by_intent.get(&intent)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<FaqEntry>> {
        self.by_intent.values()
    }

    /// When the set of FAQs that hold next changes, which is as good as an edit.
    pub fn next_turning_point(&self, after: Moment) -> Moment {
        let next = self.turning_points.partition_point(|point| *point <= after);
        self.turning_points.get(next).copied().unwrap_or(Moment::NEVER)
    }

    pub fn len(&self) -> usize {
        self.by_intent.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_intent.is_empty()
    }

    pub fn phrasings(&self) -> usize {
        self.by_literal.len().saturating_sub(self.barred.len())
    }
}
