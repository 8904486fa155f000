//! Whether a stored answer may still be served.

use askonce_core::{outcome::Reason, question::Question, refresh::Schedule, settings::Keeping, time::Moment};
use askonce_store::{Intent, now};

use super::Query;
use crate::{Engine, Result, resident::ResidentKb};

/// The expiry of an answer that was purged.
const PURGED: Moment = Moment(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freshness {
    Fresh,
    Void(Reason),
    /// An FAQ written since answers its question, so the intent has been deleted.
    Retired,
}

impl Engine {
    pub(crate) fn schedule(&self, kb: &ResidentKb, question: &Question) -> Schedule {
        let crate::CacheConfig { refresh_after, refresh_min_hits, max_stale, ttl_jitter: jitter, .. } =
            self.cache;
        kb.settings.schedule(
            kb.topic(question),
            Schedule { refresh_after, refresh_min_hits, max_stale, jitter, pays: true },
        )
    }

    pub(crate) fn expiry(&self, kb: &ResidentKb, intent: &Intent) -> Moment {
        match intent.faq {
            Some(_) => Moment::NEVER,
            None => intent.made.expires.min(intent.made.at + self.schedule(kb, &intent.question).max_stale),
        }
    }

    /// Its logical expiry.
    pub(super) fn due(&self, query: &Query, intent: &Intent) -> Moment {
        if intent.faq.is_some() {
            return Moment::NEVER;
        }
        let schedule = self.schedule(&query.kb, &intent.question);
        let can_be_refreshed = schedule.pays || query.origin.reads_faqs(&query.kb);
        if can_be_refreshed {
            schedule.due(intent.id, intent.made.at, intent.doublings)
        } else {
            Moment::NEVER
        }
    }

    /// Void for everybody, whatever retrieval would say.
    pub(crate) fn void_reason(&self, kb: &ResidentKb, intent: &Intent) -> Option<Reason> {
        let is_voided = intent.faq.is_none()
            && (intent.made.stamp.version < kb.stamp().version
                || intent.made.expires == PURGED
                || kb.fence.has_voided(intent.made.stamp, intent.question.key(), intent.id)
                || kb.topic(&intent.question).is_some_and(|topic| topic.cache != Keeping::Store));
        is_voided.then_some(Reason::Voided).or((self.expiry(kb, intent) <= now()).then_some(Reason::Expired))
    }

    /// Whether the answer is merely old, and so better than a fallback text. A voided one never is.
    pub(crate) fn is_stale_candidate(&self, query: &Query, intent: &Intent) -> bool {
        let Some(kb) = self.fleet.current(&query.kb) else { return false };
        self.void_reason(&kb, intent) == Some(Reason::Expired)
            && is_checked(&kb, intent)
            && query.control.accepts_age(now().since(intent.made.at))
    }

    /// `None` if something was edited since the answer was made, so that only [`Self::recheck`] can tell.
    pub(super) fn plain_freshness(&self, query: &Query, intent: &Intent) -> Option<Freshness> {
        let is_too_old = || !query.control.accepts_age(now().since(intent.made.at));
        match self.void_reason(&query.kb, intent) {
            _ if intent.faq.is_some() => Some(Freshness::Fresh),
            Some(reason) => Some(Freshness::Void(reason)),
            None if is_too_old() => Some(Freshness::Void(Reason::Expired)),
            None => is_checked(&query.kb, intent).then_some(Freshness::Fresh),
        }
    }

    /// The answer stands if its origin would be given the same again.
    pub(super) async fn recheck(&self, query: &Query, intent: &mut Intent) -> Result<Freshness> {
        let (canonical, began) = (Query { question: intent.question.clone(), ..query.clone() }, now());
        if self.grounds(&canonical).await? != intent.made.grounds {
            return Ok(Freshness::Void(Reason::Voided));
        }
        if !canonical.origin.reads_faqs(&query.kb) && self.is_outranked(&canonical, intent).await? {
            self.db.retire(intent.id).await?;
            return Ok(Freshness::Retired);
        }
        // With vectors missing, a new FAQ could not have been seen, so the check must be made again.
        if !self.upkeep.is_reembedding(query.kb.id) {
            self.db.restamp(intent, query.kb.stamp().revision, began).await?;
            (intent.made.stamp.revision, intent.checked) = (query.kb.stamp().revision, began);
        }
        Ok(Freshness::Fresh)
    }

    /// An older FAQ had its chance when the answer was made, and lost, unless it has begun to hold since.
    async fn is_outranked(&self, canonical: &Query, intent: &Intent) -> Result<bool> {
        let kb = &canonical.kb;
        if !canonical.sharing.takes_curated || kb.faqs.is_empty() || self.upkeep.is_reembedding(kb.id) {
            return Ok(false);
        }
        let embedding = self.embed_question(&canonical.payer, &canonical.question).await?;
        if embedding.truncated {
            return Ok(false);
        }
        let has_turned = kb.faqs.next_turning_point(intent.checked) <= now();
        Ok(self.match_faqs(canonical, &embedding.vector).await?.is_some_and(|vote| {
            vote.confidence().is_ok()
                && (has_turned || vote.winner.intent.made.stamp.revision > intent.made.stamp.revision)
        }))
    }
}

fn is_checked(kb: &ResidentKb, intent: &Intent) -> bool {
    intent.made.stamp.revision >= kb.stamp().revision && now() < kb.faqs.next_turning_point(intent.checked)
}
