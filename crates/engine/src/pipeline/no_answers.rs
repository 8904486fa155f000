//! Remembers "there is no answer" by meaning, so that rewordings do not each reach the model.

use std::sync::Arc;

use askonce_core::{
    matching::{Assessment, Calibration, IntentProfile, Neighbour, Provenance, Verdict, Vote},
    outcome::{Reason, Tier},
    question::Question,
    scope::ExactKey,
    text::Wording,
    time::Moment,
    vector::Vector,
};
use askonce_store::{Made, NoAnswer, now};

use super::{Hit, Query};
use crate::{
    Engine, Result,
    copies::{AnswerCopy, ByMeaning},
    origin::Produced,
};

/// How many of a scope's latest no-answers a question is compared with.
const COMPARED: u32 = 128;

impl Engine {
    /// Also says whether this very question is in the queue. `nearest_answer` is the cosine of the nearest
    /// question that has an answer.
    pub(super) async fn known_no_answer(
        &self,
        query: &Query,
        vector: &Vector,
        nearest_answer: f32,
    ) -> Result<(Option<Hit>, bool)> {
        let (known, own) = (
            self.db.no_answers(query.key(), self.embeddings.id(), COMPARED).await?,
            NoAnswer::id_of(query.key()),
        );
        let was_unanswered = known.iter().any(|it| it.id == own);
        let copy_of = |it: &NoAnswer| {
            AnswerCopy::new(
                &it.answer,
                it.id,
                it.stamp,
                it.made,
                self.copies.expiry(&query.kb, it.made, it.expires),
            )
        };
        let nearest =
            known.iter().filter(|it| query.accepts(&copy_of(it))).map(|it| (vector.cosine(&it.vector), it));
        let nearest = nearest
            .filter(|(cosine, _)| *cosine > nearest_answer)
            .max_by(|left, right| left.0.total_cmp(&right.0));
        let Some((_, nearest)) = nearest else { return Ok((None, was_unanswered)) };

        // Each stands alone, as equal texts do not make no-answers one intent; so only a rewording passes.
        let (asked, stored) =
            (Wording::of(query.question.text()), Arc::new(Wording::of(nearest.question.text())));
        let neighbour =
            Neighbour { intent: nearest.id, wording: Arc::clone(&stored), vector: nearest.vector.clone() };
        let profile = IntentProfile::of(Provenance::Generated { canonical: Arc::clone(&stored) }, [stored]);
        let assessment = Assessment::of(&asked, &Vote::take(&asked, vector, &[neighbour]), &profile);
        let Verdict::Serve { confidence } =
            Calibration::cold(self.matching.wrong_answer_budget).decide(&assessment)
        else {
            return Ok((None, was_unanswered));
        };
        let by_meaning = Some(ByMeaning { question: query.question.clone(), confidence, audit_rate: 0.0 });
        let copy = Arc::new(AnswerCopy { by_meaning, ..copy_of(nearest) });
        Ok((
            Some(Hit {
                copy,
                tier: Tier::Semantic,
                reason: Reason::KnownNoAnswer,
                intent: None,
                is_copied: false,
            }),
            was_unanswered,
        ))
    }

    /// Without `made`, it is only queued. A customer's details are masked.
    pub(super) async fn add_unanswered(
        &self,
        query: &Query,
        produced: &Produced,
        made: Option<Made>,
    ) -> Result<()> {
        // These mean nothing without the turns or the file that they came with.
        let reason = query.sharing.exact_only.or(query.withheld);
        if reason.is_some_and(|it| {
            !matches!(it, Reason::Private | Reason::PerCustomer | Reason::NoCustomer | Reason::UncachedTopic)
        }) {
            return Ok(());
        }
        let Ok(question) = Question::new(&query.kb.rules.detector.mask(query.question.text())) else {
            return Ok(());
        };
        if query.withheld == Some(Reason::Private) && question == query.question || query.customer.is_some() {
            return Ok(());
        }
        let embedding = self.embed_question(&query.payer, &question).await?;
        if embedding.truncated {
            return Ok(());
        }
        let blank = || Arc::new(askonce_core::answer::Answer::new(produced.answer.kind, ""));
        let no_answer = NoAnswer {
            id: NoAnswer::id_of(ExactKey { question: question.key(), ..query.key() }),
            question,
            vector: embedding.vector,
            answer: made.map_or_else(blank, |_| Arc::clone(&produced.answer)),
            stamp: query.kb.stamp(),
            made: now(),
            expires: made.map_or(Moment::default(), |made| made.expires),
        };
        self.upkeep.note_growth(query.kb.id);
        let added =
            self.db.add_unanswered(query.kb.id, query.sharing.scope, self.embeddings.id(), &no_answer);
        self.with_database(self.cache.tier_deadline, added).await
    }
}
