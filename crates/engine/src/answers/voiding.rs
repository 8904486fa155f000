//! Changes after which some answer must no longer be served. Each returns once no instance serves it.

use askonce_core::{
    fence::Change,
    ids::IntentId,
    names::Actor,
    question::{Question, QuestionKey},
};
use askonce_store::{Intent, Placed, StoreError};

use super::Answers;
use crate::{
    error::{Error, Result},
    snapshots::Snapshot,
};

impl Answers {
    /// Voids the generated answers of these intents, and of those that hold one of the questions. Returns them all.
    pub async fn void(
        &self,
        actor: &Actor,
        kb: &Snapshot,
        questions: Vec<QuestionKey>,
        mut intents: Vec<IntentId>,
    ) -> Result<Vec<IntentId>> {
        let mut transaction = self.snapshots.begin(kb).await?;
        for &question in &questions {
            intents.extend(transaction.intents_holding(question).await?);
        }
        intents.sort_unstable();
        intents.dedup();
        transaction.void_answers(&intents).await?;
        let named = [intents.clone(), transaction.merged_into(&intents).await?].concat();
        self.snapshots.commit(transaction, actor, Change::Void { questions, intents: named }).await?;
        Ok(intents)
    }

    /// Takes the question out of the intent, and voids its copies.
    pub async fn withdraw(&self, kb: &Snapshot, question: QuestionKey, intent: IntentId) -> Result<()> {
        let (mut transaction, mut intents) = (self.snapshots.begin(kb).await?, vec![]);
        if let Some(intent) = transaction.intent(intent).await? {
            intents.extend(transaction.expel(&intent, question).await?);
        }
        let change = Change::Purge { questions: vec![question], intents };
        self.snapshots.commit(transaction, &Actor::gateway(), change).await.map(drop)
    }

    /// As [`Self::withdraw`], and voids the intent's other copies too: rewordings may have been served on the
    /// strength of that phrasing.
    pub async fn unlearn(
        &self,
        actor: &Actor,
        kb: &Snapshot,
        question: QuestionKey,
        intent: IntentId,
    ) -> Result<()> {
        let mut transaction = self.snapshots.begin(kb).await?;
        let intent = transaction.intent(intent).await?.ok_or(Error::NotFound("intent"))?;
        transaction.expel(&intent, question).await?;
        let change = Change::Purge { questions: vec![question], intents: vec![intent.id] };
        self.snapshots.commit(transaction, actor, change).await.map(drop)
    }

    /// As [`Self::withdraw`], until the bar is lifted. Returns whether the intent was still there to be barred.
    pub async fn bar(
        &self,
        actor: &Actor,
        kb: &Snapshot,
        (question, text): (QuestionKey, Option<&Question>),
        served: Option<IntentId>,
    ) -> Result<bool> {
        let (mut transaction, mut intents) = (self.snapshots.begin(kb).await?, vec![]);
        let served = match served {
            Some(served) => transaction.intent(served).await?,
            None => None,
        };
        let literal =
            kb.faqs.literal(question).filter(|faq| served.as_ref().is_some_and(|it| it.id == faq.intent));
        if let Some(served) = &served {
            intents.extend(transaction.bar(served, question, text, literal.is_some()).await?);
        }
        // Instances read the literals again only after an edit.
        let change = match literal {
            Some(faq) => Change::FaqSaved { id: faq.id.clone() },
            None => Change::Purge { questions: vec![question], intents },
        };
        self.snapshots.commit(transaction, actor, change).await?;
        Ok(served.is_some())
    }

    /// Lets the question have any answer again.
    pub async fn lift_bars(&self, actor: &Actor, kb: &Snapshot, question: QuestionKey) -> Result<()> {
        let mut transaction = self.snapshots.begin(kb).await?;
        if !transaction.lift_bars(question).await? {
            return Err(Error::NotFound("bar"));
        }
        let own = match transaction.faq_phrasings([question]).await?.remove(&question) {
            Some((_, intent)) => transaction.intent(intent).await?.and_then(|it| it.faq),
            None => None,
        };
        let change = match own {
            Some(faq) => Change::FaqSaved { id: faq.id },
            None => Change::Purge { questions: vec![question], intents: vec![] },
        };
        self.snapshots.commit(transaction, actor, change).await.map(drop)
    }

    /// Moves the phrasings of `source` to `target`. With `take_over`, its question and answer go along.
    pub async fn merge(
        &self,
        kb: &Snapshot,
        source: &Intent,
        target: &Intent,
        take_over: bool,
    ) -> Result<()> {
        let mut transaction = self.snapshots.begin(kb).await?;
        if transaction.merge(source.id, target.id, take_over).await? == Placed::Done {
            let replaced = if take_over { target.id } else { source.id };
            let change = Change::Purge { questions: vec![], intents: vec![replaced] };
            self.snapshots.commit(transaction, &Actor::gateway(), change).await?;
        }
        Ok(())
    }

    /// As [`Self::merge`], for an intent of one question. Its copies hold the answer that was made for that very
    /// question, and may stand.
    pub async fn merge_lone(
        &self,
        kb: &Snapshot,
        source: &Intent,
        target: &Intent,
    ) -> Result<(), StoreError> {
        self.storage.db.merge(kb.id, source.id, target.id).await.map(drop)
    }

    /// Deletes the phrasings that a model wrote, and voids what was served on their strength.
    pub async fn drop_written(&self, kb: &Snapshot) -> Result<()> {
        let mut transaction = self.snapshots.begin(kb).await?;
        let intents = transaction.drop_written().await?;
        if !intents.is_empty() {
            let change = Change::Purge { questions: vec![], intents };
            self.snapshots.commit(transaction, &Actor::gateway(), change).await?;
        }
        Ok(())
    }

    /// Deletes an intent whose question a newer FAQ answers. The edit that brought the FAQ has voided its copies.
    pub async fn retire(&self, intent: IntentId) -> Result<(), StoreError> {
        self.storage.db.retire(intent).await
    }
}
