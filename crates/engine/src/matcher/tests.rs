use askonce_core::outcome::Reason;
use serde_json::{Value, json};

use crate::testing::Rig;

/// The answer that is served, or the word for why the winner is not. `None` if there was no vote.
async fn decide(rig: &Rig, context: Value, text: &str) -> Option<Result<String, &'static str>> {
    let vote = rig.parts.matcher.embed_and_match(&rig.query_in(context, text)).await.unwrap()?;
    Some(vote.confidence().map(|_| vote.winner.intent.answer.text.clone()).map_err(Reason::word))
}

#[tokio::test]
async fn a_rewording_wins_and_a_near_miss_is_refused_by_name() {
    let rig = Rig::configured(|_| {}).await;
    rig.add_faq(json!({"questions": ["Which cards do you accept?"], "answer": "Visa."})).await;
    rig.add_faq(json!({"questions": ["Delete my account"], "answer": "Done.", "exact_only": true})).await;
    assert_eq!(decide(&rig, json!({}), "what cards do you accept").await, Some(Ok("Visa.".into())));
    assert_eq!(decide(&rig, json!({}), "Which cards do you not accept?").await, Some(Err("negation")));
    assert_eq!(decide(&rig, json!({}), "Please delete my account").await, Some(Err("exact_only")));
}

#[tokio::test]
async fn what_was_learned_in_one_scope_has_no_vote_in_another() {
    let rig = Rig::scripted(|_| {}).await;
    rig.ask("How do I get a refund?").await;
    assert_eq!(decide(&rig, json!({}), "How can I get a refund?").await, Some(Ok("policy 1".into())));
    assert_eq!(decide(&rig, json!({"sku": "A1"}), "How can I get a refund?").await, None);
}
