//! Finds out which stored intents have the answer that the origin just gave.

use std::collections::HashMap;

use askonce_core::{
    answer::AnswerKind,
    ids::IntentId,
    matching::{
        Assessment, Observation, Share,
        learning::{CANDIDATES, Candidate, Inquiry, Lesson, Opinion, Step, takes_over},
    },
    text::Wording,
};
use askonce_store::{Counter, Intent};

use super::Job;
use crate::{
    Engine, Result,
    matcher::{Leader, Match},
    origin::Produced,
    pipeline::Query,
};

/// Below this cosine between two questions, equal answers may just be the same deflection.
const RELATED: f32 = 0.5;

/// A question whose true answer is known.
pub(super) struct Case {
    pub query: Query,
    pub truth: Produced,
    pub leaders: Vec<Leader>,
    /// How the first leader looked, if there was a vote.
    pub assessment: Option<Assessment>,
    /// Where the question was stored.
    pub own: Option<IntentId>,
}

/// An intent that is taken to be the answer without a vote.
pub(super) fn sole_leader(intent: IntentId) -> Vec<Leader> {
    vec![Leader { share: Share { intent, weight: 1.0 }, cosine: 1.0 }]
}

impl Engine {
    pub(crate) fn learn_from_miss(
        &self,
        query: &Query,
        matched: Option<Match>,
        left: Option<IntentId>,
        truth: &Produced,
        own: Option<IntentId>,
    ) {
        let (leaders, assessment) = match (matched, left) {
            (Some(matched), _) => (matched.leaders, Some(matched.assessment)),
            (None, Some(left)) => (sole_leader(left), None),
            (None, None) => return,
        };
        let truth = Produced { completion: None, ..truth.clone() };
        self.learning.enqueue(Job::Miss(Box::new(Case {
            query: query.clone(),
            truth,
            leaders,
            assessment,
            own,
        })));
    }

    pub(super) async fn study_miss(&self, case: Case) -> Result<()> {
        let Some(lesson) = self.inquire(&case, Inquiry::after_miss).await? else { return Ok(()) };
        if let Some(own) = case.own {
            self.settle_question(&case.query, own, &lesson).await?;
        }
        match case.assessment {
            Some(assessment) => {
                self.observe(&case.query, Observation::of_miss(assessment, lesson.top_was_right)).await
            }
            None => Ok(()),
        }
    }

    /// `None` if nothing can be concluded.
    pub(super) async fn inquire(
        &self,
        case: &Case,
        open: fn(Vec<Candidate>) -> Inquiry,
    ) -> Result<Option<Lesson>> {
        let Case { query, truth, leaders, .. } = case;
        if self.fleet.current(&query.kb).is_none_or(|kb| kb.stamp().version != query.kb.stamp().version) {
            return Ok(None);
        }
        if truth.answer.kind == AnswerKind::NoAnswer {
            return Ok(Some(Lesson { home: None, absorb: vec![], top_was_right: false }));
        }
        let mut profiles = HashMap::new();
        let barred = self.db.bars(query.question.key()).await?;
        let (mut candidates, mut intents, mut settled) = (vec![], HashMap::new(), vec![]);
        for (rank, leader) in leaders.iter().take(CANDIDATES).enumerate() {
            let Some(intent) = self.db.intent(query.kb.id, leader.share.intent).await? else {
                // The evidence is about the first leader, and is worthless without it.
                if rank == 0 {
                    return Ok(None);
                }
                continue;
            };
            let (profile, phrasings) = self.profile(&intent, query.sharing.scope).await?;
            profiles.insert(intent.id, profile);
            let share = Share { intent: intent.id, ..leader.share };
            candidates.push(Candidate { share, is_faq: intent.faq.is_some(), phrasings });
            settled
                .extend(plain_opinion(truth, &intent, leader, &barred).map(|opinion| (intent.id, opinion)));
            intents.insert(intent.id, intent);
        }
        let mut inquiry = open(candidates);
        for &(intent, opinion) in &settled {
            inquiry.settle(intent, opinion);
        }
        if self.learning.judge.is_none() {
            if settled.iter().any(|(_, opinion)| *opinion == Opinion::Same) {
                self.db.count(query.kb.id, Counter::RepeatedAnswers, 1).await?;
            } else if !self.can_compare_answers(query.kb.id).await? {
                return Ok(None);
            }
        }
        let (wording, mut is_confirmed) = (Wording::of(query.question.text()), false);
        loop {
            let (asked, second_opinion) = match inquiry.next_step() {
                Step::Done(lesson) => match lesson.home.filter(|_| !is_confirmed) {
                    // One slip here would give a whole intent the wrong answer.
                    Some(home) if takes_over(&wording, &profiles[&home]) => {
                        is_confirmed = true;
                        inquiry.confirm(home);
                        continue;
                    }
                    _ => return Ok(Some(lesson)),
                },
                Step::Ask { intents, second_opinion } => (intents, second_opinion),
            };
            let Some(judge) = &self.learning.judge else {
                asked.into_iter().for_each(|intent| inquiry.settle(intent, Opinion::Different));
                continue;
            };
            let stored: Vec<&Intent> = asked.iter().map(|id| &intents[id]).collect();
            let Some(opinions) =
                self.ask_judge(judge, query, &truth.answer.text, &stored, second_opinion).await?
            else {
                return Ok(None);
            };
            asked.into_iter().zip(opinions).for_each(|(intent, opinion)| inquiry.hear(intent, opinion));
        }
    }

    /// Without a judge, other words mean another answer only from an origin that is known to repeat itself.
    pub(crate) async fn can_compare_answers(&self, kb: askonce_core::ids::KbId) -> Result<bool> {
        Ok(self.learning.judge.is_some() || self.db.counted(kb, Counter::RepeatedAnswers).await? > 0)
    }
}

/// What needs no judge.
fn plain_opinion(truth: &Produced, intent: &Intent, leader: &Leader, barred: &[IntentId]) -> Option<Opinion> {
    if barred.contains(&intent.id) {
        return Some(Opinion::Different);
    }
    match truth.faq {
        Some(named) if named == intent.id => Some(Opinion::Same),
        Some(_) if intent.faq.is_some() => Some(Opinion::Different),
        _ => (leader.cosine >= RELATED && truth.answer.text.trim() == intent.answer.text.trim())
            .then_some(Opinion::Same),
    }
}
