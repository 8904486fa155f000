//! FAQs: intents whose answer and first phrasings are an operator's.

use std::collections::{HashMap, HashSet};

use askonce_core::{
    answer::Answer,
    conditions::{LocalTime, OnlyFor},
    digest::Digest,
    ids::{EmbedderId, IntentId, KbId, PhrasingId},
    knowledge::Faq,
    matching::learning::{AUDITS_AFTER_CHANGE, inherits_lessons, keeps_its_lessons},
    names::FaqId,
    question::{Question, QuestionKey},
    time::Moment,
    vector::Vector,
};

use serde::{Deserialize, Serialize};

use crate::{
    ContentKind, Database, KbTransaction, Result, Space, VectorTable, now, random_id,
    sql::{Json, Link, NO_SCOPE, Statement, Value, row, sql},
};

/// More than one edit can add, so that a new FAQ comes last without the others being read.
const POSITIONS_OF_A_REVISION: i64 = 1 << 24;

#[derive(Clone, Debug, PartialEq)]
pub struct StoredFaq {
    pub intent: IntentId,
    /// Its id is always set.
    pub faq: Faq,
}

impl StoredFaq {
    pub fn id(&self) -> &str {
        self.faq.id.as_ref().map_or("", FaqId::as_str)
    }
}

/// For whom and when an FAQ holds. Stored as JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Terms {
    valid_from: Option<LocalTime>,
    valid_until: Option<LocalTime>,
    only_for: OnlyFor,
}

impl Database {
    /// In the order in which they were first saved.
    pub async fn faqs(&self, kb: KbId) -> Result<Vec<StoredFaq>> {
        self.reader().faqs(kb, None).await
    }

    /// Those of `ids` that exist.
    pub async fn faqs_among(&self, kb: KbId, ids: &[FaqId]) -> Result<Vec<StoredFaq>> {
        self.reader().faqs(kb, Some(ids)).await
    }

    pub async fn intent_of_faq(&self, kb: KbId, id: &FaqId) -> Result<Option<IntentId>> {
        self.reader().first(sql!("SELECT id FROM intents WHERE kb_id = $1 AND faq_id = $2", kb, id)).await
    }

    /// The FAQs' own phrasings that an operator has barred from them.
    pub async fn barred_literals(&self, kb: KbId) -> Result<Vec<QuestionKey>> {
        // Without the last condition, the planners go through every phrasing.
        let barred = if self.is_shared() {
            "= ANY(ARRAY(SELECT question_key FROM bars))"
        } else {
            "IN (SELECT question_key FROM bars)"
        };
        let select = format!(
            "SELECT p.question_key FROM bars b JOIN phrasings p ON p.intent_id = b.intent_id
                      AND p.question_key = b.question_key WHERE p.kb_id = $1 AND p.scope = $2
                      AND p.question_key {barred}"
        );
        self.reader().all(sql!(select, kb, NO_SCOPE)).await
    }
}

impl KbTransaction {
    pub async fn faqs(&mut self) -> Result<Vec<StoredFaq>> {
        self.transaction.faqs(self.kb, None).await
    }

    pub async fn faq(&mut self, id: &FaqId) -> Result<Option<StoredFaq>> {
        Ok(self.transaction.faqs(self.kb, Some(std::slice::from_ref(id))).await?.pop())
    }

    /// Those of `questions` that an FAQ has as its own, each with that FAQ.
    pub async fn faq_phrasings(
        &mut self,
        questions: impl IntoIterator<Item = QuestionKey>,
    ) -> Result<HashMap<QuestionKey, (PhrasingId, IntentId)>> {
        let select = "SELECT question_key, id, intent_id FROM phrasings WHERE kb_id = $1 AND scope = $2 AND question_key IN";
        let questions = questions.into_iter().map(Value::from).collect();
        let rows = self.transaction.all_among(sql!(select, self.kb, NO_SCOPE), questions).await?;
        Ok(rows.into_iter().collect())
    }

    /// Makes each of `saved` exactly as given, keeping its bars and what it has learned, if those still hold. A
    /// phrasing that another FAQ held moves over with its vector; `vectors` are those of the phrasings that are
    /// new. `stored` has at least those that are saved or removed, as they are now. It reads no others.
    pub async fn change_faqs(
        &mut self,
        stored: &[StoredFaq],
        (saved, removed): (&[StoredFaq], &[IntentId]),
        embedder: &EmbedderId,
        vectors: &HashMap<QuestionKey, Vector>,
    ) -> Result<()> {
        let touched: HashSet<IntentId> =
            saved.iter().map(|it| it.intent).chain(removed.iter().copied()).collect();
        let mut earlier: HashMap<&str, Option<&Faq>> = saved.iter().map(|it| (it.id(), None)).collect();
        earlier.extend(
            stored.iter().filter(|it| touched.contains(&it.intent)).map(|it| (it.id(), Some(&it.faq))),
        );
        self.remember(ContentKind::Faq, earlier).await?;
        if !saved.is_empty() {
            self.save_faq_intents(saved).await?;
            self.save_faq_phrasings(stored, saved, embedder, vectors).await?;
            self.lift_outdated_bars(stored, saved).await?;
            self.drop_doubtful_phrasings(stored, saved).await?;
            let outdated = outdated(stored, saved);
            self.drop_derived(&outdated).await?;
            self.drop_choices(&outdated).await?;
            self.drop_outranked_phrasings(saved).await?;
        }
        // Last: a phrasing that moves out of a removed FAQ takes its vector along.
        self.delete_intents(removed).await.map(drop)
    }

    async fn save_faq_intents(&mut self, faqs: &[StoredFaq]) -> Result<()> {
        let (kb, version, revision, at) = (self.kb, self.stamp.version, self.stamp.revision + 1, now());
        let rows = faqs.iter().zip(revision * POSITIONS_OF_A_REVISION..).map(
            |(StoredFaq { intent, faq }, position)| {
                let (id, question) =
                    (faq.id.as_ref().map(FaqId::as_str), faq.questions.first().map(Question::text));
                let answer = Json(faq.to_answer());
                let terms = Terms {
                    valid_from: faq.valid_from,
                    valid_until: faq.valid_until,
                    only_for: faq.only_for.clone(),
                };
                let (scope, grounds, never) = (NO_SCOPE, Digest::default(), Moment::NEVER);
                row![
                    *intent,
                    kb,
                    scope,
                    id,
                    faq.exact_only,
                    question,
                    answer,
                    version,
                    revision,
                    grounds,
                    at,
                    never,
                    position,
                    Json(terms)
                ]
            },
        );
        let insert =
            "INSERT INTO intents (id, kb_id, scope, faq_id, exact_only, question, answer, version, revision,
                      grounds, made_ms, expires_ms, position, terms)";
        let upsert = format!(" ON CONFLICT (id) DO UPDATE SET scope = excluded.scope, faq_id = excluded.faq_id,
                      exact_only = excluded.exact_only, question = excluded.question, answer = excluded.answer,
                      revision = excluded.revision, made_ms = excluded.made_ms, expires_ms = excluded.expires_ms,
                      position = CASE WHEN intents.faq_id IS NULL THEN excluded.position ELSE intents.position END,
                      terms = excluded.terms, membership = intents.membership + 1,
                      audits_owed = CASE WHEN intents.answer = excluded.answer THEN intents.audits_owed
                                    ELSE {AUDITS_AFTER_CHANGE} END");
        self.transaction.run_rows(insert, rows.collect(), &upsert).await.map(drop)
    }

    async fn save_faq_phrasings(
        &mut self,
        earlier: &[StoredFaq],
        faqs: &[StoredFaq],
        embedder: &EmbedderId,
        vectors: &HashMap<QuestionKey, Vector>,
    ) -> Result<()> {
        let saved: HashSet<IntentId> = faqs.iter().map(|faq| faq.intent).collect();
        let concerned = earlier.iter().filter(|it| saved.contains(&it.intent)).chain(faqs);
        let keys = HashSet::<_>::from_iter(concerned.flat_map(|it| &it.faq.questions).map(Question::key));
        let mut stored = self.faq_phrasings(keys).await?;
        let space = Space::of_faqs(self.kb, embedder);
        let (mut rows, mut new_vectors) = (vec![], vec![]);
        for StoredFaq { intent, faq } in faqs {
            for (position, question) in faq.questions.iter().enumerate() {
                let id = stored.remove(&question.key()).map(|(id, _)| id).unwrap_or_else(|| {
                    let id = random_id();
                    new_vectors.extend(vectors.get(&question.key()).map(|vector| (id, space, vector)));
                    PhrasingId(id)
                });
                rows.push(row![id, self.kb, *intent, NO_SCOPE, question.key(), question, true, position]);
            }
        }
        let insert =
            "INSERT INTO phrasings (id, kb_id, intent_id, scope, question_key, text, searchable, position)";
        let upsert = " ON CONFLICT (id) DO UPDATE SET intent_id = excluded.intent_id, text = excluded.text,
                      position = excluded.position";
        self.transaction.run_rows(insert, rows, upsert).await?;
        self.transaction.add_vectors(VectorTable::Phrasings, new_vectors).await?;

        let dropped =
            stored.into_values().filter(|(_, intent)| saved.contains(intent)).map(|(id, _)| row![id]);
        self.transaction
            .run_rows("DELETE FROM phrasings WHERE id IN (", dropped.collect(), ")")
            .await
            .map(drop)
    }

    /// Those of FAQs that were rewritten, split, or promoted with other questions. Each is judged afresh when it is next asked.
    async fn drop_doubtful_phrasings(&mut self, stored: &[StoredFaq], saved: &[StoredFaq]) -> Result<()> {
        let select =
            sql!("SELECT DISTINCT intent_id FROM phrasings WHERE scope <> $1 AND intent_id IN", NO_SCOPE);
        let have_learned: Vec<IntentId> =
            self.transaction.all_among(select, saved.iter().map(|it| it.intent.into()).collect()).await?;
        let [before, after] =
            [stored, saved].map(|faqs| faqs.iter().map(|it| (it.intent, &it.faq)).collect::<HashMap<_, _>>());
        for intent in have_learned {
            let Some(new) = after.get(&intent) else { continue };
            let is_trusted = match before.get(&intent) {
                Some(old) => keeps_its_lessons(old, new),
                None => {
                    let select = "SELECT text FROM phrasings WHERE intent_id = $1 AND scope <> $2";
                    let learned: Vec<Question> = self.transaction.all(sql!(select, intent, NO_SCOPE)).await?;
                    inherits_lessons(&learned, new)
                }
            };
            if !is_trusted {
                let delete = "DELETE FROM phrasings WHERE intent_id = $1 AND scope <> $2";
                self.transaction.run(sql!(delete, intent, NO_SCOPE)).await?;
            }
        }
        Ok(())
    }

    /// A learned twin of an FAQ's phrasing would split the vote, and an `exact_only` FAQ learns nothing.
    async fn drop_outranked_phrasings(&mut self, saved: &[StoredFaq]) -> Result<()> {
        let select =
            "SELECT id FROM phrasings WHERE kb_id = $1 AND scope <> $2 AND searchable AND question_key IN";
        let keys = saved.iter().flat_map(|it| &it.faq.questions).map(|it| it.key().into()).collect();
        let mut outranked: Vec<PhrasingId> =
            self.transaction.all_among(sql!(select, self.kb, NO_SCOPE), keys).await?;
        let select = sql!("SELECT id FROM phrasings WHERE scope <> $1 AND intent_id IN", NO_SCOPE);
        let exact_only = saved.iter().filter(|it| it.faq.exact_only).map(|it| it.intent.into()).collect();
        outranked.extend(self.transaction.all_among::<PhrasingId>(select, exact_only).await?);
        let rows = outranked.into_iter().map(|id| row![id]).collect();
        if self.transaction.run_rows("DELETE FROM phrasings WHERE id IN (", rows, ")").await? > 0 {
            let emptied = "DELETE FROM intents WHERE kb_id = $1 AND faq_id IS NULL
                           AND NOT EXISTS (SELECT 1 FROM phrasings WHERE intent_id = intents.id)";
            self.transaction.run(sql!(emptied, self.kb)).await?;
        }
        Ok(())
    }
}

/// The FAQs whose derived texts and customers' choices no longer hold. A new date or an added question costs none.
fn outdated(stored: &[StoredFaq], saved: &[StoredFaq]) -> Vec<IntentId> {
    let before: HashMap<_, _> = stored.iter().map(|it| (it.intent, &it.faq)).collect();
    let has_changed = |StoredFaq { intent, faq }: &&StoredFaq| {
        before
            .get(intent)
            .is_some_and(|old| faq.exact_only || old.answer != faq.answer || !keeps_its_lessons(old, faq))
    };
    saved.iter().filter(has_changed).map(|it| it.intent).collect()
}

impl Link<'_> {
    /// One statement, so that it sees one state of the knowledge base.
    async fn faqs(&mut self, kb: KbId, only: Option<&[FaqId]>) -> Result<Vec<StoredFaq>> {
        let (which, mut values) = (format!("i.faq_id {}", self.each_of("$3", "text")), row![kb, NO_SCOPE]);
        values.extend(only.map(|ids| Json(ids).into()));
        let select = format!(
            "SELECT i.id, i.faq_id, i.exact_only, CASE WHEN p.position = 0 THEN i.answer ELSE 'null' END,
             i.terms, p.text
             FROM intents i JOIN phrasings p ON p.intent_id = i.id
             WHERE i.kb_id = $1 AND {} AND p.scope = $2 ORDER BY i.position, i.id, p.position",
            if only.is_some() { &which } else { "i.scope = $2" }
        );
        type Head = (IntentId, Option<FaqId>, bool);
        type Content = (Json<Option<Answer>>, Json<Terms>);
        let rows: Vec<(Head, Content, Question)> = self.all(Statement::new(select, values)).await?;
        let mut faqs: Vec<StoredFaq> = vec![];
        for ((intent, id, exact_only), (Json(answer), Json(terms)), question) in rows {
            let Terms { valid_from, valid_until, only_for } = terms;
            if let Some(Answer { text, action, .. }) = answer {
                faqs.push(StoredFaq {
                    intent,
                    faq: Faq {
                        id,
                        action,
                        exact_only,
                        valid_from,
                        valid_until,
                        only_for,
                        ..Faq::new(vec![], text)
                    },
                });
            }
            if let Some(last) = faqs.last_mut().filter(|last| last.intent == intent) {
                last.faq.questions.push(question);
            }
        }
        Ok(faqs)
    }
}
