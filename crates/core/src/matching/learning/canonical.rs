//! Which phrasing speaks for an intent. Its answer is the one served, so it should be the plainest.

use crate::{
    matching::{IntentProfile, Provenance, comparison::is_part_of},
    text::Wording,
};

/// Whether `joining` and its answer replace the canonical question and answer of the intent it joins.
///
/// `profile` is the intent's before the join. The newcomer must be plainer and bring neither content nor a
/// clause of its own, which leaves little room for an instruction. An FAQ keeps its question and answer.
/// Have the judge [confirm](super::Inquiry::confirm) the match first.
pub fn takes_over(joining: &Wording, profile: &IntentProfile) -> bool {
    let Provenance::Generated { canonical } = profile.provenance() else { return false };
    let size = |wording: &Wording| (wording.content().count(), wording.length());
    let is_known = joining.content().chain(joining.light()).all(|term| profile.knows(term));
    let is_one_clause = joining.clauses() == 1 && joining.content().all(|term| profile.knows(term));
    let recurs = joining.content().next().is_some() && (is_known || is_one_clause);
    recurs && (is_part_of(joining, canonical) || size(joining) < size(canonical))
}
