//! Gathers what the matching rules need from the database, and takes the vote.

use std::sync::Arc;

use askonce_core::{
    ids::{IntentId, PhrasingId},
    matching::{
        Assessment, Calibration, IntentProfile, NEIGHBOURS, Neighbour, Provenance, Share, Verdict, Vote,
    },
    scope::Scope,
    text::Wording,
    vector::Vector,
};
use askonce_store::{Candidate, Intent, Near, Phrasing, Space, StoreError};
use moka::sync::Cache;

use crate::{Engine, Result, learning::AUDIT_RATE_AFTER_CHANGE, pipeline::Query};

/// Phrasings whose analysis is kept, and again phrasings in kept profiles.
const ANALYSED_PHRASINGS: u64 = 30_000;
/// The most phrasings of one intent that its profile is built from.
pub(crate) const PROFILED_PHRASINGS: u32 = 2_000;
/// How many of the vote's leaders are kept for learning and for operators.
const LEADERS: usize = 5;

pub(crate) struct Analyses {
    wordings: Cache<PhrasingId, Arc<Wording>>,
    /// By intent, its `membership`, and the scope that it is seen from. With its number of phrasings.
    profiles: Cache<(IntentId, i64, Scope), (Arc<IntentProfile>, usize)>,
}

/// A vote and what was decided on it.
#[derive(Clone)]
pub(crate) struct Match {
    pub leaders: Vec<Leader>,
    pub winner: Candidate,
    pub assessment: Assessment,
    pub calibration: Arc<Calibration>,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Leader {
    pub share: Share,
    /// Of the question and this intent's nearest phrasing.
    pub cosine: f32,
}

impl Match {
    pub fn is_exact_only(&self) -> bool {
        self.winner.intent.faq.as_ref().is_some_and(|faq| faq.exact_only)
    }

    pub fn audit_rate(&self) -> f32 {
        let owed = if self.winner.intent.audits_owed > 0 { AUDIT_RATE_AFTER_CHANGE } else { 0.0 };
        self.calibration.audit_rate().max(owed)
    }
}

impl Analyses {
    pub async fn load() -> Self {
        let _ = tokio::task::spawn_blocking(|| Wording::of("怎麼申請退款 refunds")).await;
        let profiles = Cache::builder()
            .max_capacity(ANALYSED_PHRASINGS)
            .weigher(|_, (_, size): &(_, usize)| *size as u32 + 1);
        Self { wordings: Cache::new(ANALYSED_PHRASINGS), profiles: profiles.build() }
    }

    pub fn wording(&self, phrasing: &Phrasing) -> Arc<Wording> {
        self.wordings.get_with(phrasing.id, || Arc::new(Wording::of(phrasing.question.text())))
    }
}

impl Engine {
    /// Among the query's own scope and the FAQs that it may be given. `None` if they hold nothing.
    pub(crate) async fn match_question(&self, query: &Query, vector: &Vector) -> Result<Option<Match>> {
        let (mut nearest, curated) = tokio::try_join!(
            self.nearest(query, query.sharing.scope, vector),
            self.nearest_curated(query, vector)
        )?;
        nearest.extend(curated);
        self.vote(query, vector, nearest).await
    }

    /// Among the FAQs' own phrasings alone.
    pub(crate) async fn match_faqs(&self, query: &Query, vector: &Vector) -> Result<Option<Match>> {
        self.vote(query, vector, self.nearest_curated(query, vector).await?).await
    }

    pub(crate) async fn nearest_curated(
        &self,
        query: &Query,
        vector: &Vector,
    ) -> Result<Vec<Near<Phrasing>>, StoreError> {
        if !query.sharing.takes_curated || query.kb.faqs.is_empty() {
            return Ok(vec![]);
        }
        self.nearest(query, Scope::CURATED, vector).await
    }

    async fn nearest(
        &self,
        query: &Query,
        scope: Scope,
        vector: &Vector,
    ) -> Result<Vec<Near<Phrasing>>, StoreError> {
        self.db
            .nearest_phrasings(
                Space::of_phrasings(query.kb.id, scope, self.embeddings.id()),
                vector,
                NEIGHBOURS,
            )
            .await
    }

    async fn vote(
        &self,
        query: &Query,
        vector: &Vector,
        mut nearest: Vec<Near<Phrasing>>,
    ) -> Result<Option<Match>> {
        nearest.sort_by(|left, right| right.cosine.total_cmp(&left.cosine));
        // What was learned for a question is outranked once an FAQ with that very question begins to hold.
        let is_outranked =
            |it: &Phrasing| query.faq_with(&it.question).is_some_and(|faq| faq.intent != it.intent);
        nearest.retain(|near| query.may_be_given(near.item.intent) && !is_outranked(&near.item));
        nearest.truncate(NEIGHBOURS);
        let neighbour = |near: &Near<Phrasing>| Neighbour {
            intent: near.item.intent,
            wording: self.analyses.wording(&near.item),
            vector: near.vector.clone(),
        };
        let wording = Wording::of(query.question.text());
        let vote = Vote::take(&wording, vector, &nearest.iter().map(neighbour).collect::<Vec<_>>());
        let Some(best) = vote.leaders().first() else { return Ok(None) };
        // Gone only if it was merged or deleted in the last moment.
        let winner = self.db.candidate(query.kb.id, best.intent, query.question.key()).await?;
        let Some(winner) = winner.filter(|winner| !query.is_behind(&winner.intent)) else { return Ok(None) };

        let (profile, _) = self.profile(&winner.intent, query.sharing.scope).await?;
        let assessment = Assessment::of(&wording, &vote, &profile);
        let calibration = self.calibration(query).await?;
        let leader = |share: &Share| {
            let cosine =
                nearest.iter().find(|near| near.item.intent == share.intent).map_or(0.0, |near| near.cosine);
            Leader { share: *share, cosine }
        };
        let leaders = vote.leaders().iter().take(LEADERS).map(leader).collect();
        Ok(Some(Match { leaders, winner, verdict: calibration.decide(&assessment), assessment, calibration }))
    }

    /// With its number of phrasings. What an FAQ learned in one scope is no evidence in another.
    pub(crate) async fn profile(&self, intent: &Intent, scope: Scope) -> Result<(Arc<IntentProfile>, usize)> {
        let key = (intent.id, intent.membership, scope);
        if let Some(known) = self.analyses.profiles.get(&key) {
            return Ok(known);
        }
        let mut phrasings = self.db.phrasings(intent.id, PROFILED_PHRASINGS).await?;
        phrasings.retain(|phrasing| phrasing.is_curated() || phrasing.scope == scope);
        let provenance = match intent.faq {
            Some(_) => Provenance::Faq,
            None => Provenance::Generated { canonical: Arc::new(Wording::of(intent.question.text())) },
        };
        let wordings = phrasings.iter().map(|phrasing| self.analyses.wording(phrasing));
        let profile = (Arc::new(IntentProfile::of(provenance, wordings)), phrasings.len());
        self.analyses.profiles.insert(key, profile.clone());
        Ok(profile)
    }
}
