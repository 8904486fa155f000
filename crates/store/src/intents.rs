//! Intents and their answers.

use std::sync::Arc;

use askonce_core::{
    answer::Answer,
    fence::Stamp,
    ids::{EmbedderId, IntentId, KbId},
    names::FaqId,
    question::{Question, QuestionKey},
    refresh::Doublings,
    retrieval::Grounds,
    scope::{ExactKey, Scope},
    time::Moment,
    vector::Vector,
};

use crate::{
    Database, Phrasing, Result,
    index::embedder_number,
    now,
    sql::{FromRow, Json, Link, NO_SCOPE, Row, row, sql},
};

pub(crate) const COLUMNS: &str = "i.id, i.scope, i.faq_id, i.exact_only, i.question, i.answer, i.version, i.revision,
                       i.last_change, i.grounds, i.shown, i.passed_over, i.made_ms, i.expires_ms, i.checked_ms,
                       i.doublings, i.membership, i.audits_owed";

#[derive(Clone, Debug)]
pub struct Intent {
    pub id: IntentId,
    /// `None` for an FAQ.
    pub scope: Option<Scope>,
    pub faq: Option<FaqMark>,
    /// The canonical question: the one that `answer` was made for.
    pub question: Question,
    pub answer: Arc<Answer>,
    pub made: Made,
    /// When its grounds were last found unchanged.
    pub checked: Moment,
    pub doublings: Doublings,
    /// Raised whenever its phrasings change, so that what is derived from them can be cached.
    pub membership: i64,
    /// How many more of its hits are audited at a raised rate.
    pub audits_owed: i64,
}

#[derive(Clone, Debug)]
pub struct FaqMark {
    pub id: FaqId,
    pub exact_only: bool,
}

/// The state of things when an answer's fill began, or when an FAQ was last edited.
#[derive(Clone, Debug)]
pub struct Made {
    pub stamp: Stamp,
    pub grounds: Grounds,
    pub at: Moment,
    pub expires: Moment,
}

/// An intent as it stands for one question.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub intent: Intent,
    pub barred: bool,
}

impl FromRow for Intent {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (id, scope) = row.take()?;
        let (faq_id, exact_only): (Option<FaqId>, bool) = row.take()?;
        Ok(Self {
            id,
            scope,
            faq: faq_id.map(|id| FaqMark { id, exact_only }),
            question: row.take()?,
            answer: row.take::<Json<_>>()?.0,
            made: Made { stamp: row.take()?, grounds: row.take()?, at: row.take()?, expires: row.take()? },
            checked: row.take()?,
            doublings: row.take()?,
            membership: row.take()?,
            audits_owed: row.take()?,
        })
    }
}

impl FromRow for Grounds {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { origin: row.take()?, shown: row.take()?, passed_over: row.take()? })
    }
}

impl Database {
    /// The intent that holds this very question.
    pub async fn intent_of(&self, key: ExactKey) -> Result<Option<Intent>> {
        let select = format!(
            "SELECT {COLUMNS} FROM phrasings p JOIN intents i ON i.id = p.intent_id
             WHERE p.kb_id = $1 AND p.question_key = $2 AND p.scope = $3"
        );
        self.reader().first(sql!(select, key.kb, key.question, key.scope)).await
    }

    /// Follows merges: a generated intent shares its id with the phrasing that founded it.
    pub async fn intent(&self, kb: KbId, id: IntentId) -> Result<Option<Intent>> {
        self.reader().intent(kb, id).await
    }

    pub async fn candidate(
        &self,
        kb: KbId,
        id: IntentId,
        question: QuestionKey,
    ) -> Result<Option<Candidate>> {
        let select = format!(
            "SELECT {COLUMNS}, EXISTS (SELECT 1 FROM bars WHERE intent_id = i.id AND question_key = $3)
             FROM intents i WHERE i.id = $2 AND i.kb_id = $1"
        );
        let found = self.reader().first(sql!(select, kb, id, question)).await?;
        Ok(found.map(|(intent, barred)| Candidate { intent, barred }))
    }

    /// Most served first, each with its hits and its number of phrasings.
    pub async fn intents(
        &self,
        kb: KbId,
        with_faqs: bool,
        limit: u32,
        offset: u32,
    ) -> Result<Vec<(Intent, i64, i64)>> {
        let select = format!(
            "SELECT {COLUMNS}, COALESCE(h.hits, 0) AS hits,
             (SELECT count(*) FROM phrasings WHERE intent_id = i.id AND kind = 'asked')
             FROM intents i LEFT JOIN intent_hits h ON h.intent_id = i.id WHERE i.kb_id = $1
             AND i.customer IS NULL AND ($4 OR i.faq_id IS NULL) ORDER BY hits DESC, i.id LIMIT $2 OFFSET $3"
        );
        self.reader().all(sql!(select, kb, limit, offset, with_faqs)).await
    }

    /// An FAQ's own phrasings in their order, then the learned ones, oldest first, then the derived.
    pub async fn phrasings(&self, intent: IntentId, limit: u32) -> Result<Vec<Phrasing>> {
        let columns = Phrasing::COLUMNS;
        let select =
            format!("SELECT {columns} FROM phrasings i WHERE intent_id = $1 ORDER BY position, id LIMIT $2");
        self.reader().all(sql!(select, intent, limit)).await
    }

    pub async fn count_phrasings(&self, intent: IntentId) -> Result<usize> {
        let select = "SELECT count(*) FROM phrasings WHERE intent_id = $1 AND kind = 'asked'";
        let count: i64 = self.reader().one(sql!(select, intent)).await?;
        Ok(usize::try_from(count).unwrap_or(0))
    }

    /// The text behind a key, if it is a stored phrasing.
    pub async fn question(&self, key: ExactKey) -> Result<Option<Question>> {
        let select = "SELECT text FROM phrasings WHERE kb_id = $1 AND question_key = $2 AND scope = $3";
        self.reader().first(sql!(select, key.kb, key.question, key.scope)).await
    }

    /// An intent's searchable questions, with their vectors under `embedder`.
    pub async fn embedded_phrasings(
        &self,
        intent: IntentId,
        embedder: &EmbedderId,
    ) -> Result<Vec<(Phrasing, Vector)>> {
        let select = format!(
            "{} WHERE i.intent_id = $2 AND i.kind = 'asked' ORDER BY i.position, i.id",
            select_embedded()
        );
        self.reader().all(sql!(select, embedder_number(embedder), intent)).await
    }

    /// Up to `limit` of the FAQs' own phrasings, FAQ by FAQ, with their vectors under `embedder`.
    pub async fn curated_phrasings(
        &self,
        kb: KbId,
        embedder: &EmbedderId,
        limit: usize,
    ) -> Result<Vec<(Phrasing, Vector)>> {
        let select = format!(
            "{} JOIN intents f ON f.id = i.intent_id WHERE i.kb_id = $2 AND i.scope = $3
             ORDER BY f.position, i.position LIMIT $4",
            select_embedded()
        );
        self.reader().all(sql!(select, embedder_number(embedder), kb, NO_SCOPE, limit)).await
    }

    /// Changes the audits owed by `change`, keeping them between zero and `most`.
    pub async fn owe_audits(&self, intent: IntentId, change: i64, most: i64) -> Result<()> {
        let update = "UPDATE intents SET audits_owed = audits_owed + $2
                      WHERE id = $1 AND audits_owed + $2 >= 0 AND ($2 < 0 OR audits_owed + $2 <= $3)";
        self.writer().run(sql!(update, intent, change, most)).await.map(drop)
    }

    pub async fn count_intent_hits(&self, mut hits: Vec<(IntentId, i64)>) -> Result<()> {
        // In one order on every instance, so that two of these cannot deadlock.
        hits.sort_unstable();
        let at = now();
        let rows = hits.into_iter().map(|(intent, hits)| row![intent, hits, hits, at]).collect();
        let upsert = " ON CONFLICT (intent_id) DO UPDATE SET hits = intent_hits.hits + excluded.hits,
                      new_hits = intent_hits.new_hits + excluded.hits, last_ms = excluded.last_ms";
        self.writer()
            .run_rows("INSERT INTO intent_hits (intent_id, hits, new_hits, last_ms)", rows, upsert)
            .await
            .map(drop)
    }
}

fn select_embedded() -> String {
    let columns = Phrasing::COLUMNS;
    format!(
        "SELECT {columns}, v.embedding FROM phrasings i JOIN phrasing_vectors v ON v.item_id = i.id AND v.embedder = $1"
    )
}

impl Link<'_> {
    pub(crate) async fn intent(&mut self, kb: KbId, id: IntentId) -> Result<Option<Intent>> {
        let select = format!(
            "SELECT {COLUMNS} FROM intents i WHERE i.kb_id = $1 AND i.id =
             COALESCE((SELECT id FROM intents WHERE id = $2), (SELECT intent_id FROM phrasings WHERE id = $2))"
        );
        self.first(sql!(select, kb, id)).await
    }
}
