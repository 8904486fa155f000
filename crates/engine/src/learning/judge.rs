//! Asks the judge model which stored answers would have served a new question.

use askonce_core::{
    matching::learning::{Hearing, Opinion, Precedent},
    outcome::Purpose,
};
use askonce_providers::Model;
use askonce_store::Intent;

use crate::{Engine, Result, origin::two_messages, pipeline::Query};

impl Engine {
    /// One opinion for each of `stored`. `None` if the judge could not be asked or understood: that is no evidence.
    pub(super) async fn ask_judge(
        &self,
        judge: &Model,
        query: &Query,
        answer: &str,
        stored: &[&Intent],
        second_opinion: bool,
    ) -> Result<Option<Vec<Opinion>>> {
        if !self.may_spend_on_learning(query).await? {
            return Ok(None);
        }
        let stored = stored.iter().map(|intent| Precedent {
            question: intent.question.text(),
            answer: self.void_reason(&query.kb, intent).is_none().then_some(&intent.answer.text),
            is_faq: intent.faq.is_some(),
        });
        let hearing =
            Hearing { question: query.question.text(), answer, stored: stored.collect(), second_opinion };
        let (instructions, data) = (hearing.instructions(), hearing.data());

        let called =
            self.call(judge, two_messages(&instructions, &data), &query.payer(), Purpose::Judge).await?;
        let opinions = called.reply.complete_text().ok().and_then(|reply| hearing.read_ruling(reply));
        if opinions.is_none() {
            tracing::warn!(judge = judge.name(), "the judge's reply could not be read");
        }
        Ok(opinions)
    }
}
