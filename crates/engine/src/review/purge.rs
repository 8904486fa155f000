//! Voids one question's or one intent's generated answer, in every tier and instance.

use std::sync::Arc;

use askonce_core::{
    fence::Change,
    ids::IntentId,
    names::{Actor, KbName},
    question::Question,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Engine, Error, Result, resident::ResidentKb};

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

impl Engine {
    pub async fn purge(&self, actor: &Actor, kb: &KbName, purge: Purge) -> Result<Purged> {
        let kb = self.fleet.kb(kb)?;
        self.protection.database.check()?;
        let (questions, mut intents) = match purge {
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
        let mut edit = self.edit(&kb).await?;
        for &question in &questions {
            intents.extend(edit.intents_holding(question).await?);
        }
        intents.sort_unstable();
        intents.dedup();
        edit.void_answers(&intents).await?;
        let merged = edit.merged_into(&intents).await?;
        self.commit(edit, actor, Change::Void { questions, intents: [intents.clone(), merged].concat() })
            .await?;
        Ok(Purged { intents: self.db.shared_intents(&intents).await? })
    }

    /// The generated intents that the question would be served from by its meaning.
    async fn intents_meaning(&self, kb: &Arc<ResidentKb>, question: &Question) -> Result<Vec<IntentId>> {
        let mut intents = vec![];
        for query in self.queries_in_scopes(kb, question, SCOPES).await? {
            let vector = self.embed_question(&query.payer, question).await?.vector;
            let vote = self.match_question(&query, &vector).await?;
            let served = vote.filter(|vote| vote.confidence().is_ok() && vote.winner.intent.faq.is_none());
            intents.extend(served.map(|vote| vote.winner.intent.id));
        }
        Ok(intents)
    }
}
