//! Looks for a question in each tier in turn. It serves nothing and copies nothing.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use askonce_core::{
    matching::Verdict,
    outcome::{Reason, Tier},
    time::Moment,
};
use askonce_store::{Intent, StoreError};
use tokio::time::timeout;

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
}

pub(crate) enum Found {
    Hit(Hit),
    /// The question belongs to this intent, whose answer must be made again.
    Void {
        intent: Intent,
        reason: Reason,
    },
    Nothing(Reason),
}

pub(crate) struct Hit {
    pub copy: Arc<AnswerCopy>,
    pub tier: Tier,
    pub reason: Reason,
    /// Set if the hit came from the database, and so has no copy in any tier yet.
    pub intent: Option<Box<Intent>>,
}

/// What is left of the time that one question may wait for Redis and the database.
struct Patience(Duration);

impl Patience {
    async fn wait<T, E: Into<Error>>(
        &mut self,
        spent: &mut Option<Duration>,
        tier: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        let started = Instant::now();
        let answered = timeout(self.0, tier).await;
        self.0 = self.0.saturating_sub(started.elapsed());
        *spent.get_or_insert_default() += started.elapsed();
        answered.map_err(StoreError::from)?.map_err(Into::into)
    }
}

impl Engine {
    pub(crate) async fn look_up(&self, query: &Query) -> Lookup {
        let (mut matched, mut timings) = (None, Timings::default());
        let found = self.try_tiers(query, &mut matched, &mut timings).await.unwrap_or_else(|error| {
            tracing::warn!(%error, kb = %query.kb.name, "a lookup failed, and counts as a miss");
            let is_embedder = matches!(error, Error::Embedder(_));
            Found::Nothing(if is_embedder { Reason::EmbedderUnavailable } else { Reason::StoreUnavailable })
        });
        Lookup { found, matched, timings }
    }

    async fn try_tiers(
        &self,
        query: &Query,
        matched: &mut Option<Match>,
        timings: &mut Timings,
    ) -> Result<Found> {
        if let Some(faq) = query.literal() {
            let (answer, stamp) = (Arc::clone(&faq.answer), query.kb.stamp());
            let (made, until) = (Moment::default(), Moment::NEVER);
            let copy =
                Arc::new(AnswerCopy { answer, intent: faq.intent, stamp, made, until, by_meaning: None });
            return Ok(Found::Hit(Hit {
                copy,
                tier: Tier::Memory,
                reason: Reason::FaqLiteral,
                intent: None,
            }));
        }
        let mut patience = Patience(self.cache.tier_deadline);
        // A request that is going to the origin anyway needs the intent itself, which no copy holds.
        if !query.control.no_cache {
            let in_exact = async { Ok::<_, Error>(self.copies.in_exact(query.key()).await) };
            if let Some(copy) =
                patience.wait(&mut timings.exact, in_exact).await?.filter(|copy| query.accepts(copy))
            {
                return Ok(Found::Hit(Hit {
                    copy,
                    tier: Tier::Exact,
                    reason: Reason::SameQuestion,
                    intent: None,
                }));
            }
        }
        if let Some(intent) = patience.wait(&mut timings.exact, self.db.intent_of(query.key())).await? {
            let freshness = patience.wait(&mut timings.exact, self.freshness(query, &intent)).await?;
            if let Some(found) = self.found(query, intent, freshness, None) {
                return Ok(found);
            }
        }
        if let Some(reason) = query.sharing.exact_only {
            return Ok(Found::Nothing(reason));
        }

        let started = Instant::now();
        let embedding = self.embed_question(&query.payer(), &query.question).await?;
        timings.embed = Some(started.elapsed());
        if embedding.truncated {
            return Ok(Found::Nothing(Reason::TooLong));
        }
        if self.upkeep.is_reembedding(query.kb.id) {
            return Ok(Found::Nothing(Reason::Reembedding));
        }
        // A second round follows only when a newer FAQ has retired the first one's winner.
        for _ in 0..2 {
            let vote = self.match_question(query, &embedding.vector);
            *matched = patience.wait(&mut timings.semantic, vote).await?;
            let Some(vote) = matched else { break };
            let confidence = match vote.verdict {
                _ if vote.winner.barred => return Ok(Found::Nothing(Reason::Barred)),
                _ if vote.is_exact_only() => return Ok(Found::Nothing(Reason::ExactOnly)),
                Verdict::Refuse(refusal) => return Ok(Found::Nothing(Reason::Refused(refusal))),
                Verdict::Serve { confidence } => confidence,
            };
            let intent = vote.winner.intent.clone();
            let by_meaning =
                ByMeaning { question: query.question.clone(), confidence, audit_rate: vote.audit_rate() };
            let freshness = patience.wait(&mut timings.semantic, self.freshness(query, &intent)).await?;
            if let Some(found) = self.found(query, intent, freshness, Some(by_meaning)) {
                return Ok(found);
            }
        }
        Ok(Found::Nothing(Reason::NothingStored))
    }

    fn found(
        &self,
        query: &Query,
        intent: Intent,
        freshness: Freshness,
        by_meaning: Option<ByMeaning>,
    ) -> Option<Found> {
        let (tier, reason) = match (freshness, &by_meaning) {
            (Freshness::Retired, _) => return None,
            (Freshness::Void(reason), _) => return Some(Found::Void { intent, reason }),
            (Freshness::Fresh, Some(_)) => (Tier::Semantic, Reason::SameIntent),
            (Freshness::Fresh, None) => (Tier::Exact, Reason::SameQuestion),
        };
        let copy = AnswerCopy {
            answer: Arc::clone(&intent.answer),
            intent: intent.id,
            stamp: query.kb.stamp(),
            made: intent.made.at,
            until: self.copies.expiry(self.expiry(&intent)),
            by_meaning,
        };
        Some(Found::Hit(Hit { copy: Arc::new(copy), tier, reason, intent: Some(Box::new(intent)) }))
    }
}
