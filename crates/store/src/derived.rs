//! The texts that are derived from an FAQ for the vote: pieces of its answer, and what a model wrote for it.

use std::collections::HashSet;

use askonce_core::{
    ids::{EmbedderId, IntentId, KbId},
    matching::PhrasingKind,
    question::Question,
    scope::Scope,
    time::Moment,
    vector::Vector,
};

use crate::{
    Database, Intent, KbTransaction, Result, Space, VectorTable,
    intents::COLUMNS,
    now, random_id,
    sql::{NO_SCOPE, row, sql},
};

/// After every question's, and so never past a retention period.
const POSITION: i64 = 1 << 62;

const DELETE_DERIVED: &str = "DELETE FROM phrasings WHERE kind <> 'asked' AND intent_id IN (";

/// The steps that an FAQ goes through, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    Answer = 1,
    Written = 2,
}

pub struct Derived {
    pub kind: PhrasingKind,
    pub text: Question,
    pub vector: Vector,
}

impl Database {
    /// Up to `limit` FAQs for which this step is next.
    pub async fn awaiting(&self, kb: KbId, step: Derivation, limit: u32) -> Result<Vec<Intent>> {
        let select = format!(
            "SELECT {COLUMNS} FROM intents i WHERE kb_id = $1 AND scope = $2 AND NOT exact_only AND derived = {}
             AND write_after_ms <= $3 ORDER BY position LIMIT $4",
            // A partial index is matched only against a literal.
            step as i64 - 1
        );
        self.reader().all(sql!(select, kb, NO_SCOPE, now(), limit)).await
    }

    /// Whether some FAQ's answer is not matched on yet.
    pub async fn has_underived(&self, kb: KbId) -> Result<bool> {
        let select = "SELECT id FROM intents WHERE kb_id = $1 AND scope = $2 AND derived = 0 AND NOT exact_only LIMIT 1";
        Ok(!self.reader().all::<IntentId>(sql!(select, kb, NO_SCOPE)).await?.is_empty())
    }

    /// Whether this instance has the writing of the FAQ's phrasings to itself until then.
    pub async fn claim_writing(&self, faq: IntentId, until: Moment) -> Result<bool> {
        let update =
            "UPDATE intents SET write_after_ms = $2 WHERE id = $1 AND derived = 1 AND write_after_ms <= $3";
        Ok(self.writer().run(sql!(update, faq, until, now())).await? > 0)
    }

    pub async fn put_off_writing(&self, faq: &Intent, until: Moment) -> Result<()> {
        let update = "UPDATE intents SET write_after_ms = $2 WHERE id = $1 AND revision = $3";
        self.writer().run(sql!(update, faq.id, until, faq.made.stamp.revision)).await.map(drop)
    }

    /// Does nothing if the FAQ has been edited since it was read. A text that another FAQ has too tells
    /// them apart no more, and becomes a near miss.
    pub async fn add_derived(
        &self,
        kb: KbId,
        faq: &Intent,
        step: Derivation,
        embedder: &EmbedderId,
        texts: &[Derived],
    ) -> Result<()> {
        let mut transaction = self.writer().begin().await?;
        let update = "UPDATE intents SET derived = $2, derived_from = answer, write_after_ms = 0,
                      membership = membership + 1
                      WHERE id = $1 AND derived = $2 - 1 AND revision = $3";
        if transaction.run(sql!(update, faq.id, step as i64, faq.made.stamp.revision)).await? == 0 {
            return Ok(());
        }
        let mut keys = HashSet::new();
        let texts = Vec::from_iter(texts.iter().filter(|it| keys.insert(it.text.key())));
        let (scope, ids) = (Scope::of_derived(), Vec::from_iter(texts.iter().map(|_| random_id())));
        let rows = (POSITION..).zip(&ids).zip(&texts).map(|((position, id), Derived { kind, text, .. })| {
            row![*id, kb, faq.id, scope, text.key(), text, true, position, *kind]
        });
        let insert = "INSERT INTO phrasings (id, kb_id, intent_id, scope, question_key, text, searchable, position, kind)";
        let shared = " ON CONFLICT (kb_id, question_key, scope) DO UPDATE SET kind = 'near_miss'
                      WHERE phrasings.intent_id <> excluded.intent_id AND excluded.kind <> 'near_miss'";
        transaction.run_rows(insert, rows.collect(), shared).await?;
        let space = Space::of_phrasings(kb, scope, embedder);
        let vectors = Vec::from_iter(ids.iter().zip(texts).map(|(id, it)| (*id, space, &it.vector)));
        transaction.add_vectors(VectorTable::Phrasings, vectors).await?;
        transaction.commit().await
    }

    /// An instance of an earlier release changes an answer and leaves what was derived from it.
    pub(crate) async fn forget_outdated_derived(&self) -> Result<()> {
        let outdated = "derived > 0 AND derived_from <> answer";
        let mut transaction = self.writer().begin().await?;
        let update = format!(
            "UPDATE intents SET derived = 0, membership = membership + 1 WHERE {outdated} RETURNING id"
        );
        let faqs: Vec<IntentId> = transaction.all(sql!(update)).await?;
        transaction.run_rows(DELETE_DERIVED, faqs.into_iter().map(|faq| row![faq]).collect(), ")").await?;
        transaction.commit().await
    }
}

impl KbTransaction {
    /// They are derived afresh.
    pub(crate) async fn drop_derived(&mut self, faqs: &[IntentId]) -> Result<()> {
        let rows = || faqs.iter().map(|&faq| row![faq]).collect();
        let update = "UPDATE intents SET derived = 0, write_after_ms = 0 WHERE id IN (";
        self.transaction.run_rows(update, rows(), ")").await?;
        self.transaction.run_rows(DELETE_DERIVED, rows(), ")").await.map(drop)
    }

    /// Deletes all that a model wrote, and returns the FAQs that had any.
    pub async fn drop_written(&mut self) -> Result<Vec<IntentId>> {
        let update = "UPDATE intents SET derived = 1, membership = membership + 1
                      WHERE kb_id = $1 AND scope = $2 AND derived = 2 RETURNING id";
        let faqs = self.transaction.all(sql!(update, self.kb, NO_SCOPE)).await?;
        let delete = "DELETE FROM phrasings WHERE kb_id = $1 AND kind IN ('written', 'near_miss')";
        self.transaction.run(sql!(delete, self.kb)).await?;
        Ok(faqs)
    }
}
