//! How a scope's origin is asked with no request at hand.

use std::sync::Arc;

use askonce_core::{chat::ChatBody, question::Question, scope::Scope};
use askonce_providers::JsonObject;
use serde::{Deserialize, Serialize};

use super::Origin;
use crate::{Caller, Engine, Envelope, Result, doors::Admitted, pipeline::Query, resident::ResidentKb};

/// Stored as JSON.
#[derive(Serialize, Deserialize)]
#[serde(tag = "door", rename_all = "snake_case")]
pub(crate) enum Recipe {
    Ask {
        context: JsonObject,
    },
    Chat {
        body: JsonObject,
        attributes: JsonObject,
    },
    /// Its bodies are never stored, so only a live request can ask it.
    Live,
}

impl Query {
    pub fn recipe(&self) -> Recipe {
        let (detector, attributes) = (&self.kb.rules.detector, self.attributes.clone());
        match self.origin.asking("") {
            Some(Origin::Ask) => Recipe::Ask { context: attributes },
            Some(Origin::Chat(body)) if !body.instructions().iter().any(|text| detector.is_private(text)) => {
                Recipe::Chat { body: body.stored_fields().clone(), attributes }
            }
            _ => Recipe::Live,
        }
    }
}

impl Engine {
    /// The request that would ask `question` in `scope`, if that can be told.
    pub(crate) async fn query_in_scope(
        &self,
        kb: &Arc<ResidentKb>,
        caller: &Caller,
        scope: Scope,
        question: Question,
    ) -> Result<Option<Query>> {
        // A scope that has only ever hit has no row; the plain one of `/v1/ask` needs none.
        let recipe =
            self.db.recipe(kb.id, scope).await?.unwrap_or(Recipe::Ask { context: JsonObject::new() });
        Ok(self.query_by(recipe, kb, caller, question).filter(|query| query.sharing.scope == scope))
    }

    /// The same in the scopes that were used last.
    pub(crate) async fn queries_in_scopes(
        &self,
        kb: &Arc<ResidentKb>,
        question: &Question,
        scopes: u32,
    ) -> Result<Vec<Query>> {
        let recipes = self.db.recipes(kb.id, scopes).await?.into_iter();
        Ok(recipes
            .filter_map(|recipe| self.query_by(recipe, kb, &Caller::gateway(), question.clone()))
            .collect())
    }

    fn query_by(
        &self,
        recipe: Recipe,
        kb: &Arc<ResidentKb>,
        caller: &Caller,
        question: Question,
    ) -> Option<Query> {
        let envelope = Envelope::new(kb.name.clone(), caller.clone());
        match recipe {
            Recipe::Ask { context } => Some(Query::of_ask(Arc::clone(kb), envelope, question, context)),
            Recipe::Chat { body, attributes } => {
                match self.admit_chat(kb, envelope, ChatBody::new(body).ok()?.asking(question.text())) {
                    Ok(Admitted::Shared(query)) => Some(Query { attributes, ..query }),
                    Ok(Admitted::Bypass(..)) | Err(_) => None,
                }
            }
            Recipe::Live => None,
        }
    }
}
