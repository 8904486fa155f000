//! The recent turns of conversations on `/v1/ask`, in Redis or in this process.
//!
//! One list holds all of a customer's turns, whatever their conversation, so that one deletion removes them.

use std::{fmt, sync::Arc, time::Duration};

use askonce_core::{
    answer::{Answer, AnswerKind},
    digest::{Digest, Digester},
    ids::KbId,
    names::{ConversationId, CustomerId, CustomerKey},
    time::Moment,
    turns::is_follow_up,
};
use askonce_store::{RedisKey, StoreError, now};
use moka::sync::Cache;
use serde::{Deserialize, Serialize};

use crate::{CacheConfig, Engine, Result, copies::jittered, pipeline::Query, resident::ResidentKb};

const TURNS_OF_A_CUSTOMER: usize = 20;
const TURNS_READ: usize = 6;
/// Of a question, and again of its answer.
const CHARACTERS_KEPT: usize = 1_000;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PastTurn {
    conversation: Digest,
    at: Moment,
    pub question: String,
    pub answer: String,
    /// The customer's own details in it, in lower case. A rewritten question may no longer show them as such.
    pub details: Vec<String>,
}

pub(crate) struct Conversations {
    lifetime: Duration,
    in_process: Cache<RedisKey, Arc<[PastTurn]>>,
}

/// A question that is waiting for its answer.
pub(crate) struct OpenTurn {
    engine: Engine,
    /// `None` if the client asked that nothing be kept.
    list: Option<RedisKey>,
    conversation: Digest,
    question: String,
    details: Vec<String>,
    kb: Arc<ResidentKb>,
    customer: Option<CustomerKey>,
}

impl Conversations {
    pub fn new(config: &CacheConfig) -> Self {
        let bytes = |turn: &PastTurn| (128 + turn.question.len() + turn.answer.len()) as u32;
        let lifetime = config.conversation_ttl.min(Duration::from_secs(30 * 24 * 3600));
        let in_process = Cache::builder()
            .max_capacity(u64::from(config.memory_megabytes) << 20)
            .weigher(move |_, turns: &Arc<[PastTurn]>| turns.iter().map(bytes).sum())
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .time_to_live(lifetime);
        Self { lifetime, in_process: in_process.build() }
    }
}

fn clipped(text: &str) -> String {
    text.chars().take(CHARACTERS_KEPT).collect()
}

impl Engine {
    /// Makes a follow-up stand alone. Only then is the conversation read at all.
    pub(crate) async fn open_turn(
        &self,
        query: &mut Query,
        customer: Option<&CustomerId>,
        id: &ConversationId,
    ) -> Result<OpenTurn> {
        let conversation = Digester::new("conversation").part(self.keys.customers).part(id.as_str()).finish();
        let owner = match (customer, &query.payer.caller.visitor) {
            (Some(customer), _) => customer.key(&self.keys.customers).0,
            (None, Some(visitor)) => Digester::new("visitor").part(visitor.token.0.to_le_bytes()).finish(),
            (None, None) => conversation,
        };
        let list = RedisKey::Turns(query.kb.id, owner);
        let (said, kb) = (query.question.text(), Arc::clone(&query.kb));
        let mut details: Vec<_> =
            kb.rules.detector.find(said).into_iter().map(|it| said[it.range].to_lowercase()).collect();
        if is_follow_up(query.question.text()) {
            let mut turns = match &self.redis {
                Some(redis) => redis.list(list).await.unwrap_or_default(),
                None => {
                    self.conversations.in_process.get(&list).map(|turns| turns.to_vec()).unwrap_or_default()
                }
            };
            turns.retain(|turn| {
                turn.conversation == conversation && now().since(turn.at) < self.conversations.lifetime
            });
            if !turns.is_empty() {
                let history = &turns[turns.len().saturating_sub(TURNS_READ)..];
                details.extend(history.iter().flat_map(|turn| turn.details.clone()));
                self.rewrite(query, history, &details).await?;
            }
        }
        let list = (!query.control.no_store).then_some(list);
        let (question, customer) =
            (clipped(query.question.text()), customer.map(|it| it.key(&self.keys.customers)));
        let lower = question.to_lowercase();
        details.retain(|detail| lower.contains(detail));
        details.sort_unstable();
        details.dedup();
        Ok(OpenTurn { engine: self.clone(), list, conversation, question, details, kb, customer })
    }

    pub(super) async fn forget_conversations(&self, kb: KbId, customer: CustomerKey) -> Result<()> {
        let list = RedisKey::Turns(kb, customer.0);
        self.conversations.in_process.invalidate(&list);
        match &self.redis {
            Some(redis) => Ok(redis
                .delete(list)
                .await
                .ok_or(StoreError::OutcomeUnknown(Box::new(StoreError::Deadline)))?),
            None => Ok(()),
        }
    }
}

impl OpenTurn {
    pub async fn close(self, answer: &Answer) {
        let Self { engine, list: Some(list), conversation, question, details, kb, customer } = self else {
            return;
        };
        let still_stands =
            |now: Arc<ResidentKb>| customer.is_none_or(|it| now.fence.admits_customer(kb.stamp(), it));
        // Its customer may have been deleted while the question was at the model.
        if !engine.fleet.current(&kb).is_some_and(still_stands) {
            return;
        }
        let answer = if answer.kind == AnswerKind::Fallback { String::new() } else { clipped(&answer.text) };
        let (turn, conversations) =
            (PastTurn { conversation, at: now(), question, answer, details }, &engine.conversations);
        if let Some(redis) = &engine.redis {
            redis.append(list, &turn, TURNS_OF_A_CUSTOMER, jittered(conversations.lifetime)).await;
            return;
        }
        conversations.in_process.entry(list).and_upsert_with(|earlier| {
            let earlier = earlier.map(moka::Entry::into_value).unwrap_or_default();
            earlier[earlier.len().saturating_sub(TURNS_OF_A_CUSTOMER - 1)..]
                .iter()
                .cloned()
                .chain([turn])
                .collect()
        });
    }
}

impl fmt::Debug for OpenTurn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenTurn").finish_non_exhaustive()
    }
}
