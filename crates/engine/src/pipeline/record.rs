//! Stores what may be stored of an origin's answer, and hands it to learning.

use std::sync::Arc;

use askonce_core::{
    answer::AnswerKind,
    fence::Change,
    ids::{IntentId, PhrasingId},
    names::Actor,
    outcome::Reason,
    refresh::Doublings,
};
use askonce_store::{Intent, Made, NewPhrasing, NoAnswer, Placed, Space, now};

use super::{Hit, Query, leases::LANDING_LIFETIME};
use crate::{
    Engine, Result,
    copies::{AnswerCopy, jittered},
    learning::AUDITS_AFTER_CHANGE,
    matcher::Match,
    origin::Produced,
    resident::ResidentKb,
};

/// Where the origin's answer belongs.
pub(super) enum Placement {
    /// In an intent of its own, until learning finds it a better one. The question may be `leaving` one.
    New { matched: Option<Match>, leaving: Option<IntentId>, was_unanswered: bool },
    /// The question is this intent's canonical one.
    Replacing(Intent),
    /// The cache had an answer, and the origin was asked all the same.
    Beside { hit: Hit, matched: Option<Match> },
}

impl Engine {
    /// Returns the copy that others asking the same may be given.
    pub(super) async fn record(
        &self,
        query: &Query,
        produced: &Produced,
        intent: IntentId,
        placement: Placement,
        reason: Reason,
    ) -> Option<Arc<AnswerCopy>> {
        let (key, patience) = (query.key(), self.cache.tier_deadline);
        // The database has just failed this question, and would only hold up its answer.
        let has_database = reason != Reason::StoreUnavailable;
        let is_unanswered = matches!(produced.answer.kind, AnswerKind::NoAnswer | AnswerKind::Fallback);
        let made = self.made(query, produced, intent);
        if query.kb.settings.shadow && has_database {
            let would_hit = matches!(placement, Placement::Beside { .. });
            let _ =
                self.with_database(patience, self.count_in_shadow(key.kb, would_hit, produced.cost)).await;
        }
        if query.control.no_store {
            return None;
        }
        let is_kept = query.withheld.is_none() && produced.shortfall.is_none();
        if is_unanswered
            && has_database
            && let Err(error) = self.add_unanswered(query, produced, made.filter(|_| is_kept)).await
        {
            tracing::warn!(%error, kb = %key.kb, "an unanswered question was left out of the queue");
        }

        let made = made?;
        let id = if is_unanswered { NoAnswer::id_of(key) } else { produced.faq.unwrap_or(intent) };
        let until = self.copies.expiry(&query.kb, made.at.min(produced.begun), made.expires);
        let mut copy = AnswerCopy::new(&produced.answer, id, made.stamp, made.at, until);
        copy.degraded = produced.shortfall.is_some();
        if query.withheld.is_some() {
            return query.coalesces.then(|| Arc::new(AnswerCopy { until: now() + LANDING_LIFETIME, ..copy }));
        }
        let stored = match placement {
            Placement::Beside { hit, matched } => {
                if is_kept {
                    self.reconsider(query, produced, made, hit, matched).await;
                }
                return None;
            }
            // A smaller model's answer lives briefly, and teaches the matcher nothing.
            _ if copy.degraded => {
                copy.until = until.min(now() + jittered(self.protection.config.degraded_ttl));
                Ok(())
            }
            _ if !has_database => Ok(()),
            Placement::Replacing(old) => {
                self.with_database(patience, self.replace(query, produced, made, &old, Doublings(0))).await
            }
            Placement::New { matched, leaving, was_unanswered } => {
                let stored = async {
                    if let Some(old) = leaving {
                        self.db.drop_phrasings(key.kb, old, &[(key.scope, key.question)]).await?;
                    }
                    if was_unanswered && !is_unanswered {
                        self.db.close_unanswered(&[NoAnswer::id_of(key)]).await?;
                    }
                    let placed = self
                        .store_new(query, produced, made, intent, reason != Reason::EmbedderUnavailable)
                        .await?;
                    let leaving = leaving.filter(|old| query.may_be_given(*old));
                    self.learn_from_miss(
                        query,
                        matched,
                        leaving,
                        produced,
                        (placed == Placed::Done).then_some(intent),
                    );
                    Result::<()>::Ok(())
                };
                self.with_database(patience, stored).await
            }
        };
        if let Err(error) = stored {
            tracing::warn!(%error, kb = %key.kb, "an answer is kept only as a short-lived copy");
        }
        if produced.answer.kind == AnswerKind::Generated && !copy.degraded {
            let schedule = self.schedule(&query.kb, &query.question);
            if schedule.pays || query.origin.reads_faqs(&query.kb) {
                copy.due = schedule.due(id, made.at, Doublings(0));
            }
        }
        let copy = Arc::new(copy);
        self.copies.keep(key, &copy).await;
        Some(copy)
    }

    /// `None` for an answer that may not be kept, also because it was purged or its customer deleted meanwhile.
    pub(crate) fn made(&self, query: &Query, produced: &Produced, intent: IntentId) -> Option<Made> {
        let (stamp, fence) = (query.kb.stamp(), &self.fleet.current(&query.kb)?.fence);
        let is_gone = query.customer.is_some_and(|customer| !fence.admits_customer(query.arrived, customer));
        if is_gone || fence.has_voided(stamp, query.question.key(), intent) {
            return None;
        }
        let longest = match produced.answer.kind {
            AnswerKind::NoAnswer => jittered(self.cache.no_answer_ttl),
            _ => self.schedule(&query.kb, &query.question).max_stale,
        };
        let lifetime = jittered(produced.lifetime?).min(longest);
        // It may rest on an FAQ that ceased to hold while it was being written.
        let is_current = now() < query.kb.faqs.next_turning_point(produced.begun);
        let at = now();
        (is_current && !lifetime.is_zero()).then_some(Made {
            stamp,
            grounds: produced.grounds,
            at,
            expires: at + lifetime,
        })
    }

    /// Stores a question under the FAQ that the model named, or as the founder of intent `id`.
    pub(crate) async fn store_new(
        &self,
        query: &Query,
        produced: &Produced,
        made: Made,
        id: IntentId,
        can_embed: bool,
    ) -> Result<Placed> {
        if produced.answer.kind == AnswerKind::NoAnswer {
            return Ok(Placed::Refused);
        }
        let (kb, scope) = (query.kb.id, query.sharing.scope);
        let mut embedding = None;
        if can_embed && query.sharing.exact_only.is_none() {
            embedding =
                self.embed_question(&query.payer, &query.question).await.ok().filter(|it| !it.truncated);
        }
        let space = Space::of_phrasings(kb, scope, self.embeddings.id());
        let vector = embedding.as_ref().map(|embedding| (space, &embedding.vector));
        if vector.is_some() {
            self.db.touch_scope(kb, scope, &query.recipe()).await?;
        }
        let (question, customer) = (&query.question, query.customer);
        let phrasing = NewPhrasing { id: PhrasingId(id.0), kb, scope, question, customer, vector };
        let placed = match produced.faq {
            Some(faq) if vector.is_none() || self.was_edited(query, faq) => Placed::Refused,
            Some(faq) => self.db.join(&phrasing, faq).await?,
            None => self.db.found(&phrasing, &produced.answer, made).await?,
        };
        self.upkeep.note_growth(kb);
        Ok(placed)
    }

    /// Whether the FAQ is no longer the one that the model was shown.
    fn was_edited(&self, query: &Query, faq: IntentId) -> bool {
        let answer = |kb: &ResidentKb| kb.faqs.get(faq).map(|faq| faq.answer.text.clone());
        self.fleet.current(&query.kb).is_none_or(|current| answer(&current) != answer(&query.kb))
    }

    pub(super) async fn replace(
        &self,
        query: &Query,
        produced: &Produced,
        made: Made,
        old: &Intent,
        doublings: Doublings,
    ) -> Result<()> {
        let has_changed = produced.answer.text != old.answer.text;
        let had_copies =
            self.void_reason(&query.kb, old).is_none() && old.made.stamp.revision >= made.stamp.revision;
        let mut change = Change::Purge { questions: vec![], intents: vec![old.id] };
        let is_replaced = match (produced.faq, produced.answer.kind) {
            (Some(faq), _) if self.was_edited(query, faq) => false,
            (Some(faq), _) => self.db.hand_over(query.kb.id, old, faq).await? == Placed::Done,
            // The intent is void, and keeps its phrasings for the day that there is an answer again.
            (None, AnswerKind::NoAnswer) => {
                change = Change::Void { questions: vec![], intents: vec![old.id] };
                true
            }
            (None, _) => {
                // A refresh that only rewords the answer is no sign of a new policy.
                let owed = if has_changed && doublings == Doublings(0) {
                    AUDITS_AFTER_CHANGE
                } else {
                    old.audits_owed
                };
                self.ledger.hits.forget(old.id);
                self.db.replace_answer(old, &produced.answer, made, doublings, owed).await?
            }
        };
        // Others may still hold copies of the earlier answer.
        if is_replaced && has_changed && had_copies {
            let mut edit = self.edit(&query.kb).await?;
            if let Change::Void { intents, .. } = &change {
                edit.void_answers(intents).await?;
            }
            self.commit(edit, &Actor::gateway(), change).await?;
        }
        Ok(())
    }

    /// The origin has answered what the cache could have: that is a free audit, or a newer answer.
    async fn reconsider(
        &self,
        query: &Query,
        produced: &Produced,
        made: Made,
        hit: Hit,
        matched: Option<Match>,
    ) {
        match hit.intent.as_deref() {
            Some(old)
                if query.control.no_cache
                    && old.faq.is_none()
                    && old.question.key() == query.question.key() =>
            {
                let replaced = self.replace(query, produced, made, old, Doublings(0));
                if let Err(error) = self.with_database(2 * self.cache.tier_deadline, replaced).await {
                    tracing::warn!(%error, kb = %query.kb.name, "a newer answer could not be stored");
                }
            }
            Some(_) => {
                matched.into_iter().for_each(|matched| self.audit_against(query.clone(), matched, produced))
            }
            None => {}
        }
    }
}
