//! Acts on a lesson: moves a question to the intent that has its answer, and merges duplicates.

use askonce_core::{
    fence::Change,
    ids::IntentId,
    matching::learning::{Lesson, StoredPhrasing, least_useful_phrasing, takes_over},
    names::Actor,
    text::Wording,
};
use askonce_store::{Intent, Placed};

use crate::{Engine, Result, matcher::PROFILED_PHRASINGS, pipeline::Query};

impl Engine {
    pub(super) async fn settle_question(&self, query: &Query, own: IntentId, lesson: &Lesson) -> Result<()> {
        let home = lesson.home.unwrap_or(own);
        for &source in [own].iter().chain(&lesson.absorb).filter(|source| **source != home) {
            // Read each time: other workers and instances merge too.
            let kb = query.kb.id;
            if let (Some(source), Some(target)) =
                tokio::try_join!(self.db.intent(kb, source), self.db.intent(kb, home))?
            {
                self.absorb(query, &source, &target).await?;
            }
        }
        self.trim(query, home).await
    }

    async fn absorb(&self, query: &Query, source: &Intent, target: &Intent) -> Result<()> {
        // The lesson is about the FAQ as it was.
        if source.id == target.id || source.faq.is_some() || query.is_behind(target) {
            return Ok(());
        }
        let is_void = |intent| self.void_reason(&query.kb, intent).is_some();
        let wording = Wording::of(source.question.text());
        let mut take_over =
            !is_void(source) && takes_over(&wording, &self.profile(target, query.sharing.scope).await?.0);
        // Where the canonical question cannot be asked again, only a live answer can end an intent's void.
        let can_be_asked = query.origin.is_replayable() && query.faq_with(&target.question).is_none();
        if is_void(target) && !take_over && !can_be_asked {
            if is_void(source) || !self.says_nothing_new(&wording, target).await? {
                return Ok(());
            }
            take_over = true;
        }
        let (_, source_phrasings) = self.profile(source, query.sharing.scope).await?;
        if !take_over && source_phrasings == 1 {
            // The common case. Its copies hold the answer that was made for this very question, and may stand.
            return self.db.merge(query.kb.id, source.id, target.id).await.map(drop).map_err(Into::into);
        }
        let mut edit = self.edit(&query.kb).await?;
        if edit.merge(source.id, target.id, take_over).await? == Placed::Done {
            let replaced = if take_over { target.id } else { source.id };
            self.commit(
                edit,
                &Actor::gateway(),
                Change::Purge { questions: vec![], intents: vec![replaced] },
            )
            .await?;
        }
        Ok(())
    }

    /// A question with no content of its own cannot have carried an instruction into its answer.
    async fn says_nothing_new(&self, wording: &Wording, intent: &Intent) -> Result<bool> {
        let phrasings = self.db.phrasings(intent.id, PROFILED_PHRASINGS).await?;
        let known: Vec<_> = phrasings.iter().map(|phrasing| self.analyses.wording(phrasing)).collect();
        Ok(wording
            .content_words()
            .all(|word| known.iter().any(|other| other.content_words().any(|it| it == word))))
    }

    /// Drops the learned phrasings that add least, until the intent is within its cap.
    async fn trim(&self, query: &Query, intent: IntentId) -> Result<()> {
        let cap = self.matching.max_phrasings_per_intent;
        let Some(intent) = self.db.intent(query.kb.id, intent).await? else { return Ok(()) };
        if self.db.count_phrasings(intent.id).await? <= cap {
            return Ok(());
        }
        let mut phrasings = self.db.embedded_phrasings(intent.id, self.embeddings.id()).await?;
        let canonical = intent.question.key();
        let choose = move || {
            let mut surplus = vec![];
            while phrasings.len() > cap {
                let stored = phrasings.iter().map(|(phrasing, vector)| StoredPhrasing {
                    vector,
                    is_protected: phrasing.is_curated() || phrasing.question.key() == canonical,
                });
                let Some(index) = least_useful_phrasing(&stored.collect::<Vec<_>>()) else { break };
                let (phrasing, _) = phrasings.swap_remove(index);
                surplus.push((phrasing.scope, phrasing.question.key()));
            }
            surplus
        };
        let surplus = tokio::task::spawn_blocking(choose).await.unwrap_or_default();
        Ok(self.db.drop_phrasings(query.kb.id, intent.id, &surplus).await?)
    }
}
