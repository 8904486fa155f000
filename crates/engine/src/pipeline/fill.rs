//! A miss: asks the origin in a task that outlives the client, stores what may be stored, and hands it to learning.

use std::sync::Arc;

use askonce_core::{
    answer::AnswerKind,
    fence::Change,
    ids::{IntentId, PhrasingId},
    names::Actor,
    outcome::{Outcome, Purpose, Reason, Tier},
};
use askonce_store::{Intent, Made, NewPhrasing, Placed, Space, StoreError, now, random_id};
use tokio::time::timeout;

use super::{
    Hit, Query,
    flights::{Landing, Leader},
};
use crate::{
    Engine, Response, Result, Timings,
    copies::AnswerCopy,
    learning::AUDITS_AFTER_CHANGE,
    ledger::Payer,
    matcher::Match,
    origin::{Outlet, Produced},
};

/// Where the origin's answer belongs.
pub(super) enum Placement {
    /// In an intent of its own, until learning finds it a better one. The question may be `leaving` one.
    New { matched: Option<Match>, leaving: Option<IntentId> },
    /// The question is this intent's canonical one.
    Replacing(Intent),
    /// The cache had an answer, and the origin was asked all the same.
    Beside { hit: Hit, matched: Option<Match> },
}

impl Engine {
    pub(super) async fn fill(
        &self,
        query: Query,
        reason: Reason,
        placement: Placement,
        leader: Option<Leader>,
        timings: Timings,
    ) -> Result<Response> {
        let intent = match &placement {
            Placement::New { .. } => IntentId(random_id()),
            Placement::Replacing(intent) => intent.id,
            Placement::Beside { hit, .. } => hit.copy.intent,
        };
        let (id, version) = (self.sign(&query, intent), query.kb.stamp().version);
        let payer = Payer { request: Some(id), ..query.payer() };
        let (mut outlet, delivery) = Outlet::new(query.stream);
        let engine = self.clone();
        self.fills.spawn(async move {
            let produced = engine.consult(&query, &payer, Purpose::Answer, &mut outlet).await;
            let mut landing = Landing::Unshared;
            if let Ok(produced) = &produced {
                engine.note_in_shadow(&query, produced, &placement).await;
                if let Some(copy) = engine.record(query, produced, intent, placement, reason).await {
                    landing = Landing::Shared { copy, tier: Tier::Coalesced, reason: Reason::JoinedFill };
                }
            }
            if let Some(leader) = leader {
                leader.land(landing);
            }
            // Last, so that a client that has its whole answer finds it stored.
            outlet.finish(produced);
        });
        let outcome = Outcome { stale: !self.fleet.has_lease(), ..Outcome::new(Tier::Origin, reason) };
        delivery.respond(id, outcome, version, timings).await
    }

    async fn note_in_shadow(&self, query: &Query, produced: &Produced, placement: &Placement) {
        if query.kb.settings.shadow {
            let would_hit = matches!(placement, Placement::Beside { .. });
            let _ = timeout(
                self.cache.tier_deadline,
                self.count_in_shadow(query.kb.id, would_hit, produced.cost),
            )
            .await;
        }
    }

    /// Returns the copy that others asking the same may be given.
    async fn record(
        &self,
        query: Query,
        produced: &Produced,
        intent: IntentId,
        placement: Placement,
        reason: Reason,
    ) -> Option<Arc<AnswerCopy>> {
        let made = self.made(&query, produced).filter(|_| !query.control.no_store)?;
        let copy = Arc::new(AnswerCopy {
            answer: Arc::clone(&produced.answer),
            intent: produced.faq.unwrap_or(intent),
            stamp: query.kb.stamp(),
            made: made.at,
            until: self.copies.expiry(made.expires),
            by_meaning: None,
        });
        let key = query.key();
        let stored = match placement {
            Placement::Beside { hit, matched } => {
                self.reconsider(query, produced, made, hit, matched).await;
                return None;
            }
            // The database has just failed this question, and would only hold up its answer.
            _ if reason == Reason::StoreUnavailable => Ok(Ok(())),
            Placement::Replacing(old) => {
                timeout(self.cache.tier_deadline, self.replace(&query, produced, made, &old)).await
            }
            Placement::New { matched, leaving } => {
                let stored = async {
                    if let Some(old) = leaving {
                        self.db.drop_phrasings(key.kb, old, &[(key.scope, key.question)]).await?;
                    }
                    let placed = self
                        .store_new(&query, produced, made, intent, reason != Reason::EmbedderUnavailable)
                        .await?;
                    self.learn_from_miss(
                        &query,
                        matched,
                        leaving,
                        produced,
                        (placed == Placed::Done).then_some(intent),
                    );
                    Ok(())
                };
                timeout(self.cache.tier_deadline, stored).await
            }
        };
        if let Err(error) = stored.unwrap_or(Err(StoreError::Deadline.into())) {
            tracing::warn!(%error, kb = %key.kb, "an answer is kept only as a short-lived copy");
        }
        self.copies.keep(key, &copy).await;
        Some(copy)
    }

    /// `None` for an answer that may not be kept.
    pub(crate) fn made(&self, query: &Query, produced: &Produced) -> Option<Made> {
        let longest = if produced.answer.kind == AnswerKind::NoAnswer {
            self.cache.no_answer_ttl
        } else {
            self.cache.max_stale
        };
        let lifetime = produced.lifetime?.min(longest);
        let (stamp, at) = (query.kb.stamp(), now());
        let made = Made {
            version: stamp.version,
            revision: stamp.revision,
            grounds: produced.grounds,
            at,
            expires: at + lifetime,
        };
        (!lifetime.is_zero()).then_some(made)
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
                self.embed_question(&query.payer(), &query.question).await.ok().filter(|it| !it.truncated);
        }
        let space = Space::of_phrasings(kb, scope, self.embeddings.id());
        let vector = embedding.as_ref().map(|embedding| (space, &embedding.vector));
        if vector.is_some() {
            self.db.touch_scope(kb, scope, &query.origin.recipe()).await?;
        }
        let phrasing = NewPhrasing { id: PhrasingId(id.0), kb, scope, question: &query.question, vector };
        let placed = match produced.faq {
            Some(_) if vector.is_none() => Placed::Refused,
            Some(faq) => self.db.join(&phrasing, faq).await?,
            None => self.db.found(&phrasing, &produced.answer, made).await?,
        };
        self.upkeep.note_new_intent(kb);
        Ok(placed)
    }

    async fn replace(&self, query: &Query, produced: &Produced, made: Made, old: &Intent) -> Result<()> {
        let has_changed = produced.answer.text != old.answer.text;
        let is_replaced = match (produced.faq, produced.answer.kind) {
            (Some(faq), _) => self.db.merge(query.kb.id, old.id, faq).await? == Placed::Done,
            // The intent stays void, and keeps its phrasings for the day that there is an answer again.
            (None, AnswerKind::NoAnswer) => false,
            (None, _) => {
                let owed = if has_changed { AUDITS_AFTER_CHANGE } else { old.audits_owed };
                self.db.replace_answer(old, &produced.answer, made, owed).await?
            }
        };
        // A client asked for a newer answer than the one that others may still hold copies of.
        let had_copies = self.void_reason(&query.kb, old).is_none() && old.made.revision >= made.revision;
        if is_replaced && has_changed && had_copies {
            let purge = Change::Purge { questions: vec![], intents: vec![old.id] };
            self.commit(self.edit(&query.kb).await?, &Actor::gateway(), purge).await?;
        }
        Ok(())
    }

    /// The origin has answered what the cache could have: that is a free audit, or a newer answer.
    async fn reconsider(
        &self,
        query: Query,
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
                if let Ok(Err(error)) =
                    timeout(self.cache.tier_deadline, self.replace(&query, produced, made, old)).await
                {
                    tracing::warn!(%error, kb = %query.kb.name, "a newer answer could not be stored");
                }
            }
            _ => {
                if let Some(matched) = matched {
                    self.audit_against(query, matched, produced);
                }
            }
        }
    }
}
