//! Says which stored answers would have served a new question.

use std::sync::Arc;

use askonce_core::{
    matching::learning::{JudgePrompt, Opinion},
    outcome::Purpose,
};
use askonce_providers::Model;

use crate::{
    error::Result,
    ledger::Payer,
    models::{Models, Order, two_messages},
};

/// Judges in place of a model, with one opinion for each candidate: `askonce eval`'s labels, or a test's script.
pub type JudgeStandIn = Box<dyn Fn(&JudgePrompt) -> Vec<Opinion> + Send + Sync>;

pub(crate) enum Judge {
    Model(Arc<Models>, Arc<Model>),
    StandIn(JudgeStandIn),
}

impl Judge {
    pub fn name(&self) -> &str {
        match self {
            Self::Model(_, model) => model.name(),
            Self::StandIn(_) => "stand-in",
        }
    }

    /// One opinion for each candidate. `None` if its reply could not be understood: that is no evidence.
    pub(super) async fn ask(&self, prompt: &JudgePrompt<'_>, payer: &Payer) -> Result<Option<Vec<Opinion>>> {
        let (models, model) = match self {
            Self::Model(models, model) => (models, model),
            Self::StandIn(judge) => return Ok(Some(judge(prompt))),
        };
        let request = two_messages(&prompt.instructions(), &prompt.data());
        let order = Order { payer, purpose: Purpose::Judge, may_downgrade: false };
        let called = models.generate(model, &request, order, None).await?;
        let opinions = called.reply.complete_text().ok().and_then(|reply| prompt.read_reply(reply));
        if opinions.is_none() {
            tracing::warn!(judge = model.name(), "the judge's reply could not be read");
        }
        Ok(opinions)
    }
}
