//! "That answer was wrong." An operator's word is final; a visitor's only orders an audit.

use std::sync::Arc;

use askonce_core::{
    cache_control::CacheControl,
    chat::ChatBody,
    fence::Change,
    ids::IntentId,
    names::Actor,
    question::Question,
    scope::{ExactKey, Scope},
};
use askonce_store::Intent;
use serde::{Deserialize, Serialize};

use crate::{
    Engine, Envelope, Error, RequestId, Result, doors::Admitted, learning::AUDITS_AFTER_CHANGE,
    origin::Recipe, pipeline::Query, resident::ResidentKb,
};

#[derive(Debug, Deserialize)]
pub struct Feedback {
    pub id: RequestId,
    pub verdict: FeedbackVerdict,
    /// A front end that passes on a customer's thumbs-down must say `visitor`.
    #[serde(default)]
    pub from: Sender,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackVerdict {
    Wrong,
    Right,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sender {
    #[default]
    Operator,
    Visitor,
}

#[derive(Debug, Serialize)]
pub struct FeedbackReceipt {
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// The question will never be given that intent's answer again.
    Barred,
    /// The answer belonged to no intent, and its copies are void.
    Purged,
    AuditOrdered,
    None,
}

impl Engine {
    pub async fn feedback(&self, actor: &Actor, feedback: Feedback) -> Result<FeedbackReceipt> {
        let (key, intent) =
            feedback.id.verify(&self.keys.signing).map_err(|fault| Error::invalid("id", fault))?;
        let kb = self.fleet.kb_by_id(key.kb).ok_or(Error::NotFound("knowledge base any more"))?;
        // Only a request that passed the cache by is signed with the curated scope.
        let effect = if feedback.verdict == FeedbackVerdict::Right || key.scope == Scope::CURATED {
            Effect::None
        } else {
            // Another instance may have stored the same question first, under an id of its own.
            let served = match self.db.intent(kb.id, intent).await? {
                Some(served) => Some(served),
                None => self.db.intent_of(key).await?,
            };
            match (feedback.from, served) {
                (Sender::Operator, served) => {
                    self.bar(actor, &kb, key, served.map(|served| served.id)).await?
                }
                (Sender::Visitor, Some(served)) => self.audit_on_complaint(actor, kb, key, &served).await?,
                (Sender::Visitor, None) => Effect::None,
            }
        };
        Ok(FeedbackReceipt { effect })
    }

    async fn bar(
        &self,
        actor: &Actor,
        kb: &ResidentKb,
        key: ExactKey,
        served: Option<IntentId>,
    ) -> Result<Effect> {
        let mut edit = self.edit(kb).await?;
        let served = match served {
            Some(served) => edit.intent(served).await?,
            None => None,
        };
        let mut intents = vec![];
        if let Some(served) = &served {
            intents.extend(edit.bar(served, key.question).await?);
        }
        // Instances read the literals again only after an edit.
        let change = match kb
            .faqs
            .literal(key.question)
            .filter(|faq| served.as_ref().is_some_and(|it| it.id == faq.intent))
        {
            Some(faq) => Change::FaqSaved { id: faq.id.clone() },
            None => Change::Purge { questions: vec![key.question], intents },
        };
        self.commit(edit, actor, change).await?;
        Ok(if served.is_some() { Effect::Barred } else { Effect::Purged })
    }

    async fn audit_on_complaint(
        &self,
        actor: &Actor,
        kb: Arc<ResidentKb>,
        key: ExactKey,
        served: &Intent,
    ) -> Result<Effect> {
        // An operator wrote that very pair, and no model's answer outranks it.
        if !self.matching.audits || kb.faqs.literal(key.question).is_some_and(|faq| faq.intent == served.id) {
            return Ok(Effect::None);
        }
        let is_ordered = match self.query_behind(actor, &kb, key).await? {
            Some(query) => self.order_audit(&query, served.id),
            None if self.has_origin(&kb) => {
                // The question is no longer known, so the intent's next live hits stand in for it.
                self.db.owe_audits(served.id, 1, AUDITS_AFTER_CHANGE).await?;
                true
            }
            None => false,
        };
        Ok(if is_ordered { Effect::AuditOrdered } else { Effect::None })
    }

    /// The request that `key` stands for, if its question and its scope's recipe are still stored.
    async fn query_behind(&self, actor: &Actor, kb: &ResidentKb, key: ExactKey) -> Result<Option<Query>> {
        let promoted =
            self.copies.in_exact(key).await.and_then(|copy| Some(copy.by_meaning.as_ref()?.question.clone()));
        let question: Option<Question> = match promoted {
            Some(question) => Some(question),
            None => self.db.question(key).await?,
        };
        let Some(question) = question else { return Ok(None) };
        let envelope =
            Envelope { kb: kb.name.clone(), actor: actor.clone(), control: CacheControl::default() };
        // A scope that has only ever hit has no row; the plain one of `/v1/ask` needs none.
        let recipe =
            self.db.recipe(kb.id, key.scope).await?.unwrap_or(Recipe::Ask { context: Default::default() });
        let query = match recipe {
            Recipe::Ask { context } => Some(self.admit_question(envelope, question, context)?),
            Recipe::Chat { body } => {
                match self.admit_chat(&envelope, ChatBody::new(body)?.asking(question.text())) {
                    Ok(Admitted::Query(query)) => Some(query),
                    Ok(Admitted::Bypass { .. }) | Err(_) => None,
                }
            }
            Recipe::Live => None,
        };
        Ok(query.filter(|query| query.key() == key))
    }
}
