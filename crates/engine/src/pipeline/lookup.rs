//! Looks for a question in each tier in turn. It serves nothing and copies nothing.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use askonce_core::{
    ids::IntentId,
    matching::Verdict,
    outcome::{Reason, Tier},
    question::Question,
    time::Moment,
    vector::Vector,
};
use askonce_store::{Intent, now};

use super::{Freshness, Query};
use crate::{
    Engine, Error, Result, Timings,
    copies::{AnswerCopy, ByMeaning},
    matcher::Match,
};

pub(crate) struct Lookup {
    pub found: Found,
    /// The vote, if it came to one.
    pub matched: Option<Match>,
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

pub(crate) struct Hit {
    pub copy: Arc<AnswerCopy>,
    pub tier: Tier,
    pub reason: Reason,
    /// Set if the hit came from the database's intents.
    pub intent: Option<Box<Intent>>,
    /// The exact tier has it already.
    pub is_copied: bool,
}

/// One lookup, with what is left of the time that it may wait for Redis and the database.
struct Search<'a> {
    engine: &'a Engine,
    query: &'a Query,
    began: Moment,
    patience: Duration,
    lookup: Lookup,
}

impl Engine {
    pub(crate) async fn look_up(&self, query: &Query) -> Lookup {
        let found = Found::Nothing(Reason::NothingStored);
        let lookup = Lookup { found, matched: None, timings: Timings::default(), was_unanswered: false };
        let mut search =
            Search { engine: self, query, began: now(), patience: self.cache.tier_deadline, lookup };
        let found = search.try_tiers().await.unwrap_or_else(|error| {
            let is_embedder = matches!(error, Error::Embedder(_));
            if is_embedder {
                self.metrics.count_error("embedder");
            }
            // The request's own line has the reason, and an outage must not double the log.
            if self.protection.database.check().is_ok()
                && !matches!(error, Error::Embedder(crate::EmbedError::Overloaded))
            {
                tracing::warn!(%error, kb = %query.kb.name, "a lookup failed, and counts as a miss");
            }
            Found::Nothing(if is_embedder { Reason::EmbedderUnavailable } else { Reason::StoreUnavailable })
        });
        Lookup { found, ..search.lookup }
    }

    /// `looked_up` is a moment before the intent was found to hold.
    pub(super) fn copy_of(&self, query: &Query, intent: &Intent, looked_up: Moment) -> AnswerCopy {
        let until = self.copies.expiry(&query.kb, looked_up, self.expiry(&query.kb, intent));
        let copy = AnswerCopy::new(&intent.answer, intent.id, query.kb.stamp(), intent.made.at, until);
        AnswerCopy { due: self.due(query, intent), ..copy }
    }
}

impl Search<'_> {
    async fn try_tiers(&mut self) -> Result<Found> {
        let Self { engine, query, .. } = *self;
        let copied =
            |copy, tier, reason| Found::Hit(Hit { copy, tier, reason, intent: None, is_copied: true });
        if let Some(faq) = query.literal() {
            let copy =
                AnswerCopy::new(&faq.answer, faq.intent, query.kb.stamp(), Moment::default(), Moment::NEVER);
            return Ok(copied(Arc::new(copy), Tier::Memory, Reason::FaqLiteral));
        }
        if let Some(reason) = query.withheld {
            return self.try_faqs(reason).await;
        }
        // A request that is going to the origin anyway needs the intent itself, which no copy holds.
        if !query.control.no_cache {
            let started = Instant::now();
            let copy = engine.copies.in_exact(query.key()).await;
            self.spend(Tier::Exact, started);
            if let Some(copy) = copy.filter(|copy| engine.may_reuse(query, copy)) {
                return Ok(copied(copy, Tier::Exact, Reason::SameQuestion));
            }
        }
        if let Some(intent) = self.wait(Tier::Exact, engine.db.intent_of(query.key())).await? {
            if query.is_behind(&intent) {
                return Ok(Found::Nothing(Reason::Voided));
            }
            if !query.may_be_given(intent.id) || intent.faq.as_ref().is_some_and(|faq| faq.exact_only) {
                return Ok(Found::Outside(intent.id));
            }
            if let Some(found) = self.examine(intent, None).await? {
                return Ok(found);
            }
        }
        match query.sharing.exact_only {
            Some(Reason::PerCustomer) => self.try_faqs(Reason::PerCustomer).await,
            Some(reason) => Ok(Found::Nothing(reason)),
            None => self.try_meaning().await,
        }
    }

    async fn try_meaning(&mut self) -> Result<Found> {
        let Self { engine, query, .. } = *self;
        let vector = match self.embed(&query.question).await? {
            Ok(vector) => vector,
            Err(reason) => return Ok(Found::Nothing(reason)),
        };
        let mut refusal = Reason::NothingStored;
        // A second round follows only when a newer FAQ has retired the first one's winner.
        for _ in 0..2 {
            self.lookup.matched = self.wait(Tier::Semantic, engine.match_question(query, &vector)).await?;
            let Some(vote) = &self.lookup.matched else { break };
            match vote.confidence() {
                Ok(confidence) => {
                    let by_meaning = ByMeaning {
                        question: query.question.clone(),
                        confidence,
                        audit_rate: vote.audit_rate(),
                    };
                    if let Some(found) = self.examine(vote.winner.intent.clone(), Some(by_meaning)).await? {
                        return Ok(found);
                    }
                }
                Err(reason) => {
                    refusal = reason;
                    break;
                }
            }
        }
        // Only now, so that a no-answer never outvotes a real one.
        let nearest_answer =
            self.lookup.matched.iter().flat_map(|vote| &vote.leaders).map(|it| it.cosine).fold(0.0, f32::max);
        let no_answer = engine.known_no_answer(query, &vector, nearest_answer);
        let (hit, was_unanswered) = self.wait(Tier::Semantic, no_answer).await?;
        self.lookup.was_unanswered = was_unanswered;
        Ok(hit.map_or(Found::Nothing(refusal), Found::Hit))
    }

    /// For a question that may share no generated answer. It is matched without its customer's details.
    async fn try_faqs(&mut self, otherwise: Reason) -> Result<Found> {
        let Self { engine, query, .. } = *self;
        let has_faqs = query.sharing.takes_curated && !query.kb.faqs.is_empty();
        let bare = Question::new(&query.kb.rules.detector.strip(query.question.text()));
        let Some(bare) = bare.ok().filter(|_| has_faqs && otherwise != Reason::FollowUp) else {
            return Ok(Found::Nothing(otherwise));
        };
        let bare = Query { question: bare, ..query.clone() };
        let (tier, reason) = (Tier::Semantic, Reason::SameIntent);
        if let Some(faq) = bare.literal().filter(|faq| !faq.exact_only) {
            let copy =
                AnswerCopy::new(&faq.answer, faq.intent, query.kb.stamp(), Moment::default(), Moment::NEVER);
            return Ok(Found::Hit(Hit { copy: Arc::new(copy), tier, reason, intent: None, is_copied: true }));
        }
        let Ok(vector) = self.embed(&bare.question).await? else { return Ok(Found::Nothing(otherwise)) };
        let vote = self.wait(Tier::Semantic, engine.match_faqs(&bare, &vector)).await?;
        let Some((Ok(confidence), vote)) = vote.map(|vote| (vote.confidence(), vote)) else {
            return Ok(Found::Nothing(otherwise));
        };
        let by_meaning = Some(ByMeaning { question: bare.question, confidence, audit_rate: 0.0 });
        let copy =
            Arc::new(AnswerCopy { by_meaning, ..engine.copy_of(query, &vote.winner.intent, self.began) });
        // Said to be copied, so that it never is.
        Ok(Found::Hit(Hit { copy, tier, reason, intent: None, is_copied: true }))
    }

    /// The inner error says why there is no semantic tier for this question.
    async fn embed(&mut self, question: &Question) -> Result<Result<Vector, Reason>> {
        self.engine.protection.database.check()?;
        let started = Instant::now();
        let embedding = self.engine.embed_question(&self.query.payer, question).await?;
        self.lookup.timings.embed = Some(started.elapsed());
        Ok(match embedding.truncated {
            true => Err(Reason::TooLong),
            false if self.engine.upkeep.is_reembedding(self.query.kb.id) => Err(Reason::Reembedding),
            false => Ok(embedding.vector),
        })
    }

    async fn examine(&mut self, mut intent: Intent, by_meaning: Option<ByMeaning>) -> Result<Option<Found>> {
        let Self { engine, query, .. } = *self;
        let (tier, reason) = if by_meaning.is_some() {
            (Tier::Semantic, Reason::SameIntent)
        } else {
            (Tier::Exact, Reason::SameQuestion)
        };
        let freshness = match engine.plain_freshness(query, &intent) {
            Some(freshness) => freshness,
            None => {
                // Outside the wait for the database, which a busy encoder must not be taken for.
                if query.sharing.takes_curated {
                    engine.embed_question(&query.payer, &intent.question).await?;
                }
                self.wait(tier, engine.recheck(query, &mut intent)).await?
            }
        };
        Ok(match freshness {
            Freshness::Retired => None,
            Freshness::Void(reason) => Some(Found::Void { intent, reason }),
            Freshness::Fresh => {
                let copy = Arc::new(AnswerCopy { by_meaning, ..engine.copy_of(query, &intent, self.began) });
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
        let done = self.engine.with_database(self.patience, work).await;
        self.spend(tier, started);
        done
    }

    fn spend(&mut self, tier: Tier, started: Instant) {
        let Timings { exact, semantic, .. } = &mut self.lookup.timings;
        *if tier == Tier::Exact { exact } else { semantic }.get_or_insert_default() += started.elapsed();
        self.patience = self.patience.saturating_sub(started.elapsed());
    }
}

impl Match {
    /// With which its winner is served, or why it is not.
    pub fn confidence(&self) -> Result<f32, Reason> {
        match self.verdict {
            _ if self.winner.barred => Err(Reason::Barred),
            _ if self.is_exact_only() => Err(Reason::ExactOnly),
            Verdict::Refuse(refusal) => Err(Reason::Refused(refusal)),
            Verdict::Serve { confidence } => Ok(confidence),
        }
    }
}
