//! The verified tier: what the vote was unsure of is put to the verifier before the origin.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use askonce_core::{
    matching::Verification,
    outcome::{Purpose, Reason},
};
use tokio::time::timeout;

use super::{
    lookup::{Found, Lookup, Tiers},
    single_flight::Flight,
};
use crate::{
    access::Limits,
    error::Result,
    query::{Query, policy::Matches},
    verifier::Verifier,
};

/// From this cosine on, a question may well reword one whose answer is being generated.
const MAY_REWORD: f32 = 0.7;
/// How long it waits for that answer.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct VerifiedTier {
    pub verifier: Arc<Verifier>,
    pub limits: Arc<Limits>,
}

impl VerifiedTier {
    /// Gives the lookup back with a hit in it, or with what the verifier said for the learner.
    pub(super) async fn reconsider(
        &self,
        tiers: &Tiers,
        (mut query, mut lookup): (Arc<Query>, Lookup),
        flight: Option<&Flight>,
    ) -> Result<(Arc<Query>, Lookup)> {
        if !is_open(&query, &lookup) || !self.verifier.is_awaited(query.kb.id).await {
            return Ok((query, lookup));
        }
        let flight = flight.filter(|_| self.verifier.is_ready(query.kb.id));
        let nearest =
            lookup.matched.iter().flat_map(|it| &it.leaders).map(|it| it.cosine).fold(MAY_REWORD, f32::max);
        if let Some(earlier) =
            flight.zip(lookup.vector.as_ref()).and_then(|(it, vector)| it.follow(vector, nearest))
        {
            let _waiting = tiers.metrics.waiting();
            let _ = timeout(LONGEST_WAIT, earlier.result(None)).await;
            (query, lookup) = tiers.look_up_currently(query.up_to_date(&tiers.snapshots)?, None).await?;
        }
        let Some(matched) = lookup.matched.as_ref().filter(|_| is_open(&query, &lookup)) else {
            return Ok((query, lookup));
        };
        let candidates = self.verifier.candidates(&query, &matched.leaders).await.unwrap_or_default();
        if candidates.is_empty() {
            return Ok((query, lookup));
        }
        self.limits.count_miss(&query.metadata.caller).await?;
        let (started, began) = (Instant::now(), tiers.clock.now());
        let said = self
            .verifier
            .verify(&query, &matched.leaders, &candidates, self.verifier.config.verifier_deadline)
            .await;
        let said = said.unwrap_or_default();
        lookup.timings.verified = Some(started.elapsed());

        let mut hit = None;
        if let Some(Verification::Picked(id, conviction)) = said
            && let Some(intent) = candidates.into_iter().find(|it| it.id == id)
            && let Some(confidence) =
                self.verifier.trust(query.kb.id).await.ok().and_then(|it| it.confidence(conviction))
        {
            hit = tiers.hit_of_pick(&query, intent, confidence, began).await;
        }
        // The knowledge base may have changed during the call.
        let current = query.up_to_date(&tiers.snapshots)?;
        match hit {
            Some(hit) if current.kb.fence.admits(hit.copy.stamp, query.question.key(), hit.copy.intent) => {
                lookup.found = Found::Hit(hit)
            }
            Some(_) => return Ok((current, lookup)),
            None => {}
        }
        lookup.matched.iter_mut().for_each(|matched| matched.verification = said);
        Ok((current, lookup))
    }
}

/// Whether only doubt stands between the question and a stored answer, and a model may be paid to settle it.
fn is_open(query: &Query, lookup: &Lookup) -> bool {
    let policy = query.policy();
    matches!(lookup.found, Found::Nothing(Reason::Refused(_) | Reason::NothingStored))
        && policy.matches == Matches::Everything
        && policy.forced.is_none()
        && policy.may_ask_origin
        && query.purpose == Purpose::Answer
}
