//! "That answer was wrong." An operator's word is final; a visitor's only orders an audit.

use std::sync::Arc;

use askonce_core::{
    fence::Change,
    ids::IntentId,
    names::Actor,
    question::Question,
    scope::{ExactKey, Scope},
};
use askonce_store::Intent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Caller, Engine, Error, FindingKind, RequestId, Result, learning::AUDITS_AFTER_CHANGE,
    resident::ResidentKb,
};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Feedback {
    pub id: RequestId,
    pub verdict: FeedbackVerdict,
    /// For an operator's key that passes on a customer's thumbs-down. Any other caller is a visitor anyway.
    #[serde(default)]
    pub from: Sender,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackVerdict {
    Wrong,
    Right,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sender {
    #[default]
    Operator,
    Visitor,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FeedbackReceipt {
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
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
    pub async fn feedback(&self, caller: &Caller, feedback: Feedback) -> Result<FeedbackReceipt> {
        let (key, intent) =
            feedback.id.verify(&self.keys.signing).map_err(|fault| Error::invalid("id", fault))?;
        let kb = self.fleet.kb_by_id(key.kb).ok_or(Error::NotFound("knowledge base any more"))?;
        caller.require_kb(&kb.name)?;
        // Only a request that passed the cache by is signed with the curated scope.
        if key.scope == Scope::CURATED {
            return Ok(FeedbackReceipt { effect: Effect::None });
        }
        self.protection.database.check()?;
        // Another instance may have stored the same question first, under an id of its own.
        let served = match self.db.intent(kb.id, intent).await? {
            Some(served) => Some(served),
            None => self.db.intent_of(key).await?,
        };
        let question = self.question_behind(key).await?;
        let kind = match (feedback.verdict, feedback.from) {
            (FeedbackVerdict::Right, _) => FindingKind::Praise,
            (FeedbackVerdict::Wrong, Sender::Operator) if caller.is_operator() => FindingKind::Barred,
            (FeedbackVerdict::Wrong, _) => FindingKind::Complaint,
        };
        if let Some(served) = &served {
            self.note_finding(key, kind, question.as_ref(), served, None).await?;
        }
        let effect = match (kind, served) {
            (FindingKind::Barred, served) => {
                self.bar(caller.actor(), &kb, key, served.map(|served| served.id)).await?
            }
            (FindingKind::Complaint, Some(served)) => {
                self.audit_on_complaint(caller, kb, key, question, &served).await?
            }
            _ => Effect::None,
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
        caller: &Caller,
        kb: Arc<ResidentKb>,
        key: ExactKey,
        question: Option<Question>,
        served: &Intent,
    ) -> Result<Effect> {
        // An operator wrote that very pair, and no model's answer outranks it.
        if !self.matching.audits || kb.faqs.literal(key.question).is_some_and(|faq| faq.intent == served.id) {
            return Ok(Effect::None);
        }
        let query = match question {
            Some(question) => self.query_in_scope(&kb, caller, key.scope, question).await?,
            None => None,
        };
        let is_ordered = match query {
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

    /// If it is still stored.
    async fn question_behind(&self, key: ExactKey) -> Result<Option<Question>> {
        match self
            .copies
            .in_exact(key)
            .await
            .and_then(|copy| Some(copy.by_meaning.as_ref()?.question.clone()))
        {
            Some(question) => Ok(Some(question)),
            None => Ok(self.db.question(key).await?),
        }
    }
}
