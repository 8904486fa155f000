//! Evidence from FAQs alone, so that they are served by meaning before any question has been judged.

use std::{collections::HashMap, sync::Arc};

use super::{Assessment, Coverage, IntentProfile, Neighbour, Observation, Provenance, Source, Vote, WINDOW};
use crate::{ids::IntentId, simd::vectorised};

/// Each gives up to two observations.
const MOST_REHEARSED: usize = WINDOW / 2;
/// So many that a vote is left after taking out a whole intent.
const NEAREST: usize = 192;

/// Asks the FAQs' phrasings of each other: as if each were a new question, and as if its FAQ were not stored.
///
/// Derived texts take no part: a model's phrasings would flatter a question that it had before it.
///
/// Gives at most [`WINDOW`] observations, and the same ones for the same phrasings in any order.
pub fn rehearse(phrasings: &[Neighbour]) -> Vec<Observation> {
    let mut shuffled: Vec<&Neighbour> = phrasings.iter().collect();
    shuffled.sort_by_key(|phrasing| phrasing.wording.fingerprint());
    let mut faqs: HashMap<IntentId, Vec<_>> = HashMap::new();
    for phrasing in &shuffled {
        faqs.entry(phrasing.intent).or_default().push(Arc::clone(&phrasing.wording));
    }
    let profiles: HashMap<_, _> =
        faqs.into_iter().map(|(faq, wordings)| (faq, IntentProfile::of(Provenance::Faq, wordings))).collect();

    let (mut observations, mut coverage) = (Vec::new(), Coverage::default());
    for phrasing in shuffled.iter().take(MOST_REHEARSED) {
        let nearest = nearest_others(phrasing, &shuffled);
        let mut ask = |source, neighbours: &[Neighbour]| {
            let vote = Vote::take(&phrasing.wording, &phrasing.vector, neighbours);
            let winner = vote.leaders().first()?;
            let profile = profiles[&winner.intent].without(&phrasing.wording);
            let assessment = Assessment::of(&phrasing.wording, &vote, &profile, coverage);
            if source == Source::PhrasingLeftOut {
                coverage.note(winner.weight);
            }
            Some(Observation { assessment, right: winner.intent == phrasing.intent, source })
        };
        let rivals: Vec<_> = nearest.iter().filter(|near| near.intent != phrasing.intent).cloned().collect();
        // A lone phrasing can only ever be matched wrongly, which would be evidence for one side alone.
        if rivals.len() < nearest.len() {
            observations.extend(ask(Source::PhrasingLeftOut, &nearest));
            observations.extend(ask(Source::IntentLeftOut, &rivals));
        }
    }
    observations
}

fn nearest_others(phrasing: &Neighbour, all: &[&Neighbour]) -> Vec<Neighbour> {
    let others = all.iter().filter(|other| !other.wording.is_same_text(&phrasing.wording));
    let mut scored = Vec::with_capacity(all.len());
    vectorised(
        #[inline(always)]
        || {
            for &other in others {
                scored.push((phrasing.vector.cosine(&other.vector), other));
            }
        },
    );
    if scored.len() > NEAREST {
        scored.select_nth_unstable_by(NEAREST, |left, right| right.0.total_cmp(&left.0));
    }
    scored.into_iter().take(NEAREST).map(|(_, near)| near.clone()).collect()
}
