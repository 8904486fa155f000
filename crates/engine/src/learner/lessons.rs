//! Finds out which stored intents have the answer that the origin just gave, and gathers the question with them.

use std::{collections::HashMap, sync::Arc};

use askonce_core::{
    answer::AnswerKind,
    ids::IntentId,
    matching::{
        Observation, Share,
        learning::{
            CANDIDATES, Candidate, Inquiry, JudgeCandidate, JudgePrompt, Lesson, Opinion, Step, takes_over,
        },
    },
    text::Wording,
};
use askonce_store::{Counter, Intent};

use super::{
    Learner,
    queue::{Case, Job},
};
use crate::{
    error::Result,
    matcher::{Leader, Match},
    origins::Produced,
    query::Query,
};

/// Below this cosine between two questions, equal answers may just be the same deflection.
const RELATED: f32 = 0.5;

impl Case {
    /// Without a vote, `otherwise` is taken to be its winner.
    pub fn new(
        query: Arc<Query>,
        truth: &Produced,
        matched: Option<Match>,
        otherwise: Option<IntentId>,
    ) -> Option<Self> {
        let (leaders, assessment) = match matched {
            Some(matched) => (matched.leaders, Some(matched.assessment)),
            None => (vec![Leader { share: Share { intent: otherwise?, weight: 1.0 }, cosine: 1.0 }], None),
        };
        Some(Self { query, truth: truth.without_completion(), leaders, assessment })
    }
}

impl Learner {
    /// The question has `left` one intent, and was stored in its `own`.
    pub fn learn_from_miss(
        &self,
        query: &Arc<Query>,
        matched: Option<Match>,
        left: Option<IntentId>,
        truth: &Produced,
        own: Option<IntentId>,
    ) {
        if let Some(case) = Case::new(Arc::clone(query), truth, matched, left) {
            self.work.queue.push(Job::Miss(Box::new(case), own));
        }
    }

    pub(super) async fn study_miss(&self, case: Case, own: Option<IntentId>) -> Result<()> {
        let Some(lesson) = self.inquire(&case, Inquiry::after_miss).await? else { return Ok(()) };
        if let Some(own) = own {
            self.gather(&case.query, own, &lesson).await?;
        }
        let Some(assessment) = case.assessment else { return Ok(()) };
        let observation = Observation::of_miss(assessment, lesson.top_was_right);
        self.matcher.calibrations.observe(case.query.kb.id, case.query.sharing, observation).await
    }

    /// `None` if nothing can be concluded.
    pub(super) async fn inquire(
        &self,
        case: &Case,
        open: fn(Vec<Candidate>) -> Inquiry,
    ) -> Result<Option<Lesson>> {
        let Case { query, truth, leaders, .. } = case;
        if self.snapshots.current(&query.kb).is_none_or(|kb| kb.stamp().version != query.kb.stamp().version) {
            return Ok(None);
        }
        if truth.answer.kind == AnswerKind::NoAnswer {
            return Ok(Some(Lesson { home: None, absorb: vec![], top_was_right: false }));
        }
        let barred = self.storage.db.bars(query.question.key()).await?;
        let (mut candidates, mut known, mut settled) = (vec![], HashMap::new(), vec![]);
        for (rank, leader) in leaders.iter().take(CANDIDATES).enumerate() {
            let Some(intent) = self.answers.intent(query.kb.id, leader.share.intent).await? else {
                // The evidence is about the first leader, and is worthless without it.
                if rank == 0 {
                    return Ok(None);
                }
                continue;
            };
            let (profile, phrasings) = self.matcher.profile(&intent, query.sharing.scope).await?;
            let share = Share { intent: intent.id, ..leader.share };
            candidates.push(Candidate { share, is_faq: intent.faq.is_some(), phrasings });
            settled
                .extend(plain_opinion(truth, &intent, leader, &barred).map(|opinion| (intent.id, opinion)));
            known.insert(intent.id, (intent, profile));
        }
        let mut inquiry = open(candidates);
        for &(intent, opinion) in &settled {
            inquiry.settle(intent, opinion);
        }
        if self.judge.is_none() {
            if settled.iter().any(|(_, opinion)| *opinion == Opinion::Same) {
                self.storage.db.count(query.kb.id, Counter::RepeatedAnswers, 1).await?;
            } else if !self.can_compare_answers(query.kb.id).await? {
                return Ok(None);
            }
        }
        let (wording, mut is_confirmed) = (Wording::of(query.question.text()), false);
        loop {
            let (asked, second_opinion) = match inquiry.next_step() {
                Step::Done(lesson) => match lesson.home.filter(|_| !is_confirmed) {
                    // One slip here would give a whole intent the wrong answer.
                    Some(home) if takes_over(&wording, &known[&home].1) => {
                        is_confirmed = true;
                        inquiry.confirm(home);
                        continue;
                    }
                    _ => return Ok(Some(lesson)),
                },
                Step::Ask { intents, second_opinion } => (intents, second_opinion),
            };
            let Some(judge) = &self.judge else {
                asked.into_iter().for_each(|intent| inquiry.settle(intent, Opinion::Different));
                continue;
            };
            let stored = asked.iter().map(|id| &known[id].0).map(|intent| JudgeCandidate {
                question: intent.question.text(),
                answer: self.answers.void_reason(&query.kb, intent).is_none().then_some(&intent.answer.text),
                is_faq: intent.faq.is_some(),
            });
            let (question, answer) = (query.question.text(), &truth.answer.text);
            let prompt = JudgePrompt { question, answer, stored: stored.collect(), second_opinion };
            if !self.may_spend(query).await? {
                return Ok(None);
            }
            let Some(opinions) = judge.ask(&prompt, &query.payer()).await? else { return Ok(None) };
            asked.into_iter().zip(opinions).for_each(|(intent, opinion)| inquiry.hear(intent, opinion));
        }
    }

    /// Moves a question to the intent that has its answer, and merges that intent's duplicates.
    pub(super) async fn gather(&self, query: &Query, own: IntentId, lesson: &Lesson) -> Result<()> {
        let (kb, home) = (query.kb.id, lesson.home.unwrap_or(own));
        for &source in [own].iter().chain(&lesson.absorb).filter(|source| **source != home) {
            // Read each time: other workers and instances merge too.
            if let (Some(source), Some(target)) =
                tokio::try_join!(self.answers.intent(kb, source), self.answers.intent(kb, home))?
            {
                self.absorb(query, &source, &target).await?;
            }
        }
        self.answers.trim(kb, home).await
    }

    async fn absorb(&self, query: &Query, source: &Intent, target: &Intent) -> Result<()> {
        // The lesson is about the FAQ as it was.
        if source.id == target.id || source.faq.is_some() || query.is_behind(target) {
            return Ok(());
        }
        let is_void = |intent| self.answers.void_reason(&query.kb, intent).is_some();
        let (wording, scope) = (Wording::of(source.question.text()), query.sharing.scope);
        let mut take_over =
            !is_void(source) && takes_over(&wording, &self.matcher.profile(target, scope).await?.0);
        // Where the canonical question cannot be asked again, only a live answer can end an intent's void. A
        // question with no content of its own cannot have carried an instruction into that answer.
        let can_be_asked = query.is_replayable() && query.faq_with(&target.question).is_none();
        if is_void(target) && !take_over && !can_be_asked {
            if is_void(source) || !self.matcher.knows_every_word(target, &wording).await? {
                return Ok(());
            }
            take_over = true;
        }
        if !take_over && self.matcher.profile(source, scope).await?.1 == 1 {
            return Ok(self.answers.merge_lone(&query.kb, source, target).await?);
        }
        self.answers.merge(&query.kb, source, target, take_over).await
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
