//! The recent turns of conversations on `/v1/ask`, in Redis or in this process.
//!
//! One list holds all of a customer's turns, whatever their conversation, so that one deletion removes them.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use askonce_core::{
    answer::{Answer, AnswerKind},
    digest::{Digest, Digester},
    ids::{ConversationKey, KbId, ReplyKey},
    names::{ConversationId, CustomerId, CustomerKey},
    outcome::Reason,
    privacy::Detector,
    small_talk::is_small_talk,
    time::Moment,
    turns::{Bearing, Said, Speaker, Turn, bearing, is_follow_up},
};
use askonce_store::{Redis, RedisKey, StoreError};
use moka::sync::Cache;
use serde::{Deserialize, Serialize};

use super::rewriting::Rewriter;
use crate::{
    access::Caller,
    clock::{Clock, jittered},
    config::CacheConfig,
    error::Result,
    query::Query,
    secrets::SecretKey,
    snapshots::{Snapshot, Snapshots},
};

const TURNS_OF_A_CUSTOMER: usize = 20;
const TURNS_READ: usize = 6;
/// Of a question, and again of its answer.
const CHARACTERS_KEPT: usize = 1_000;

/// Stored as JSON in Redis: a new field needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PastTurn {
    conversation: Digest,
    pub at: Moment,
    /// As it stands alone.
    question: String,
    pub answer: String,
    /// The customer's own details in it, in lower case. A rewritten question may no longer show them as such.
    details: Vec<String>,
    /// The customer's words, if they were rewritten.
    #[serde(default)]
    said: Option<String>,
    #[serde(default)]
    pub kind: Option<AnswerKind>,
    #[serde(default)]
    pub reply: Option<ReplyKey>,
}

impl PastTurn {
    pub fn said(&self) -> &str {
        self.said.as_ref().unwrap_or(&self.question)
    }

    /// Its question and answer without the customer's details.
    pub fn masked(&self, detector: &Detector) -> (String, String) {
        const WITHHELD: &str = "[private]";
        let question = detector.mask(self.said());
        let shows_one = self.details.iter().any(|detail| question.to_lowercase().contains(detail));
        // A model may repeat a name where nothing marks it as one.
        let may_echo = !self.details.is_empty() && self.kind != Some(AnswerKind::Curated);
        (
            if shows_one { WITHHELD.into() } else { question },
            if may_echo { WITHHELD.into() } else { detector.mask(&self.answer) },
        )
    }

    /// A fallback says nothing that a follow-up could lean on.
    fn told(&self) -> &str {
        if self.kind == Some(AnswerKind::Fallback) { "" } else { &self.answer }
    }
}

/// One conversation, of whoever may see it.
#[derive(Clone)]
pub(crate) struct Conversation {
    pub kb: Arc<Snapshot>,
    pub id: ConversationId,
    pub key: ConversationKey,
    pub customer: Option<(CustomerId, CustomerKey)>,
    /// In a browser, where nobody can reach them unless they say how.
    pub is_visitors: bool,
    list: RedisKey,
    digest: Digest,
}

pub(crate) struct Conversations {
    secret: SecretKey,
    redis: Option<Arc<Redis>>,
    snapshots: Arc<Snapshots>,
    rewriter: Rewriter,
    clock: Clock,
    pub lifetime: Duration,
    in_process: Cache<RedisKey, Arc<[PastTurn]>>,
}

/// A question that is waiting for its answer.
pub(crate) struct OpenTurn {
    pub(super) conversation: Conversation,
    pub(super) earlier: Vec<PastTurn>,
    pub said: Arc<Said>,
    /// It went on as it was said.
    pub stands_alone: bool,
    question: String,
    details: Vec<String>,
}

impl OpenTurn {
    fn alone(conversation: Conversation, earlier: Vec<PastTurn>, said: Arc<Said>) -> Self {
        let (question, details) = (clipped(&said.text), said.details.clone());
        Self { conversation, earlier, said, stands_alone: true, question, details }
    }

    /// The turns that its question cannot be understood without.
    fn leant_on(&self) -> Option<&[PastTurn]> {
        let history = &self.earlier[self.earlier.len().saturating_sub(TURNS_READ)..];
        (!self.said.is_whole && leans_on(history, &self.said.text)).then_some(history)
    }
}

impl Conversations {
    pub fn new(
        config: &CacheConfig,
        secret: SecretKey,
        redis: Option<Arc<Redis>>,
        snapshots: Arc<Snapshots>,
        rewriter: Rewriter,
        clock: Clock,
    ) -> Self {
        let bytes = |turn: &PastTurn| {
            (160 + turn.question.len() + turn.said.as_ref().map_or(0, String::len) + turn.answer.len()) as u32
        };
        let lifetime = config.conversation_ttl.min(Duration::from_secs(30 * 24 * 3600));
        let in_process = Cache::builder()
            .max_capacity(u64::from(config.memory_megabytes) << 20)
            .weigher(move |_, turns: &Arc<[PastTurn]>| turns.iter().map(bytes).sum())
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .time_to_live(lifetime);
        Self { secret, redis, snapshots, rewriter, clock, lifetime, in_process: in_process.build() }
    }

    pub fn of(
        &self,
        kb: &Arc<Snapshot>,
        caller: &Caller,
        customer: Option<CustomerId>,
        id: ConversationId,
    ) -> Conversation {
        let digest = Digester::new("conversation").part(self.secret).part(id.as_str()).finish();
        let customer = customer.map(|it| (it.clone(), it.key(&self.secret)));
        let owner = match (&customer, &caller.visitor) {
            (Some((_, customer)), _) => customer.0,
            // Knowing a secret id is proof enough, so the conversation outlasts its token.
            (None, Some(_)) if id.is_secret() => Digester::new("secret conversation").part(digest.0).finish(),
            (None, Some(visitor)) => Digester::new("visitor").part(visitor.token.0.to_le_bytes()).finish(),
            (None, None) => digest,
        };
        let key = Digester::new("conversation key")
            .part(kb.id.0.to_le_bytes())
            .part(owner.0)
            .part(digest.0)
            .finish();
        let (key, list, is_visitors) =
            (ConversationKey(key.short()), RedisKey::Turns(kb.id, owner), caller.visitor.is_some());
        // Operators see the id, and must not be able to speak as the visitor.
        let id = key.to_string().parse().ok().filter(|_| id.is_secret()).unwrap_or(id);
        Conversation { kb: Arc::clone(kb), id, key, customer, is_visitors, list, digest }
    }

    /// False once its customer or its knowledge base has been deleted, as may happen while a question is at the model.
    pub(super) fn still_stands(&self, Conversation { kb, customer, .. }: &Conversation) -> bool {
        let admits = |now: Arc<Snapshot>| {
            customer.as_ref().is_none_or(|it| now.fence.admits_customer(kb.stamp(), it.1))
        };
        self.snapshots.current(kb).is_some_and(admits)
    }

    /// Makes a follow-up stand alone, unless it `is_whole`. No answer is written with the history, so any other
    /// question goes as it is.
    pub async fn open_turn(
        &self,
        mut query: Arc<Query>,
        conversation: Conversation,
        is_whole: bool,
    ) -> Result<(Arc<Query>, OpenTurn)> {
        let text = query.question.text();
        let said = Said {
            text: text.to_owned(),
            details: query
                .kb
                .rules
                .detector
                .find(text)
                .into_iter()
                .map(|it| text[it.range].to_lowercase())
                .collect(),
            // An operator wrote that very question, as one that is whole.
            is_whole: is_whole
                || query.literal().is_some_and(|faq| faq.answer.is_handoff() || !is_follow_up(text)),
            is_small_talk: is_small_talk(text),
            is_kept: !query.metadata.control.no_store,
        };
        let earlier = self.turns(&conversation).await;
        let mut turn = OpenTurn::alone(conversation, earlier, said.into());
        if let Some(history) = turn.leant_on() {
            let told = history.iter().flat_map(|turn| &turn.details);
            let details = Vec::from_iter(turn.details.iter().chain(told).cloned());
            query = self.standing_alone(&query, history, &details).await?;
            turn =
                OpenTurn { stands_alone: false, question: clipped(query.question.text()), details, ..turn };
        }
        Ok((query, turn))
    }

    /// For a question whose answer is known, and is no hand-off. `None` if it is a follow-up here.
    pub async fn open_answered_turn(&self, said: &Arc<Said>, conversation: Conversation) -> Option<OpenTurn> {
        let earlier = if said.is_whole { vec![] } else { self.turns(&conversation).await };
        Some(OpenTurn::alone(conversation, earlier, Arc::clone(said)))
            .filter(|turn| turn.leant_on().is_none())
    }

    pub(super) fn answered(&self, turn: &OpenTurn, reply: ReplyKey, answer: &Answer) -> PastTurn {
        let is_shown = |detail: &&String| turn.question.to_lowercase().contains(*detail);
        let details = BTreeSet::from_iter(turn.details.iter().filter(is_shown).cloned());
        PastTurn {
            conversation: turn.conversation.digest,
            at: self.clock.now(),
            question: turn.question.clone(),
            answer: clipped(&answer.text),
            details: details.into_iter().collect(),
            said: (!turn.stands_alone)
                .then(|| clipped(&turn.said.text))
                .filter(|said| *said != turn.question),
            kind: Some(answer.kind),
            reply: Some(reply),
        }
    }

    pub(super) async fn append(&self, &Conversation { list, .. }: &Conversation, turn: PastTurn) {
        if let Some(redis) = &self.redis {
            redis.append(list, &turn, TURNS_OF_A_CUSTOMER, jittered(self.lifetime)).await;
            return;
        }
        self.in_process.entry(list).and_upsert_with(|earlier| {
            let earlier = earlier.map(moka::Entry::into_value).unwrap_or_default();
            earlier[earlier.len().saturating_sub(TURNS_OF_A_CUSTOMER - 1)..]
                .iter()
                .cloned()
                .chain([turn])
                .collect()
        });
    }

    pub(super) async fn forget(&self, kb: KbId, customer: CustomerKey) -> Result<()> {
        let list = RedisKey::Turns(kb, customer.0);
        self.in_process.invalidate(&list);
        match &self.redis {
            Some(redis) => Ok(redis
                .delete(list)
                .await
                .ok_or(StoreError::OutcomeUnknown(Box::new(StoreError::Deadline)))?),
            None => Ok(()),
        }
    }

    /// The question and the answer of a reply that is still remembered, masked.
    pub async fn exchange(&self, conversation: &Conversation, reply: ReplyKey) -> Option<(String, String)> {
        let turn = self.turns(conversation).await.into_iter().find(|turn| turn.reply == Some(reply))?;
        Some(turn.masked(&conversation.kb.rules.detector))
    }

    pub(super) async fn turns(&self, Conversation { list, digest, .. }: &Conversation) -> Vec<PastTurn> {
        let mut turns = match &self.redis {
            Some(redis) => redis.list(*list).await.unwrap_or_default(),
            None => self.in_process.get(list).map(|turns| turns.to_vec()).unwrap_or_default(),
        };
        turns.retain(|turn| turn.conversation == *digest && self.clock.now().since(turn.at) < self.lifetime);
        turns
    }

    /// A follow-up that cannot be rewritten goes to the origin as it is, and shares nothing.
    async fn standing_alone(
        &self,
        query: &Query,
        history: &[PastTurn],
        details: &[String],
    ) -> Result<Arc<Query>> {
        let history: Vec<_> = history.iter().map(|turn| (turn.question.as_str(), turn.told())).collect();
        let Some(rewritten) = self.rewriter.rewrite(query, &history).await? else {
            return Ok(
                query.rewritten(query.question.clone(), query.asker.withheld.or(Some(Reason::FollowUp)))
            );
        };
        // A name that was plain to see behind "I am" is not once it stands in a question by itself.
        let lower = rewritten.text().to_lowercase();
        let is_private = details.iter().any(|detail| lower.contains(detail));
        Ok(query.rewritten(rewritten, is_private.then_some(Reason::Private).or(query.asker.withheld)))
    }
}

fn leans_on(history: &[PastTurn], question: &str) -> bool {
    let turns: Vec<_> = history
        .iter()
        .flat_map(|turn| [(Speaker::Customer, turn.question.as_str()), (Speaker::Assistant, turn.told())])
        .map(|(speaker, text)| Turn { speaker, text })
        .collect();
    !turns.is_empty() && bearing(&turns, question) == Bearing::Decisive
}

fn clipped(text: &str) -> String {
    if text.len() <= CHARACTERS_KEPT { text.to_owned() } else { text.chars().take(CHARACTERS_KEPT).collect() }
}
