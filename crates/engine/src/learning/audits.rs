//! Audits: a sample of served hits is put to the origin after all, and judged.

use askonce_core::{
    fence::Change,
    ids::IntentId,
    matching::{Observation, learning::Inquiry},
    names::Actor,
    outcome::Purpose,
};
use askonce_store::{Counter, Placed, random_id};

use super::{
    Job,
    lessons::{Case, sole_leader},
};
use crate::{
    Engine, FindingKind, Result,
    copies::AnswerCopy,
    matcher::Match,
    origin::{Outlet, Produced},
    pipeline::{Hit, Query},
};

/// For as long as an intent owes audits.
pub(crate) const AUDIT_RATE_AFTER_CHANGE: f32 = 0.2;

pub(super) struct Audit {
    pub query: Query,
    served: IntentId,
    matched: Option<Match>,
    /// The chance with which it was drawn. One that was not drawn at random says nothing of the wrong share.
    rate: Option<f32>,
    /// The origin's answer, if it has been asked anyway.
    truth: Option<Produced>,
}

impl Engine {
    pub(crate) fn draw_audit(&self, query: &Query, hit: &Hit, matched: Option<Match>) {
        match (&hit.intent, matched) {
            (Some(intent), Some(matched)) => self.draw(query, intent.id, matched.audit_rate(), Some(matched)),
            // A phrasing that was learned under the old answer may not belong under the new one.
            (Some(intent), None)
                if intent.audits_owed > 0 && intent.question.key() != query.question.key() =>
            {
                self.draw(query, intent.id, AUDIT_RATE_AFTER_CHANGE, None);
            }
            _ => self.draw_audit_of_copy(query, &hit.copy),
        }
    }

    pub(crate) fn draw_audit_of_copy(&self, query: &Query, copy: &AnswerCopy) {
        if let Some(hit) = &copy.by_meaning {
            self.draw(query, copy.intent, hit.audit_rate, None);
        }
    }

    /// Whether one more hit on this copy could be the one that is audited.
    pub(crate) fn awaits_audit(&self, query: &Query, copy: &AnswerCopy) -> bool {
        copy.by_meaning.is_some()
            && self.matching.audits
            && self.has_origin(&query.kb)
            && !self.learning.audited.contains_key(&query.key())
    }

    fn draw(&self, query: &Query, served: IntentId, rate: f32, matched: Option<Match>) {
        let may_be_audited =
            !query.control.no_store && query.withheld.is_none() && query.purpose == Purpose::Answer;
        if self.matching.audits && may_be_audited && rand::random::<f32>() < rate {
            self.queue_audit(query, served, matched, Some(rate));
        }
    }

    /// Returns whether an audit is on its way or was just made.
    pub(crate) fn order_audit(&self, query: &Query, served: IntentId) -> bool {
        self.queue_audit(query, served, None, None)
    }

    fn queue_audit(
        &self,
        query: &Query,
        served: IntentId,
        matched: Option<Match>,
        rate: Option<f32>,
    ) -> bool {
        if !self.has_origin(&query.kb) {
            return false;
        }
        if !self.learning.audited.entry(query.key()).or_insert(()).is_fresh() {
            return true;
        }
        // Without the fields that ask for a stream or name the customer, where the body allows.
        let query = query.asking(&query.question).unwrap_or_else(|| query.clone());
        self.learning.enqueue(Job::Audit(Box::new(Audit { query, served, matched, rate, truth: None })))
    }

    /// For a hit that was not served, since the origin had to be asked.
    pub(crate) fn audit_against(&self, query: Query, matched: Match, truth: &Produced) {
        let (served, rate) = (matched.winner.intent.id, query.kb.settings.shadow.then_some(1.0));
        let truth = Some(Produced { completion: None, ..truth.clone() });
        self.learning.enqueue(Job::Audit(Box::new(Audit {
            query,
            served,
            matched: Some(matched),
            rate,
            truth,
        })));
    }

    pub(super) async fn carry_out_audit(&self, audit: Audit) -> Result<()> {
        let Audit { mut query, served, mut matched, rate, truth } = audit;
        let Some(served) = self.db.intent(query.kb.id, served).await? else { return Ok(()) };
        let truth = match truth {
            Some(truth) => truth,
            None => {
                let Some(kb) = self.fleet.current(&query.kb) else { return Ok(()) };
                query.kb = kb;
                if !self.can_compare_answers(query.kb.id).await?
                    || !self.may_spend_on_learning(&query).await?
                {
                    return Ok(());
                }
                self.consult(&query, Purpose::Audit, &mut Outlet::unheard()).await?
            }
        };
        let Some(made) = self.made(&query, &truth, served.id) else { return Ok(()) };
        if matched.is_none()
            && query.sharing.exact_only.is_none()
            && self.db.intent_of(query.key()).await?.is_none()
        {
            let vector = self.embed_question(&query.payer(), &query.question).await?.vector;
            matched =
                self.match_question(&query, &vector).await?.filter(|vote| vote.winner.intent.id == served.id);
        }
        let (leaders, assessment) =
            matched.map_or((sole_leader(served.id), None), |it| (it.leaders, Some(it.assessment)));
        let case = Case { query, truth, leaders, assessment, own: None };
        let Some(lesson) = self.inquire(&case, Inquiry::after_hit).await? else { return Ok(()) };
        let Case { query, truth, assessment, .. } = case;

        if served.audits_owed > 0 {
            self.db.owe_audits(served.id, -1, 0).await?;
        }
        if query.kb.settings.shadow {
            self.db.count(query.kb.id, Counter::ShadowJudged, 1).await?;
            self.db.count(query.kb.id, Counter::ShadowWrong, i64::from(!lesson.top_was_right)).await?;
        }
        if !lesson.top_was_right {
            tracing::info!(kb = %query.kb.name, intent = %served.id, "an audit found a wrong answer");
            self.withdraw(&query, served.id).await?;
            self.note_finding(
                query.key(),
                FindingKind::FailedAudit,
                Some(&query.question),
                &served,
                Some(&truth.answer),
            )
            .await?;
            let own = IntentId(random_id());
            if self.store_new(&query, &truth, made, own, true).await? == Placed::Done {
                self.settle_question(&query, own, &lesson).await?;
            }
        }
        let Some(assessment) = assessment else { return Ok(()) };
        let observation = match rate {
            Some(rate) => Observation::of_audit(assessment, lesson.top_was_right, rate),
            None => Observation::of_miss(assessment, lesson.top_was_right),
        };
        self.observe(&query, observation).await
    }

    /// Takes the question out of the intent, and voids its copies in every tier and instance.
    async fn withdraw(&self, query: &Query, intent: IntentId) -> Result<()> {
        let (mut edit, question) = (self.edit(&query.kb).await?, query.question.key());
        let mut intents = vec![];
        if let Some(intent) = edit.intent(intent).await? {
            intents.extend(edit.expel(&intent, question).await?);
        }
        self.commit(edit, &Actor::gateway(), Change::Purge { questions: vec![question], intents })
            .await
            .map(drop)
    }
}
