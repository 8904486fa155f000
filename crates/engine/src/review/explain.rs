//! Why a question would hit or miss. It asks no origin, counts no hit and leaves no copy.

use askonce_core::{
    answer::AnswerKind,
    cache_control::CacheControl,
    chat::ChatBody,
    ids::IntentId,
    matching::{Guard, Standing},
    names::{Actor, FaqId, KbName},
    outcome::{CacheStatus, Outcome, Reason, Tier},
    question::Question,
    scope::Scope,
};
use askonce_providers::JsonObject;
use serde::{Deserialize, Serialize};

use crate::{
    Engine, Envelope, Error, Result,
    doors::Admitted,
    matcher::Match,
    pipeline::{Found, Lookup, Query},
};

/// A question as `/v1/ask` takes it, or a whole body of the chat route.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExplainRequest {
    pub question: Option<Question>,
    #[serde(default)]
    pub context: JsonObject,
    pub chat: Option<JsonObject>,
}

#[derive(Debug, Serialize)]
pub struct Explanation {
    status: CacheStatus,
    tier: Tier,
    reason: Reason,
    scope: Option<Scope>,
    /// In order. The last is the one that would answer.
    tiers_tried: Vec<Tier>,
    answer: Option<String>,
    vote: Option<VoteExplanation>,
}

#[derive(Debug, Serialize)]
struct VoteExplanation {
    /// Best first.
    intents: Vec<VotedIntent>,
    guard: Option<Guard>,
    barred: bool,
    chance_wrong: f32,
    cut_off: f32,
    standing: Standing,
}

#[derive(Debug, Serialize)]
struct VotedIntent {
    id: IntentId,
    kind: AnswerKind,
    faq_id: Option<FaqId>,
    question: Question,
    vote: f32,
    /// Of its nearest phrasing.
    cosine: f32,
}

impl Explanation {
    fn new(outcome: Outcome, tiers_tried: Vec<Tier>) -> Self {
        let Outcome { tier, reason, .. } = outcome;
        Self { status: outcome.status(), tier, reason, scope: None, tiers_tried, answer: None, vote: None }
    }
}

impl Engine {
    pub async fn explain(&self, kb: &KbName, request: ExplainRequest) -> Result<Explanation> {
        let envelope = Envelope { kb: kb.clone(), actor: Actor::gateway(), control: CacheControl::default() };
        let query = match (request.question, request.chat) {
            (Some(question), None) => self.admit_question(envelope, question, request.context)?,
            (None, Some(body)) => match self.admit_chat(&envelope, ChatBody::new(body)?)? {
                Admitted::Query(query) => query,
                Admitted::Bypass { reason, .. } => {
                    return Ok(Explanation::new(Outcome::new(Tier::Origin, reason), vec![Tier::Origin]));
                }
            },
            _ => return Err(Error::invalid("question", "send either `question` or `chat`")),
        };

        let Lookup { found, mut matched, timings } = self.look_up(&query).await;
        let is_hot = self.copies.in_memory(query.key()).is_some_and(|copy| query.accepts(&copy));
        let (outcome, answer) = match found {
            Found::Hit(hit) => {
                // A copy hides the vote that made it, which is what an operator wants to see.
                if hit.copy.by_meaning.is_some() && matched.is_none() {
                    let vector = self.embed_question(&query.payer(), &query.question).await?.vector;
                    matched = self.match_question(&query, &vector).await?;
                }
                (
                    Outcome::new(if is_hot { Tier::Memory } else { hit.tier }, hit.reason),
                    Some(hit.copy.answer.text.clone()),
                )
            }
            Found::Void { reason, .. } | Found::Nothing(reason) => (Outcome::new(Tier::Origin, reason), None),
        };
        let mut tiers = vec![];
        for tier in [Tier::Memory, Tier::Exact, Tier::Semantic, Tier::Origin] {
            tiers.extend((tier != Tier::Semantic || timings.semantic.is_some()).then_some(tier));
            if tier == outcome.tier {
                break;
            }
        }
        let vote = match matched {
            Some(matched) => Some(self.explain_vote(&query, matched).await?),
            None => None,
        };
        Ok(Explanation { scope: Some(query.sharing.scope), answer, vote, ..Explanation::new(outcome, tiers) })
    }

    async fn explain_vote(&self, query: &Query, matched: Match) -> Result<VoteExplanation> {
        let Match { leaders, winner, assessment, calibration, .. } = matched;
        let mut intents = vec![];
        for leader in leaders {
            intents.extend(self.db.intent(query.kb.id, leader.share.intent).await?.map(|intent| {
                VotedIntent {
                    id: intent.id,
                    kind: intent.answer.kind,
                    faq_id: intent.faq.map(|faq| faq.id),
                    question: intent.question,
                    vote: leader.share.weight,
                    cosine: leader.cosine,
                }
            }));
        }
        Ok(VoteExplanation {
            intents,
            guard: assessment.guard(),
            barred: winner.barred,
            chance_wrong: calibration.chance_wrong(&assessment),
            cut_off: calibration.cut_off(),
            standing: calibration.standing(self.can_audit(&query.kb).await?),
        })
    }
}
