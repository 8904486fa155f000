//! Whether a stored answer may still be served.

use askonce_core::{matching::Verdict, outcome::Reason, time::Moment};
use askonce_store::{Intent, now};

use super::Query;
use crate::{Engine, Result, resident::ResidentKb};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freshness {
    Fresh,
    Void(Reason),
    /// An FAQ written since answers its question, so the intent has been deleted.
    Retired,
}

impl Engine {
    pub(crate) fn expiry(&self, intent: &Intent) -> Moment {
        if intent.faq.is_some() {
            Moment::NEVER
        } else {
            intent.made.expires.min(intent.made.at + self.cache.max_stale)
        }
    }

    /// Void for everybody, whatever retrieval would say.
    pub(crate) fn void_reason(&self, kb: &ResidentKb, intent: &Intent) -> Option<Reason> {
        let is_bumped = intent.faq.is_none() && intent.made.version < kb.stamp().version;
        is_bumped.then_some(Reason::Voided).or((self.expiry(intent) <= now()).then_some(Reason::Expired))
    }

    pub(super) async fn freshness(&self, query: &Query, intent: &Intent) -> Result<Freshness> {
        if intent.faq.is_some() {
            return Ok(Freshness::Fresh);
        }
        if let Some(reason) = self.void_reason(&query.kb, intent) {
            return Ok(Freshness::Void(reason));
        }
        if !query.control.accepts_age(now().since(intent.made.at)) {
            return Ok(Freshness::Void(Reason::Expired));
        }
        let revision = query.kb.stamp().revision;
        if intent.made.revision >= revision {
            return Ok(Freshness::Fresh);
        }
        // Something was edited since. The answer stands if its origin would be given the same again.
        let canonical = Query { question: intent.question.clone(), ..query.clone() };
        if self.grounds(&canonical).await? != intent.made.grounds {
            return Ok(Freshness::Void(Reason::Voided));
        }
        if !canonical.origin.reads_faqs(&query.kb) && self.is_outranked(&canonical, intent).await? {
            self.db.retire(intent.id).await?;
            return Ok(Freshness::Retired);
        }
        // With vectors missing, a new FAQ could not have been seen, so the check must be made again.
        if !self.upkeep.is_reembedding(query.kb.id) {
            self.db.restamp(intent, revision).await?;
        }
        Ok(Freshness::Fresh)
    }

    /// An older FAQ had its chance when the answer was made, and lost.
    async fn is_outranked(&self, canonical: &Query, intent: &Intent) -> Result<bool> {
        if !canonical.sharing.takes_curated
            || canonical.kb.faqs.is_empty()
            || self.upkeep.is_reembedding(canonical.kb.id)
        {
            return Ok(false);
        }
        let embedding = self.embed_question(&canonical.payer(), &canonical.question).await?;
        if embedding.truncated {
            return Ok(false);
        }
        Ok(self.match_faqs(canonical, &embedding.vector).await?.is_some_and(|vote| {
            matches!(vote.verdict, Verdict::Serve { .. })
                && !vote.winner.barred
                && !vote.is_exact_only()
                && vote.winner.intent.made.revision > intent.made.revision
        }))
    }
}
