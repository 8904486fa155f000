//! Which phrasing speaks for an intent. Its answer is the one served, so it should be the plainest.

use crate::{
    matching::{IntentProfile, Provenance, comparison::is_part_of},
    text::Wording,
};

/// Whether `joining` and its answer replace the canonical question and answer of the intent it joins.
///
/// `profile` is the intent's before the join. The newcomer must be plainer and bring no content of its own,
/// so it cannot carry an instruction in. An FAQ keeps its question and answer.
pub fn takes_over(joining: &Wording, profile: &IntentProfile) -> bool {
    let Provenance::Generated { canonical } = profile.provenance() else { return false };
    let size = |wording: &Wording| (wording.content().count(), wording.length());
    let recurs = joining.content().next().is_some() && joining.content().all(|term| profile.knows(term));
    recurs && (is_part_of(joining, canonical) || size(joining) < size(canonical))
}
