//! Whether what a lookup found is served, or the origin is asked, and where its answer then belongs.

use std::sync::Arc;

use askonce_core::{ids::IntentId, outcome::Reason};

use super::{
    fill::{Miss, Placement},
    lookup::{Found, Hit, Lookup},
};
use crate::{
    error::{Error, Result},
    matcher::Match,
    query::Query,
    response::Timings,
};

pub(super) enum Plan {
    Serve {
        hit: Hit,
        matched: Option<Box<Match>>,
        timings: Timings,
    },
    /// The question's intent is void. Its canonical question is asked, or one wrong match would overwrite
    /// everybody's answer.
    Refill {
        canonical: Arc<Query>,
        intent: IntentId,
    },
    Fill(Miss),
}

impl Plan {
    pub fn of(query: &Arc<Query>, lookup: Lookup, may_refill: bool) -> Result<Self> {
        let (Lookup { found, matched, timings, was_unanswered, .. }, policy) = (lookup, query.policy());
        let new = |matched: Option<Match>, leaving| Placement::New {
            matched: matched.map(Into::into),
            leaving,
            was_unanswered,
        };
        let (reason, placement) = match (found, policy.forced) {
            (Found::Hit(hit), None) => {
                return Ok(Self::Serve { hit, matched: matched.map(Box::new), timings });
            }
            _ if !policy.may_ask_origin => return Err(Error::NotCached),
            (Found::Hit(hit), Some(forced)) => {
                (forced, Placement::Beside { hit, matched: matched.map(Box::new) })
            }
            (Found::Void { intent, reason }, _) if intent.question.key() == query.question.key() => {
                (reason, Placement::Replacing(intent))
            }
            (Found::Void { intent, reason }, forced) => match query.asking(&intent.question) {
                Some(canonical) if may_refill && forced.is_none() && canonical.literal().is_none() => {
                    return Ok(Self::Refill { canonical, intent: intent.id });
                }
                _ => (reason, new(matched, Some(intent.id))),
            },
            (Found::Outside(faq), _) => (Reason::NothingStored, new(matched, Some(faq))),
            (Found::Nothing(reason), _) => (reason, new(matched, None)),
        };
        Ok(Self::Fill(Miss { reason: policy.forced.unwrap_or(reason), placement, timings }))
    }
}
