//! How a scope's origin is asked with no request at hand.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use askonce_core::{chat::ChatBody, conditions::OnlyFor, question::Question, scope::Scope};
use askonce_providers::JsonObject;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Asker, CUSTOMER_ID, Endpoint, Query, builder::QueryBuilder};
use crate::{access::Caller, error::Result, request::Metadata, snapshots::Snapshot, storage::Storage};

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

impl Recipe {
    pub fn of(query: &Query) -> Self {
        let attributes = query.asker.attributes.clone();
        let is_private = |text: &String| query.kb.rules.detector.is_private(text);
        match &query.endpoint {
            Endpoint::Ask => Self::Ask { context: attributes },
            Endpoint::Chat(body) if body.is_replayable() && !body.instructions().iter().any(is_private) => {
                Self::Chat { body: body.asking("").stored_fields().clone(), attributes }
            }
            Endpoint::Chat(_) => Self::Live,
        }
    }
}

/// Makes queries of stored recipes.
pub(crate) struct Recipes {
    pub storage: Arc<Storage>,
    pub builder: QueryBuilder,
}

impl Recipes {
    /// The request that would ask `question` in `scope`, if that can be told.
    pub async fn query(
        &self,
        kb: &Arc<Snapshot>,
        caller: &Caller,
        scope: Scope,
        question: Question,
    ) -> Result<Option<Arc<Query>>> {
        // A scope that has only ever hit has no row; the plain one of `/v1/ask` needs none.
        let recipe = self.storage.db.recipe(kb.id, scope).await?;
        let recipe = recipe.unwrap_or(Recipe::Ask { context: JsonObject::new() });
        Ok(self.follow(recipe, kb, caller, question).filter(|query| query.sharing.scope == scope))
    }

    /// The same in the scopes that were used last.
    pub async fn queries(
        &self,
        kb: &Arc<Snapshot>,
        question: &Question,
        scopes: u32,
    ) -> Result<Vec<Arc<Query>>> {
        let recipes = self.storage.db.recipes(kb.id, scopes).await?.into_iter();
        Ok(recipes
            .filter_map(|recipe| self.follow(recipe, kb, &Caller::gateway(), question.clone()))
            .collect())
    }

    /// The attributes that a scope's answers are written for, if they are known and `only_for` can say them.
    pub async fn audience(
        &self,
        kb: &Arc<Snapshot>,
        scope: Scope,
        question: &Question,
    ) -> Result<Option<OnlyFor>> {
        let query = self.query(kb, &Caller::gateway(), scope, question.clone()).await?;
        let attributes =
            query.as_ref().map(|it| &it.asker.attributes).filter(|it| !it.contains_key(CUSTOMER_ID));
        let allowed = |(name, value): (&String, &Value)| {
            (name.clone(), BTreeSet::from([value.as_str().map_or_else(|| value.to_string(), str::to_owned)]))
        };
        Ok(attributes.and_then(|it| it.iter().map(allowed).collect::<BTreeMap<_, _>>().try_into().ok()))
    }

    fn follow(
        &self,
        recipe: Recipe,
        kb: &Arc<Snapshot>,
        caller: &Caller,
        question: Question,
    ) -> Option<Arc<Query>> {
        let (metadata, kb) = (Metadata::new(kb.name.clone(), caller.clone()), Arc::clone(kb));
        let asker = |attributes| Asker { attributes, ..Asker::default() };
        match recipe {
            Recipe::Ask { context } => Some(self.builder.ask(kb, metadata, question, asker(context))),
            Recipe::Chat { body, attributes } => {
                let body = ChatBody::new(body).ok()?.asking(question.text());
                self.builder.chat(kb, metadata, body, asker(attributes)).ok().filter(|it| it.bypass.is_none())
            }
            Recipe::Live => None,
        }
    }
}
