//! Voids one question's or one intent's generated answer, in every tier and instance.

use std::sync::Arc;

use askonce_core::{ids::IntentId, question::Question};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::handle::{KbHandle, may};
use crate::{
    error::{Error, Result},
    snapshots::Snapshot,
};

/// The scopes in which a question is also looked for by its meaning.
const SCOPES: u32 = 50;

/// Names one of the two.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Purge {
    pub question: Option<Question>,
    pub intent: Option<IntentId>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Purged {
    /// Those whose answer will be made again, but for any that is kept for one customer.
    pub intents: Vec<IntentId>,
}

impl KbHandle<may::EditContent> {
    pub async fn purge(&self, purge: Purge) -> Result<Purged> {
        let kb = self.kb()?;
        self.admin.storage.check()?;
        let (questions, intents) = match purge {
            Purge { question: Some(question), intent: None } => {
                (vec![question.key()], self.intents_meaning(&kb, &question).await?)
            }
            Purge { question: None, intent: Some(id) } => match self.shared_intent(&kb, id).await? {
                intent if intent.faq.is_some() => {
                    return Err(Error::Conflict("this intent is an FAQ; edit or delete it instead".into()));
                }
                intent => (vec![], vec![intent.id, id]),
            },
            _ => return Err(Error::invalid("question", "send either `question` or `intent`")),
        };
        let intents = self.admin.answers.void(self.caller.actor(), &kb, questions, intents).await?;
        Ok(Purged { intents: self.admin.storage.db.shared_intents(&intents).await? })
    }

    /// The generated intents that the question would be served from by its meaning.
    async fn intents_meaning(&self, kb: &Arc<Snapshot>, question: &Question) -> Result<Vec<IntentId>> {
        let mut intents = vec![];
        for query in self.admin.recipes.queries(kb, question, SCOPES).await? {
            let vote = self.admin.matcher.embed_and_match(&query).await?;
            let served = vote.filter(|vote| vote.confidence().is_ok() && vote.winner.intent.faq.is_none());
            intents.extend(served.map(|vote| vote.winner.intent.id));
        }
        Ok(intents)
    }
}
