//! Looks for a question in each tier in turn. It serves nothing and copies nothing, but notes what a recheck finds.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use askonce_core::{
    ids::IntentId,
    outcome::{Reason, Tier},
    question::Question,
    time::Moment,
    vector::Vector,
};
use askonce_embed::EmbedError;
use askonce_store::Intent;

use crate::{
    answers::{AnswerCopy, Answers, ByMeaning},
    clock::Clock,
    error::{Error, Result},
    matcher::{Match, Matcher},
    metrics::Metrics,
    models::Embeddings,
    origins::Origins,
    query::{Query, policy::Matches},
    response::Timings,
    snapshots::{FaqEntry, Snapshots},
    storage::Storage,
};

/// How often a lookup is made again because a change has voided what it found.
const MOST_LOOKUPS: usize = 3;

pub(crate) struct Tiers {
    pub storage: Arc<Storage>,
    pub metrics: Arc<Metrics>,
    pub snapshots: Arc<Snapshots>,
    pub embeddings: Arc<Embeddings>,
    pub matcher: Arc<Matcher>,
    pub origins: Arc<Origins>,
    pub answers: Arc<Answers>,
    pub clock: Clock,
}

pub(crate) struct Lookup {
    pub found: Found,
    /// The vote, if it came to one.
    pub matched: Option<Match>,
    pub vector: Option<Vector>,
    pub timings: Timings,
    /// The question is in the queue of unanswered ones.
    pub was_unanswered: bool,
}

pub(crate) enum Found {
    Hit(Hit),
    /// The question belongs to this intent, whose answer must be made again.
    Void {
        intent: Intent,
        reason: Reason,
    },
    /// It was learned for this FAQ, which does not hold now or for this customer, or is `exact_only`.
    Outside(IntentId),
    Nothing(Reason),
}

#[derive(Clone)]
pub(crate) struct Hit {
    pub copy: Arc<AnswerCopy>,
    pub tier: Tier,
    pub reason: Reason,
    /// Set if the hit came from the database's intents.
    pub intent: Option<Box<Intent>>,
    /// The exact tier has it already, or must not have it.
    pub is_copied: bool,
}

impl Hit {
    pub fn of(copy: Arc<AnswerCopy>, tier: Tier, reason: Reason) -> Self {
        Self { copy, tier, reason, intent: None, is_copied: true }
    }

    fn of_faq(query: &Query, faq: &FaqEntry, looked_up: Moment, tier: Tier, reason: Reason) -> Self {
        let until = query.kb.faqs.next_turning_point(looked_up);
        let copy = AnswerCopy::new(&faq.answer, faq.intent, query.kb.stamp(), Moment::default(), until);
        Self::of(Arc::new(copy), tier, reason)
    }
}

/// One lookup, with what is left of the time that it may wait for Redis and the database.
struct Search<'a> {
    tiers: &'a Tiers,
    query: &'a Query,
    began: Moment,
    patience: Duration,
    lookup: Lookup,
}

impl Tiers {
    /// An FAQ's own phrasing, or a hot answer.
    pub fn in_memory(&self, query: &Query) -> Option<Hit> {
        if !query.reads_memory() {
            return None;
        }
        let began = self.clock.now();
        if let Some(faq) = query.literal() {
            return Some(Hit::of_faq(query, faq, began, Tier::Memory, Reason::FaqLiteral));
        }
        let copy = self.answers.in_memory(query.key()).filter(|copy| self.may_reuse(query, copy))?;
        Some(Hit::of(copy, Tier::Memory, Reason::SameQuestion))
    }

    pub async fn in_exact(&self, query: &Query) -> Option<Arc<AnswerCopy>> {
        if query.policy().withheld.is_some() {
            return None;
        }
        self.answers.in_exact(query.key()).await.filter(|copy| self.may_reuse(query, copy))
    }

    /// A change that has returned during a slow lookup counts for it too, so the query comes back under the
    /// latest snapshot. It goes on from `copies`, if those have just been looked up.
    pub async fn look_up_currently(
        &self,
        mut query: Arc<Query>,
        mut copies: Option<Lookup>,
    ) -> Result<(Arc<Query>, Lookup)> {
        let mut lookups = 0;
        loop {
            let before = query.kb.stamp();
            let copies = match copies.take() {
                Some(copies) => copies,
                None => self.look_up_copies(&query).await,
            };
            let lookup = self.look_past(&query, copies).await;
            (query, lookups) = (query.up_to_date(&self.snapshots)?, lookups + 1);
            let stands =
                |copy: &AnswerCopy| query.kb.fence.admits(copy.stamp, query.question.key(), copy.intent);
            if before == query.kb.stamp() || !matches!(&lookup.found, Found::Hit(hit) if !stands(&hit.copy)) {
                return Ok((query, lookup));
            }
            if lookups == MOST_LOOKUPS {
                return Ok((query, Lookup { found: Found::Nothing(Reason::Voided), ..lookup }));
            }
        }
    }

    pub async fn look_up(&self, query: &Query) -> Lookup {
        self.look_past(query, self.look_up_copies(query).await).await
    }

    /// The part of a lookup that needs neither the database nor the embedder.
    pub async fn look_up_copies(&self, query: &Query) -> Lookup {
        let mut search = self.search(query, self.clock.now());
        let found = search.try_copies().await.map_or(Found::Nothing(Reason::NothingStored), Found::Hit);
        Lookup { found, ..search.lookup }
    }

    /// A tier that fails makes a miss.
    async fn look_past(&self, query: &Query, copies: Lookup) -> Lookup {
        if matches!(copies.found, Found::Hit(_)) {
            return copies;
        }
        let patience = self.storage.deadline.saturating_sub(copies.timings.exact.unwrap_or_default());
        let mut search = Search { patience, lookup: copies, ..self.search(query, self.clock.now()) };
        let found = search.try_tiers().await.unwrap_or_else(|error| {
            let is_embedder = matches!(error, Error::Embedder(_));
            if is_embedder {
                self.metrics.count_error("embedder");
            }
            // The request's own line has the reason, and an outage must not double the log.
            if self.storage.check().is_ok() && !matches!(error, Error::Embedder(EmbedError::Overloaded)) {
                tracing::warn!(%error, kb = %query.kb.name, "a lookup failed, and counts as a miss");
            }
            Found::Nothing(match error {
                Error::Embedder(_) => Reason::EmbedderUnavailable,
                Error::Unavailable { reason, .. } => reason,
                _ => Reason::StoreUnavailable,
            })
        });
        Lookup { found, ..search.lookup }
    }

    /// `None` if the answer that the verifier picked has not stood the edits since it was made.
    pub async fn hit_of_pick(
        &self,
        query: &Query,
        intent: Intent,
        confidence: f32,
        began: Moment,
    ) -> Option<Hit> {
        if !query.may_be_given(intent.id) {
            return None;
        }
        // The learner draws a pick's audit, once.
        let by_meaning = ByMeaning { question: query.question.clone(), confidence, audit_rate: 0.0 };
        match self.search(query, began).examine(intent, Some(by_meaning)).await {
            Ok(Some(Found::Hit(hit))) => Some(Hit { tier: Tier::Verified, ..hit }),
            _ => None,
        }
    }

    fn search<'a>(&'a self, query: &'a Query, began: Moment) -> Search<'a> {
        let (found, timings) = (Found::Nothing(Reason::NothingStored), Timings::default());
        let lookup = Lookup { found, matched: None, vector: None, timings, was_unanswered: false };
        Search { tiers: self, query, began, patience: self.storage.deadline, lookup }
    }

    /// A smaller model's answer is reused only for as long as the larger one would not be asked anyway.
    fn may_reuse(&self, query: &Query, copy: &AnswerCopy) -> bool {
        query.asker.withheld.is_none()
            && self.answers.accepts(query, copy)
            && (!copy.degraded || self.origins.is_sparing(query))
    }

    /// After an edit, an answer stands if its origin would be given the same again.
    async fn recheck(&self, query: &Query, intent: &mut Intent) -> Result<Freshness> {
        let (canonical, began) = (query.about(intent.question.clone()), self.clock.now());
        let lacks_vectors = canonical.is_grounded() && self.storage.db.has_underived(query.kb.id).await?;
        if !self.origins.would_repeat(&canonical, &intent.made.grounds).await? {
            return Ok(Freshness::Void(Reason::Voided));
        }
        // With vectors missing, a new FAQ could not be seen, so the check must be made again.
        if lacks_vectors || self.embeddings.is_reembedding(query.kb.id) {
            return Ok(Freshness::Fresh);
        }
        if !canonical.is_grounded() && self.is_outranked(&canonical, intent).await? {
            self.answers.retire(intent.id).await?;
            return Ok(Freshness::Retired);
        }
        self.answers.mark_checked(&query.kb, intent, began).await?;
        Ok(Freshness::Fresh)
    }

    /// An older FAQ had its chance when the answer was made, and lost, unless it has begun to hold since.
    async fn is_outranked(&self, canonical: &Query, intent: &Intent) -> Result<bool> {
        if !canonical.sharing.takes_curated || canonical.kb.faqs.is_empty() {
            return Ok(false);
        }
        let embedding = self.embeddings.of_question(&canonical.payer(), &canonical.question).await?;
        if embedding.truncated {
            return Ok(false);
        }
        let has_turned = canonical.kb.faqs.next_turning_point(intent.checked) <= self.clock.now();
        Ok(self.matcher.match_faqs(canonical, &embedding.vector).await?.is_some_and(|vote| {
            vote.confidence().is_ok()
                && (has_turned || vote.winner.intent.made.stamp.revision > intent.made.stamp.revision)
        }))
    }
}

enum Freshness {
    Fresh,
    Void(Reason),
    /// An FAQ written since answers its question, so the intent has been deleted.
    Retired,
}

impl Search<'_> {
    async fn try_copies(&mut self) -> Option<Hit> {
        let Self { tiers, query, began, .. } = *self;
        if let Some(faq) = query.literal() {
            return Some(Hit::of_faq(query, faq, began, Tier::Memory, Reason::FaqLiteral));
        }
        // A request that may replace the answer needs the intent itself, which no copy holds.
        if query.policy().withheld.is_some() || query.metadata.control.no_cache {
            return None;
        }
        let started = Instant::now();
        let copy = tiers.in_exact(query).await;
        self.spend(Tier::Exact, started);
        Some(Hit::of(copy?, Tier::Exact, Reason::SameQuestion))
    }

    async fn try_tiers(&mut self) -> Result<Found> {
        let query = self.query;
        if query.policy().withheld.is_none()
            && let Some(found) = self.try_exact().await?
        {
            return Ok(found);
        }
        match query.policy().matches {
            Matches::Everything => self.try_meaning().await,
            Matches::Faqs(reason) => Ok(self.try_faqs().await?.map_or(Found::Nothing(reason), Found::Hit)),
            Matches::Nothing(reason) => Ok(Found::Nothing(reason)),
        }
    }

    async fn try_exact(&mut self) -> Result<Option<Found>> {
        let Self { tiers, query, .. } = *self;
        match self.wait(Tier::Exact, tiers.answers.intent_of(query.key())).await? {
            Some(intent) if query.is_behind(&intent) => Ok(Some(Found::Nothing(Reason::Voided))),
            Some(intent)
                if !query.may_be_given(intent.id)
                    || intent.faq.as_ref().is_some_and(|faq| faq.exact_only) =>
            {
                Ok(Some(Found::Outside(intent.id)))
            }
            Some(intent) => self.examine(intent, None).await,
            None => Ok(None),
        }
    }

    async fn try_meaning(&mut self) -> Result<Found> {
        let Self { tiers, query, .. } = *self;
        let vector = match self.embed(&query.question).await? {
            Ok(vector) => vector,
            Err(reason) => return Ok(Found::Nothing(reason)),
        };
        self.lookup.vector = Some(vector.clone());
        let mut refusal = Reason::NothingStored;
        // A second round follows only when a newer FAQ has retired the first one's winner.
        for _ in 0..2 {
            self.lookup.matched =
                self.wait(Tier::Semantic, tiers.matcher.match_question(query, &vector)).await?;
            let Some(vote) = &self.lookup.matched else { break };
            let by_meaning = match vote.confidence() {
                Ok(confidence) => {
                    ByMeaning { question: query.question.clone(), confidence, audit_rate: vote.audit_rate() }
                }
                Err(reason) => {
                    refusal = reason;
                    break;
                }
            };
            if let Some(found) = self.examine(vote.winner.intent.clone(), Some(by_meaning)).await? {
                return Ok(found);
            }
        }
        // Only now, so that a no-answer never outvotes a real one.
        Ok(self.try_no_answers(&vector).await?.map_or(Found::Nothing(refusal), Found::Hit))
    }

    /// The nearest question that had no answer, if it is nearer than any that has one and means the same.
    async fn try_no_answers(&mut self, vector: &Vector) -> Result<Option<Hit>> {
        let Self { tiers, query, .. } = *self;
        let (known, was_unanswered) = self.wait(Tier::Semantic, tiers.answers.no_answers(query)).await?;
        self.lookup.was_unanswered = was_unanswered;
        let leaders = self.lookup.matched.iter().flat_map(|vote| &vote.leaders);
        let nearest_answer = leaders.map(|it| it.cosine).fold(0.0, f32::max);
        let nearer =
            known.into_iter().map(|it| (vector.cosine(&it.0.vector), it)).filter(|it| it.0 > nearest_answer);
        Ok(nearer.max_by(|left, right| left.0.total_cmp(&right.0)).and_then(|(_, (nearest, copy))| {
            let confidence = tiers.matcher.match_no_answer(query, vector, &nearest)?;
            let by_meaning =
                Some(ByMeaning { question: query.question.clone(), confidence, audit_rate: 0.0 });
            let hit =
                Hit::of(Arc::new(AnswerCopy { by_meaning, ..copy }), Tier::Semantic, Reason::KnownNoAnswer);
            Some(Hit { is_copied: false, ..hit })
        }))
    }

    /// For a question that may share no generated answer. It is matched without its customer's details.
    async fn try_faqs(&mut self) -> Result<Option<Hit>> {
        let Self { tiers, query, began, .. } = *self;
        let bare = Question::new(&query.kb.rules.detector.strip(query.question.text()));
        let Some(bare) = bare.ok().filter(|_| !query.kb.faqs.is_empty()).map(|bare| query.about(bare)) else {
            return Ok(None);
        };
        let (tier, reason) = (Tier::Semantic, Reason::SameIntent);
        if let Some(faq) = bare.literal().filter(|faq| !faq.exact_only) {
            return Ok(Some(Hit::of_faq(query, faq, began, tier, reason)));
        }
        let Ok(vector) = self.embed(&bare.question).await? else { return Ok(None) };
        let vote = self.wait(tier, tiers.matcher.match_faqs(&bare, &vector)).await?;
        Ok(vote.and_then(|vote| {
            let (question, confidence) = (bare.question.clone(), vote.confidence().ok()?);
            let by_meaning = Some(ByMeaning { question, confidence, audit_rate: 0.0 });
            let copy = AnswerCopy { by_meaning, ..tiers.answers.copy_of(query, &vote.winner.intent, began) };
            Some(Hit::of(Arc::new(copy), tier, reason))
        }))
    }

    /// The inner error says why there is no semantic tier for this question.
    async fn embed(&mut self, question: &Question) -> Result<Result<Vector, Reason>> {
        let Self { tiers, query, .. } = *self;
        tiers.storage.check()?;
        let started = Instant::now();
        let embedding = tiers.embeddings.of_question(&query.payer(), question).await?;
        self.lookup.timings.embed = Some(started.elapsed());
        Ok(match embedding.truncated {
            true => Err(Reason::TooLong),
            false if tiers.embeddings.is_reembedding(query.kb.id) => Err(Reason::Reembedding),
            false => Ok(embedding.vector),
        })
    }

    /// `None` if the intent has just been retired.
    async fn examine(&mut self, mut intent: Intent, by_meaning: Option<ByMeaning>) -> Result<Option<Found>> {
        let Self { tiers, query, began, .. } = *self;
        let (tier, reason) = match by_meaning {
            Some(_) => (Tier::Semantic, Reason::SameIntent),
            None => (Tier::Exact, Reason::SameQuestion),
        };
        let freshness = match tiers.answers.void_for(query, &intent) {
            Some(reason) => Freshness::Void(reason),
            None if tiers.answers.is_checked(&query.kb, &intent) => Freshness::Fresh,
            None => {
                // Outside the wait for the database, which a busy encoder must not be taken for.
                if query.sharing.takes_curated {
                    tiers.embeddings.of_question(&query.payer(), &intent.question).await?;
                }
                if query.is_grounded() && !tiers.origins.retriever.words.is_ready(&query.kb).await {
                    return Err(Error::unavailable(Reason::Reembedding));
                }
                self.wait(tier, Box::pin(tiers.recheck(query, &mut intent))).await?
            }
        };
        Ok(match freshness {
            Freshness::Retired => None,
            Freshness::Void(reason) => Some(Found::Void { intent, reason }),
            Freshness::Fresh => {
                let copy =
                    Arc::new(AnswerCopy { by_meaning, ..tiers.answers.copy_of(query, &intent, began) });
                Some(Found::Hit(Hit { copy, tier, reason, intent: Some(Box::new(intent)), is_copied: false }))
            }
        })
    }

    async fn wait<T, E: Into<Error>>(
        &mut self,
        tier: Tier,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        let started = Instant::now();
        let done = self.tiers.storage.within(self.patience, work).await;
        self.spend(tier, started);
        done
    }

    fn spend(&mut self, tier: Tier, started: Instant) {
        let Timings { exact, semantic, .. } = &mut self.lookup.timings;
        *if tier == Tier::Exact { exact } else { semantic }.get_or_insert_default() += started.elapsed();
        self.patience = self.patience.saturating_sub(started.elapsed());
    }
}
