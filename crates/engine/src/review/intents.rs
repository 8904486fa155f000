//! The intents of a knowledge base as operators see them: list, inspect, prune, and promote to an FAQ.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use askonce_core::{
    answer::AnswerKind,
    conditions::OnlyFor,
    fence::Change,
    ids::{IntentId, PhrasingId},
    knowledge::Faq,
    names::{Action, Actor, FaqId, KbName},
    question::Question,
    scope::Scope,
};
use askonce_store::Intent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Caller, Engine, Error, Result, matcher::PROFILED_PHRASINGS, resident::ResidentKb};

const LONGEST_PAGE: u32 = 1_000;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Page {
    pub limit: u32,
    pub offset: u32,
}

impl Page {
    pub(crate) fn checked_limit(self) -> Result<u32> {
        let too_long = || Error::invalid("limit", format!("`limit` may be at most {LONGEST_PAGE}"));
        (self.limit <= LONGEST_PAGE).then_some(self.limit).ok_or_else(too_long)
    }
}

impl Default for Page {
    fn default() -> Self {
        Self { limit: 100, offset: 0 }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct IntentView {
    pub id: IntentId,
    pub kind: AnswerKind,
    pub faq_id: Option<FaqId>,
    pub scope: Scope,
    pub question: Question,
    pub answer: String,
    pub model: Option<String>,
    /// The answer will be made again when it is next asked for.
    pub void: bool,
    /// Whom a generated answer was written for. Null for an FAQ, and if that is not known.
    pub only_for: Option<OnlyFor>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct IntentSummary {
    #[serde(flatten)]
    pub intent: IntentView,
    pub hits: i64,
    pub phrasings: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct IntentDetail {
    #[serde(flatten)]
    pub intent: IntentView,
    pub phrasings: Vec<PhrasingView>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PhrasingView {
    pub id: PhrasingId,
    pub text: Question,
    pub curated: bool,
    pub canonical: bool,
}

/// What to change while promoting. By default the FAQ has the intent's canonical question and its answer.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Promotion {
    pub id: Option<FaqId>,
    pub questions: Option<Vec<Question>>,
    pub answer: Option<String>,
    pub action: Option<Action>,
    /// By default those whom the answer was written for. `{}` is everyone.
    pub only_for: Option<OnlyFor>,
}

impl Engine {
    /// Most served first.
    pub async fn intents(&self, kb: &KbName, with_faqs: bool, page: Page) -> Result<Vec<IntentSummary>> {
        let kb = self.fleet.kb(kb)?;
        self.flush_ledger().await?;
        let (mut audiences, mut summaries) = (HashMap::new(), vec![]);
        for (intent, hits, phrasings) in
            self.db.intents(kb.id, with_faqs, page.checked_limit()?, page.offset).await?
        {
            let only_for = match audiences.remove(&intent.scope) {
                Some(known) => known,
                None => self.audience(&kb, intent.scope, &intent.question).await?,
            };
            audiences.insert(intent.scope, only_for.clone());
            summaries.push(IntentSummary { intent: self.view(&kb, intent, only_for), hits, phrasings });
        }
        Ok(summaries)
    }

    pub async fn intent(&self, kb: &KbName, id: IntentId) -> Result<IntentDetail> {
        let kb = self.fleet.kb(kb)?;
        let intent = self.shared_intent(&kb, id).await?;
        let only_for = self.audience(&kb, intent.scope, &intent.question).await?;
        let phrasings = self.db.phrasings(intent.id, PROFILED_PHRASINGS).await?.into_iter().map(|phrasing| {
            PhrasingView {
                id: phrasing.id,
                curated: phrasing.is_curated(),
                canonical: phrasing.question.key() == intent.question.key(),
                text: phrasing.question,
            }
        });
        Ok(IntentDetail { phrasings: phrasings.collect(), intent: self.view(&kb, intent, only_for) })
    }

    /// The question may be learned again; an operator's "wrong" is what bars it.
    pub async fn remove_phrasing(
        &self,
        actor: &Actor,
        kb: &KbName,
        intent: IntentId,
        phrasing: PhrasingId,
    ) -> Result<()> {
        let kb = self.fleet.kb(kb)?;
        let intent = self.shared_intent(&kb, intent).await?;
        let phrasings = self.db.phrasings(intent.id, PROFILED_PHRASINGS).await?;
        let phrasing = phrasings.iter().find(|it| it.id == phrasing).ok_or(Error::NotFound("phrasing"))?;
        if phrasing.is_curated() {
            return Err(Error::Conflict(
                "this is one of the FAQ's own questions; edit the FAQ to remove it".into(),
            ));
        }
        let (mut edit, question) = (self.edit(&kb).await?, phrasing.question.key());
        let intent = edit.intent(intent.id).await?.ok_or(Error::NotFound("intent"))?;
        edit.expel(&intent, question).await?;
        // Rewordings may have been served on the strength of that phrasing.
        self.commit(edit, actor, Change::Purge { questions: vec![question], intents: vec![intent.id] })
            .await
            .map(drop)
    }

    /// The intent keeps its id, its bars and the phrasings that it has learned.
    pub async fn promote(
        &self,
        actor: &Actor,
        kb: &KbName,
        id: IntentId,
        promotion: Promotion,
    ) -> Result<Faq> {
        let kb = self.fleet.kb(kb)?;
        let intent = self.shared_intent(&kb, id).await?;
        if let Some(faq) = &intent.faq {
            return Err(Error::Conflict(format!("this intent is the FAQ `{}` already", faq.id)));
        }
        let only_for = match promotion.only_for {
            Some(only_for) => only_for,
            None => self.audience(&kb, intent.scope, &intent.question).await?.ok_or_else(|| {
                let message = "this answer was written for a context that an FAQ cannot name; \
                               say whom it is for with `only_for`, which is empty for everyone";
                Error::invalid("only_for", message)
            })?,
        };
        let faq = Faq {
            id: promotion.id,
            questions: promotion.questions.unwrap_or_else(|| vec![intent.question]),
            answer: promotion.answer.unwrap_or_else(|| intent.answer.text.clone()),
            action: promotion.action,
            exact_only: false,
            valid_from: None,
            valid_until: None,
            only_for,
        };
        self.add_faq(actor, &kb, faq, Some(intent.id)).await
    }

    /// To operators, an answer that is kept for one customer does not exist.
    pub(super) async fn shared_intent(&self, kb: &ResidentKb, id: IntentId) -> Result<Intent> {
        match self.db.intent(kb.id, id).await? {
            Some(intent) if self.db.shared_intents(&[intent.id]).await? == [intent.id] => Ok(intent),
            _ => Err(Error::NotFound("intent")),
        }
    }

    /// The attributes that a scope's answers are written for, if they are known and `only_for` can say them.
    pub(super) async fn audience(
        &self,
        kb: &Arc<ResidentKb>,
        scope: Scope,
        question: &Question,
    ) -> Result<Option<OnlyFor>> {
        let query = self.query_in_scope(kb, &Caller::gateway(), scope, question.clone()).await?;
        let attributes =
            query.map(|it| it.attributes).filter(|it| !it.contains_key(Self::CUSTOMER_ATTRIBUTE));
        let allowed = |(name, value): (String, Value)| {
            (name, BTreeSet::from([value.as_str().map_or_else(|| value.to_string(), str::to_owned)]))
        };
        Ok(attributes.and_then(|it| it.into_iter().map(allowed).collect::<BTreeMap<_, _>>().try_into().ok()))
    }

    fn view(&self, kb: &ResidentKb, intent: Intent, only_for: Option<OnlyFor>) -> IntentView {
        IntentView {
            only_for,
            void: self.void_reason(kb, &intent).is_some(),
            id: intent.id,
            kind: intent.answer.kind,
            faq_id: intent.faq.map(|faq| faq.id),
            scope: intent.scope,
            question: intent.question,
            answer: intent.answer.text.clone(),
            model: intent.answer.model.clone(),
        }
    }
}
