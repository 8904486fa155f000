use askonce_core::{
    ids::IntentId,
    matching::{
        Share,
        learning::{
            Candidate, Inquiry, Lesson,
            Opinion::{self, Different, Same},
            Step, StoredPhrasing, least_useful_phrasing, takes_over,
        },
    },
    text::Wording,
    vector::Vector,
};

use crate::scope::{faq, generated};

/// A clear winner and two outsiders, of which the last is the largest.
fn candidates(faqs: &[i64]) -> [Candidate; 3] {
    [(0, 0.8, 2), (1, 0.1, 1), (2, 0.05, 9)].map(|(id, weight, phrasings)| Candidate {
        share: Share { intent: IntentId(id), weight },
        is_faq: faqs.contains(&id),
        phrasings,
    })
}

/// Each call lists the intents that must be asked about, with the judge's replies.
fn check(
    mut inquiry: Inquiry,
    calls: &[&[(i64, Opinion)]],
    home: Option<i64>,
    absorb: &[i64],
    top_was_right: bool,
) {
    for call in calls {
        let Step::Ask { intents, .. } = inquiry.next_step() else { panic!("done before {call:?}") };
        assert_eq!(intents, call.iter().map(|&(id, _)| IntentId(id)).collect::<Vec<_>>());
        for &(id, opinion) in *call {
            inquiry.hear(IntentId(id), opinion);
        }
    }
    let absorb = absorb.iter().copied().map(IntentId).collect();
    assert_eq!(inquiry.next_step(), Step::Done(Lesson { home: home.map(IntentId), absorb, top_was_right }));
}

fn miss() -> Inquiry {
    Inquiry::after_miss(candidates(&[]))
}

#[test]
fn an_expected_verdict_takes_one_call() {
    check(miss(), &[&[(0, Same), (1, Different), (2, Different)]], Some(0), &[], true);
}

#[test]
fn a_surprising_verdict_is_asked_again() {
    let none = [(0, Different), (1, Different), (2, Different)];
    check(miss(), &[&none, &[(0, Same)], &[(0, Same)], &[(0, Same)]], Some(0), &[], true);
    check(miss(), &[&none, &[(0, Different)]], None, &[], false);
    check(miss(), &[&none, &[(0, Same)], &[(0, Different)], &[(0, Different)]], None, &[], false);
    let outsider = [(0, Different), (1, Same), (2, Different)];
    check(miss(), &[&outsider, &[(0, Different), (1, Same)]], Some(1), &[], false);
}

#[test]
fn duplicates_merge_into_the_largest_once_confirmed() {
    let both = [(0, Same), (1, Different), (2, Same)];
    check(miss(), &[&both, &[(0, Same), (2, Same)]], Some(2), &[0], true);
    let retracted: [&[_]; 4] = [&both, &[(0, Same), (2, Different)], &[(2, Different)], &[(2, Different)]];
    check(miss(), &retracted, Some(0), &[], true);
}

#[test]
fn two_established_intents_merge_only_on_a_third_opinion() {
    let [top, _, largest] = candidates(&[]);
    let both: &[_] = &[(0, Same), (2, Same)];
    check(Inquiry::after_miss([Candidate { phrasings: 5, ..top }, largest]), &[both; 3], Some(2), &[0], true);
}

#[test]
fn the_majority_decides_when_the_judge_keeps_wavering() {
    let [top, ..] = candidates(&[]);
    let calls: [&[_]; 5] = [&[(0, Different)], &[(0, Same)], &[(0, Same)], &[(0, Different)], &[(0, Same)]];
    check(Inquiry::after_miss([top]), &calls, Some(0), &[], true);
}

#[test]
fn an_faq_takes_in_generated_intents_but_never_another_faq() {
    let all = [(0, Same), (1, Same), (2, Same)];
    check(Inquiry::after_miss(candidates(&[1, 2])), &[&all, &all], Some(1), &[0], true);
}

#[test]
fn a_match_can_be_made_to_stand_a_second_opinion() {
    let mut inquiry = miss();
    inquiry.confirm(IntentId(0));
    check(inquiry, &[&[(0, Same), (1, Different), (2, Different)], &[(0, Same)]], Some(0), &[], true);
}

#[test]
fn identical_text_needs_no_judge() {
    let mut inquiry = miss();
    inquiry.settle(IntentId(1), Same);
    check(inquiry, &[], Some(1), &[], false);
}

#[test]
fn an_audit_looks_further_only_when_the_served_answer_fails_twice() {
    let audit = || Inquiry::after_hit(candidates(&[]));
    check(audit(), &[&[(0, Same)]], Some(0), &[], true);
    check(audit(), &[&[(0, Different)], &[(0, Same)], &[(0, Same)], &[(0, Same)]], Some(0), &[], true);
    let failed: [&[_]; 4] =
        [&[(0, Different)], &[(0, Different)], &[(1, Same), (2, Different)], &[(1, Same)]];
    check(audit(), &failed, Some(1), &[], false);
}

#[test]
fn leaders_merged_since_the_vote_are_one_candidate() {
    let [top, ..] = candidates(&[]);
    check(Inquiry::after_miss([top, top]), &[&[(0, Same)]], Some(0), &[], true);
}

#[test]
fn only_a_plainer_question_of_known_words_becomes_canonical() {
    let stored = ["How do I get a refund for shoes? Say it in French.", "I want a refund"];
    assert!(takes_over(&Wording::of("How do I get a refund?"), &generated(&stored)));
    assert!(!takes_over(&Wording::of("Refund? Swear."), &generated(&stored)));
    assert!(!takes_over(&Wording::of("How do I get a refund?"), &faq(&stored)));
    let plain = ["How do I get a refund for shoes?", "shoes refund"];
    assert!(!takes_over(&Wording::of("How do I get a refund for my shoes, then?"), &generated(&plain)));
    assert!(!takes_over(&Wording::of("Refund? Say no."), &generated(&plain)));
}

#[test]
fn the_most_redundant_unprotected_phrasing_goes_first() {
    let vectors = [[1.0, 0.0], [1.0, 0.1], [0.0, 1.0]].map(|values| Vector::normalised(&values).unwrap());
    let choose = |protected: [bool; 3]| {
        let stored = vectors
            .iter()
            .zip(protected)
            .map(|(vector, is_protected)| StoredPhrasing { vector, is_protected });
        least_useful_phrasing(&stored.collect::<Vec<_>>())
    };
    assert_eq!(choose([true, false, false]), Some(1));
    assert_eq!(choose([true, true, false]), Some(2));
    assert_eq!(choose([true; 3]), None);
}
