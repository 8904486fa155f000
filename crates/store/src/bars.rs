//! What operators have called wrong: bars between a question and an intent, and generated texts that are not kept again.

use std::collections::HashMap;

use askonce_core::{
    answer::Answer,
    digest::Digest,
    ids::{IntentId, KbId},
    knowledge::Faq,
    names::FaqId,
    normalise::normalise,
    question::{Question, QuestionKey},
};

use crate::{
    Database, Intent, KbTransaction, Result, StoredFaq, now,
    sql::{FromRow, Json, Row, row, sql},
};

const MOST_LISTED: u32 = 5_000;

/// One answer that one question does not get.
#[derive(Clone, Debug)]
pub struct StoredBar {
    pub key: QuestionKey,
    pub question: Option<String>,
    pub faq: Option<FaqId>,
    pub answer: Option<String>,
}

impl FromRow for StoredBar {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { key: row.take()?, question: row.take()?, faq: row.take()?, answer: row.take()? })
    }
}

fn key_of(answer: &Answer) -> Digest {
    Digest::of(&normalise(&answer.text))
}

impl Database {
    /// An answer that is kept for one customer is left out.
    pub async fn all_bars(&self, kb: KbId) -> Result<Vec<StoredBar>> {
        let of_texts = "SELECT question_key, question, CAST(NULL AS TEXT), answer FROM wrong_answers
                        WHERE kb_id = $1 AND NOT is_faq ORDER BY last_ms DESC LIMIT $2";
        let mut bars: Vec<StoredBar> = self.reader().all(sql!(of_texts, kb, MOST_LISTED)).await?;
        let of_intents = "SELECT b.question_key, coalesce(
                (SELECT max(question) FROM wrong_answers WHERE kb_id = $1 AND question_key = b.question_key),
                (SELECT max(text) FROM phrasings WHERE kb_id = $1 AND question_key = b.question_key AND searchable)),
                i.faq_id, CAST(NULL AS TEXT), i.answer
            FROM bars b JOIN intents i ON i.id = b.intent_id WHERE i.kb_id = $1 AND i.customer IS NULL LIMIT $2";
        let rows: Vec<(StoredBar, Json<Answer>)> =
            self.reader().all(sql!(of_intents, kb, MOST_LISTED)).await?;
        let of_intent =
            |(bar, Json(answer)): (_, Json<Answer>)| StoredBar { answer: Some(answer.text), ..bar };
        bars.splice(..0, rows.into_iter().map(of_intent));
        Ok(bars)
    }

    pub async fn is_wrong_answer(&self, kb: KbId, question: QuestionKey, answer: &Answer) -> Result<bool> {
        let select = "SELECT 1 = 1 FROM wrong_answers
                      WHERE kb_id = $1 AND answer_key = $2 AND (is_general OR question_key = $3)
                      AND (NOT is_faq OR EXISTS (SELECT 1 FROM bars b JOIN intents i ON i.id = b.intent_id
                                                 WHERE b.question_key = $3 AND i.kb_id = $1)) LIMIT 1";
        Ok(self.reader().first::<bool>(sql!(select, kb, key_of(answer), question)).await?.is_some())
    }
}

impl KbTransaction {
    /// As [`Self::expel`], until the bar is lifted. `text` is the question's, if that is known and may be kept.
    pub async fn bar(
        &mut self,
        intent: &Intent,
        question: QuestionKey,
        text: Option<&Question>,
        is_literal: bool,
    ) -> Result<Option<IntentId>> {
        let insert =
            "INSERT INTO bars (intent_id, question_key, revision) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.transaction
            .run(sql!(insert, intent.id, question, is_literal.then_some(self.stamp.revision + 1)))
            .await?;
        let insert = "INSERT INTO wrong_answers (kb_id, question_key, answer_key, is_faq, is_general, question, answer, last_ms)
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
                      ON CONFLICT (kb_id, answer_key, question_key) DO UPDATE SET is_faq = $4, is_general = $5, last_ms = $8";
        let (is_faq, is_general) =
            (intent.faq.is_some(), intent.faq.is_none() && intent.question.key() == question);
        let (said, answer) = (text.map(Question::text), text.map(|_| intent.answer.text.as_str()));
        self.transaction
            .run(sql!(
                insert,
                self.kb,
                question,
                key_of(&intent.answer),
                is_faq,
                is_general,
                said,
                answer,
                now()
            ))
            .await?;
        self.expel(intent, question).await
    }

    /// Returns whether the question had any.
    pub async fn lift_bars(&mut self, question: QuestionKey) -> Result<bool> {
        let bars = "DELETE FROM bars WHERE question_key = $2 AND intent_id IN (SELECT id FROM intents WHERE kb_id = $1)";
        let texts = "DELETE FROM wrong_answers WHERE kb_id = $1 AND question_key = $2";
        let lifted = self.transaction.run(sql!(bars, self.kb, question)).await?;
        Ok(lifted + self.transaction.run(sql!(texts, self.kb, question)).await? > 0)
    }

    /// Those on FAQs' own questions. Returns how many there were.
    pub async fn lift_bars_since(&mut self, revision: i64) -> Result<usize> {
        let delete =
            "DELETE FROM bars WHERE revision > $2 AND intent_id IN (SELECT id FROM intents WHERE kb_id = $1)";
        Ok(self.transaction.run(sql!(delete, self.kb, revision)).await? as usize)
    }

    /// An FAQ's bars end with its answer, and so does the bar of a question that an operator adds to it.
    pub(crate) async fn lift_outdated_bars(
        &mut self,
        stored: &[StoredFaq],
        saved: &[StoredFaq],
    ) -> Result<()> {
        let select = sql!("SELECT intent_id, question_key FROM bars WHERE intent_id IN");
        let bars: Vec<(IntentId, QuestionKey)> =
            self.transaction.all_among(select, saved.iter().map(|it| it.intent.into()).collect()).await?;
        if bars.is_empty() {
            return Ok(());
        }
        let [before, after] =
            [stored, saved].map(|faqs| faqs.iter().map(|it| (it.intent, &it.faq)).collect::<HashMap<_, _>>());
        let has_ended = |(intent, question): &(IntentId, QuestionKey)| {
            let asks = |faq: &&Faq| faq.questions.iter().any(|it| it.key() == *question);
            let (old, Some(new)) = (before.get(intent), after.get(intent)) else { return false };
            old.is_some_and(|old| old.answer != new.answer) || asks(new) && !old.is_some_and(asks)
        };
        let ended =
            bars.into_iter().filter(has_ended).map(|(intent, question)| row![intent, question]).collect();
        self.transaction
            .run_rows("DELETE FROM bars WHERE (intent_id, question_key) IN (", ended, ")")
            .await
            .map(drop)
    }
}
