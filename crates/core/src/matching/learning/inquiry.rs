//! Asking the judge which stored intents have a new answer, and asking again where its word surprises.
//!
//! A judge errs a few times in a hundred. Taken at its word, that alone would use up the budget and
//! split intents into duplicates that divide the vote. So where an opinion surprises, the judge is asked until
//! one side leads by two.

use std::cmp::Reverse;

use crate::{ids::IntentId, matching::Share};

/// How many of a vote's leaders the judge is asked about.
pub const CANDIDATES: usize = 5;

/// With this share of the vote, an intent is expected to have the answer.
const EXPECTED: f32 = 0.3;
/// With this share, one "same" is enough. A phrasing in the wrong intent goes on drawing its likes there.
const SURE: f32 = 0.6;
/// Merging two intents of this many phrasings takes a third "same": by mistake, it would give every question
/// of one the other's answer.
const ESTABLISHED: usize = 3;
/// After this many opinions on one intent, the majority decides.
const MOST_OPINIONS: i8 = 5;

/// One of the vote's leaders, as it is stored now.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub share: Share,
    pub is_faq: bool,
    pub phrasings: usize,
}

/// Whether an intent's answer says the same as the new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opinion {
    Same,
    Different,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Ask the judge about these in one call, and [`Inquiry::hear`] each opinion. A second opinion should
    /// be asked in other words or another order, and never answered from a cache.
    Ask {
        intents: Vec<IntentId>,
        second_opinion: bool,
    },
    Done(Lesson),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lesson {
    /// The intent that the phrasing joins. `None`: it founds its own.
    pub home: Option<IntentId>,
    /// Duplicates to merge into `home`. Never an FAQ.
    pub absorb: Vec<IntentId>,
    /// The first candidate has the answer: the label of this question's observation.
    pub top_was_right: bool,
}

#[derive(Clone, Debug)]
struct Case {
    candidate: Candidate,
    heard: i8,
    /// How many more of the opinions heard were "same" than "different".
    balance: i8,
    /// What needed no judge.
    settled: Option<Opinion>,
    needs_confirming: bool,
}

/// If a reply of the judge's cannot be read, drop the inquiry: it is no evidence.
#[derive(Clone, Debug)]
pub struct Inquiry {
    cases: Vec<Case>,
    is_audit: bool,
}

impl Inquiry {
    /// `candidates` come best first. Only the first [`CANDIDATES`] count.
    pub fn after_miss(candidates: impl IntoIterator<Item = Candidate>) -> Self {
        let mut cases: Vec<Case> = Vec::new();
        for candidate in candidates.into_iter().take(CANDIDATES) {
            // Two leaders may have been merged since the vote.
            match cases.iter_mut().find(|case| case.intent() == candidate.share.intent) {
                Some(case) => case.candidate.share.weight += candidate.share.weight,
                None => cases.push(Case {
                    candidate,
                    heard: 0,
                    balance: 0,
                    settled: None,
                    needs_confirming: false,
                }),
            }
        }
        Self { cases, is_audit: false }
    }

    /// The first candidate is the one that was served. The others are asked about only if it was wrong.
    pub fn after_hit(candidates: impl IntoIterator<Item = Candidate>) -> Self {
        Self { is_audit: true, ..Self::after_miss(candidates) }
    }

    /// Records what needs no judge: the texts are identical, or the model named the FAQ.
    pub fn settle(&mut self, intent: IntentId, opinion: Opinion) {
        for case in self.cases.iter_mut().filter(|case| case.intent() == intent) {
            case.settled = Some(opinion);
        }
    }

    pub fn hear(&mut self, intent: IntentId, opinion: Opinion) {
        for case in self.cases.iter_mut().filter(|case| case.intent() == intent) {
            case.heard += 1;
            case.balance += if opinion == Opinion::Same { 1 } else { -1 };
        }
    }

    /// Asks for a second opinion on this intent however expected the first was, unless it has had one.
    ///
    /// Do this before a phrasing takes over as canonical: one slip there gives a whole intent the wrong answer.
    pub fn confirm(&mut self, intent: IntentId) {
        for case in self.cases.iter_mut().filter(|case| case.intent() == intent) {
            case.needs_confirming = true;
        }
    }

    pub fn next_step(&self) -> Step {
        let served_stands = self.is_audit && self.cases.first().is_some_and(|top| !top.is_surely_different());
        let cases = if served_stands { &self.cases[..1] } else { &self.cases[..] };
        let matches: Vec<&Case> = cases.iter().filter(|case| case.is_same()).collect();
        let intents = |wanted: &dyn Fn(&Case) -> bool| -> Vec<IntentId> {
            cases.iter().filter(|case| wanted(case)).map(Case::intent).collect()
        };

        let unheard = intents(&|case| case.heard == 0 && case.settled.is_none());
        if !unheard.is_empty() && !matches.iter().any(|case| case.settled.is_some()) {
            return Step::Ask { intents: unheard, second_opinion: false };
        }
        let is_established = |case: &Case| case.candidate.phrasings >= ESTABLISHED;
        let is_large_merge = matches.iter().filter(|case| is_established(case)).count() > 1
            && matches.iter().any(|case| !case.candidate.is_faq);
        let doubted = intents(&|case| {
            let has = |share: f32| case.candidate.share.weight >= share || served_stands;
            let surprising = if case.is_same() { !has(SURE) || matches.len() > 1 } else { has(EXPECTED) };
            let needed = if case.is_same() && is_large_merge && is_established(case) {
                3
            } else if surprising || case.needs_confirming || case.heard > 1 {
                2
            } else {
                1
            };
            case.is_open() && case.heard > 0 && case.balance.abs() < needed
        });
        if !doubted.is_empty() {
            return Step::Ask { intents: doubted, second_opinion: true };
        }

        let faqs = matches.iter().filter(|case| case.candidate.is_faq);
        let largest = matches.iter().min_by_key(|case| Reverse(case.candidate.phrasings));
        let home = faqs.chain(largest).next().map(|case| case.intent());
        Step::Done(Lesson {
            home,
            absorb: intents(&|case| case.is_same() && !case.candidate.is_faq && Some(case.intent()) != home),
            top_was_right: cases.first().is_some_and(Case::is_same),
        })
    }
}

impl Case {
    fn intent(&self) -> IntentId {
        self.candidate.share.intent
    }

    fn is_open(&self) -> bool {
        self.settled.is_none() && self.heard < MOST_OPINIONS
    }

    fn is_same(&self) -> bool {
        self.settled.map_or(self.balance > 0, |opinion| opinion == Opinion::Same)
    }

    fn is_surely_different(&self) -> bool {
        !self.is_same() && (!self.is_open() || self.balance < -1)
    }
}
