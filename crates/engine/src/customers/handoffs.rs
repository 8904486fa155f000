//! Decides after each turn and each thumb whether a conversation goes to a person, and records it if so.

use std::{mem, sync::Arc, time::Duration};

use askonce_core::{answer::Answer, handoff::HandoffReason, ids::HandoffId, small_talk::is_small_talk};
use askonce_store::{LastTurn, StoreError, StoredHandoff, random_id};
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::sleep;

use super::{
    conversations::{Conversation, Conversations, OpenTurn, PastTurn},
    endings::Endings,
    transcript::{Handoff, HandoffDetails},
};
use crate::{
    clock::Clock,
    error::{Error, Result},
    request_id::RequestId,
    storage::Storage,
    webhooks::{EventType, WebhookEvent, Webhooks, wants},
};

/// A contact that is left this long after the offer still belongs to it.
const OFFER_STANDS_FOR: Duration = Duration::from_secs(24 * 3600);
const WRITE_EVERY: Duration = Duration::from_secs(5);
/// While the database is away.
const MOST_UNSAVED: usize = 1_000;
/// A customer who has filled in a form would rather wait than type it again.
const FORM_DEADLINE: Duration = Duration::from_secs(5);

pub(crate) struct Handoffs {
    pub storage: Arc<Storage>,
    pub webhooks: Arc<Webhooks>,
    pub conversations: Arc<Conversations>,
    pub endings: Endings,
    pub unsaved: Mutex<Vec<Cause>>,
    pub clock: Clock,
}

/// What makes a hand-off, or adds to one.
pub(crate) struct Cause {
    conversation: Conversation,
    reason: HandoffReason,
    turns: Vec<PastTurn>,
    word: Option<Word>,
}

/// What a customer leaves for a person.
pub(crate) struct Word {
    pub contact: Option<String>,
    pub message: Option<String>,
}

impl Handoffs {
    /// Gives the answer back, with the action `handoff` if it is one too many that does not help.
    pub async fn close_turn(
        &self,
        turn: OpenTurn,
        id: RequestId,
        answer: Arc<Answer>,
        is_requested: bool,
    ) -> Arc<Answer> {
        let last = self.conversations.answered(&turn, id.key(), &answer);
        let OpenTurn { conversation, said, earlier: mut turns, .. } = turn;
        turns.push(last.clone());
        let asks_something = !said.is_small_talk;
        let reason = if answer.is_handoff() {
            Some(if is_requested { HandoffReason::Requested } else { HandoffReason::Faq })
        } else {
            let most = usize::from(conversation.kb.settings.handoff_rules().after_no_answers);
            (asks_something && !answer.kind.is_answer() && most > 0 && unanswered_in_a_row(&turns) >= most)
                .then_some(HandoffReason::NoAnswers)
        };
        if said.is_kept && self.conversations.still_stands(&conversation) {
            if asks_something {
                let reply = (answer.kind.is_answer() && reason.is_none()).then(|| id.key());
                self.endings.note(conversation.key, LastTurn { kb: conversation.kb.id, reply, at: last.at });
            }
            self.conversations.append(&conversation, last).await;
            if let Some(reason) = reason {
                self.record(Cause { conversation, reason, turns, word: None }).await;
            }
        }
        match reason {
            Some(HandoffReason::NoAnswers) => Arc::new(Answer::clone(&answer).handing_off()),
            _ => answer,
        }
    }

    /// Returns whether this thumb sends the conversation to a person.
    pub async fn rate(&self, conversation: Conversation, id: RequestId, is_helpful: bool) -> Result<bool> {
        let (Storage { db, .. }, now) = (&*self.storage, self.clock.now());
        self.storage.check()?;
        db.rate((conversation.kb.id, conversation.key), id.key(), is_helpful, now).await?;
        let ratings = db.ratings(conversation.key, now - self.conversations.lifetime).await?;
        let most = usize::from(conversation.kb.settings.handoff_rules().after_not_helpful);
        if is_helpful || most == 0 || ratings.iter().filter(|(_, is_helpful)| !is_helpful).count() < most {
            return Ok(false);
        }
        let turns = self.conversations.turns(&conversation).await;
        self.record(Cause { conversation, reason: HandoffReason::NotHelpful, turns, word: None }).await;
        Ok(true)
    }

    /// For one that has gone to a person outside any turn, as the gateway could not answer.
    pub async fn note_given_up(&self, conversation: Conversation) {
        let turns = self.conversations.turns(&conversation).await;
        self.record(Cause { conversation, reason: HandoffReason::NoAnswers, turns, word: None }).await;
    }

    /// Adds it to the conversation's hand-off, or makes one.
    pub async fn leave_word(&self, conversation: Conversation, word: Word) -> Result<HandoffId> {
        let turns = self.conversations.turns(&conversation).await;
        let cause = Cause { conversation, reason: HandoffReason::Requested, turns, word: Some(word) };
        self.storage.within(FORM_DEADLINE.max(self.storage.deadline), self.save(&cause)).await
    }

    pub async fn keep_writing(self: Arc<Self>) {
        loop {
            sleep(WRITE_EVERY).await;
            if self.storage.check().is_ok()
                && let Err(error) = self.write().await
            {
                tracing::warn!(%error, "cannot count conversations");
            }
        }
    }

    /// All that the database has yet to hear of.
    pub async fn write(&self) -> Result<(), StoreError> {
        let unsaved = mem::take(&mut *self.unsaved.lock());
        for cause in unsaved.into_iter().filter(|it| self.conversations.still_stands(&it.conversation)) {
            self.record(cause).await;
        }
        self.endings.write().await
    }

    /// The reply goes out whatever becomes of this.
    async fn record(&self, cause: Cause) {
        // Boxed, so that an ordinary turn carries none of its state.
        let Err(error) = Box::pin(self.storage.promptly(self.save(&cause))).await else { return };
        let mut unsaved = self.unsaved.lock();
        if unsaved.len() < MOST_UNSAVED {
            unsaved.push(cause);
        } else {
            tracing::error!(%error, kb = %cause.conversation.kb.name, "a hand-off could not be recorded");
        }
    }

    /// Doing so twice changes nothing.
    async fn save(&self, Cause { conversation, reason, turns, word }: &Cause) -> Result<HandoffId, Error> {
        let (Conversation { kb, key, customer, .. }, db, now) =
            (conversation, &self.storage.db, self.clock.now());
        let (webhooks, ratings) =
            (self.webhooks.all().await?, db.ratings(*key, now - OFFER_STANDS_FOR).await?);
        let mut transaction = db.begin_handoff(kb.id, *key, now).await?;
        let since = now - if word.is_some() { OFFER_STANDS_FOR } else { self.conversations.lifetime };
        let mut handoff = transaction.latest(since).await?.unwrap_or_else(|| StoredHandoff {
            id: HandoffId(random_id()),
            is_announced: false,
            last: now,
            details: HandoffDetails {
                reason: *reason,
                created_at: now.into(),
                conversation_id: conversation.id.clone(),
                customer_id: None,
                masked: true,
                contact: None,
                message: None,
                transcript: vec![],
            },
        });
        let details = &mut handoff.details;
        let before = (details.contact.clone(), details.message.clone());
        let is_sent = !conversation.is_visitors
            && webhooks.iter().any(|it| wants(it, EventType::HandoffCreated, Some(kb.id)));
        if is_sent || word.is_some() {
            (details.masked, details.customer_id) = (false, customer.as_ref().map(|(id, _)| id.clone()));
        }
        details.catch_up(turns, &ratings, details.masked.then_some(&kb.rules.detector));
        if let Some(Word { contact, message }) = word {
            details.contact = contact.clone().or(details.contact.take());
            details.message = message.clone().or(details.message.take());
        }
        let kind = if handoff.is_announced {
            (before != (details.contact.clone(), details.message.clone()))
                .then_some(EventType::HandoffUpdated)
        } else {
            (word.is_some() || !conversation.is_visitors).then_some(EventType::HandoffCreated)
        };
        (handoff.is_announced, handoff.last) = (handoff.is_announced || kind.is_some(), now);
        let event = kind.map(|kind| WebhookEvent {
            kind,
            kb: Some(kb.id),
            occasion: format!("{} {}", handoff.id, random_id()),
            text: format!("A customer of `{}` is waiting for a person (hand-off {}).", kb.name, handoff.id),
            data: json!(Handoff::new(&kb.name, handoff.clone())),
        });
        let deliveries = event.map(|it| self.webhooks.deliveries(&webhooks, &it)).unwrap_or_default();
        transaction.commit(&handoff, customer.as_ref().map(|(_, key)| *key), &deliveries).await?;
        self.webhooks.worker.wake();
        Ok(handoff.id)
    }
}

/// A greeting in between neither counts nor ends the row.
fn unanswered_in_a_row(turns: &[PastTurn]) -> usize {
    let questions = turns.iter().rev().filter(|turn| !is_small_talk(turn.said()));
    questions.take_while(|turn| turn.kind.is_some_and(|kind| !kind.is_answer())).count()
}
