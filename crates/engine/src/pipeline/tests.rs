use std::{pin::pin, sync::Arc, time::Duration};

use askonce_core::outcome::{Reason, Tier};
use futures_util::{future::join_all, poll};
use tokio::{task::yield_now, time::advance};

use super::Delivery;
use crate::testing::{HOUR, MINUTE, Rig, text_of};

const QUESTION: &str = "How do I get a refund?";
const REWORDED: &str = "How can I get a refund?";

async fn rig() -> Rig {
    Rig::scripted(|config| (config.matching.audits, config.cache.refresh_min_hits) = (false, 1)).await
}

#[tokio::test]
async fn each_tier_answers_in_its_turn() {
    let rig = rig().await;
    for (question, tier) in [
        (QUESTION, Tier::Origin),
        (QUESTION, Tier::Memory),
        (REWORDED, Tier::Semantic),
        (REWORDED, Tier::Memory),
    ] {
        let response = rig.ask(question).await;
        assert_eq!((response.outcome.tier, text_of(&response)), (tier, "policy 1"));
    }
    advance(6 * MINUTE).await;
    assert_eq!(rig.ask(QUESTION).await.outcome.tier, Tier::Exact);
}

#[tokio::test]
async fn those_who_ask_at_once_share_one_fill_unless_it_is_private() {
    let rig = rig().await;
    for (question, calls, joined) in [(QUESTION, 1, 4), ("Refund ann.lee@example.com please", 6, 0)] {
        let responses = join_all((0..5).map(|_| rig.ask(question))).await;
        let coalesced = responses.iter().filter(|it| it.outcome.tier == Tier::Coalesced).count();
        assert_eq!((rig.origin.asked.lock().len(), coalesced), (calls, joined));
    }
}

#[tokio::test]
async fn a_void_intent_is_refilled_by_its_canonical_question() {
    let rig = rig().await;
    rig.ask(QUESTION).await;
    rig.editor().bump().await.unwrap();
    assert_eq!(rig.ask(REWORDED).await.outcome.reason, Reason::Voided);
    assert_eq!(text_of(&rig.ask(QUESTION).await), "policy 2");
    assert_eq!(*rig.origin.asked.lock(), [QUESTION; 2]);
}

#[tokio::test]
async fn an_answer_that_is_due_is_served_as_stale_while_it_is_refreshed() {
    let rig = rig().await;
    rig.configure(serde_json::json!({"origin_url": "http://origin.invalid/"})).await;
    rig.ask(QUESTION).await;
    advance(10 * MINUTE).await;
    let stale = rig.ask(QUESTION).await;
    assert_eq!((stale.outcome.stale, text_of(&stale)), (true, "policy 1"));
    rig.finish_tasks().await;
    let fresh = rig.ask(QUESTION).await;
    assert_eq!((fresh.outcome.stale, text_of(&fresh)), (false, "policy 2"));
}

#[tokio::test]
async fn a_no_answer_is_remembered_by_meaning_for_less_than_a_minute() {
    let rig = rig().await;
    *rig.origin.meaning.lock() = None;
    rig.ask(QUESTION).await;
    assert_eq!(rig.ask(REWORDED).await.outcome.reason, Reason::KnownNoAnswer);
    advance(MINUTE).await;
    assert_eq!(rig.ask(REWORDED).await.outcome.tier, Tier::Origin);
}

#[tokio::test]
async fn at_its_deadline_a_client_gets_the_expired_answer_and_the_fill_goes_on() {
    let rig = Rig::scripted(|config| config.cache.tier_deadline = 100 * HOUR).await;
    rig.ask(QUESTION).await;
    advance(25 * HOUR).await;
    let (hold, query, pipeline) =
        (rig.origin.hold.write().await, rig.query(QUESTION), Arc::clone(&rig.parts.pipeline));
    let asked = Arc::clone(&query);
    let work = |stale| async move {
        pipeline.answer(asked, &Delivery { stale: Some(stale), ..Default::default() }).await
    };
    // It counts from the real time at which the request came.
    let mut answered = pin!(rig.parts.pipeline.by_deadline(26 * HOUR, &query, work));
    while rig.origin.asked.lock().len() < 2 {
        assert!(poll!(&mut answered).is_pending());
        yield_now().await;
    }
    advance(2 * HOUR).await;
    let response = answered.await.unwrap();
    assert_eq!(
        (response.outcome.reason, response.outcome.stale, text_of(&response)),
        (Reason::Deadline, true, "policy 1")
    );
    assert_eq!(response.age, Duration::from_secs(27 * 3600));
    drop(hold);
    rig.finish_tasks().await;
    assert_eq!(text_of(&rig.ask(QUESTION).await), "policy 2");
}

#[tokio::test]
async fn a_question_that_was_withheld_stays_so_when_its_rule_is_lifted_meanwhile() {
    let rig = rig().await;
    rig.configure(serde_json::json!({"private_patterns": ["TEA-\\d+"]})).await;
    let query = rig.query("Is TEA-7 good?");
    assert!(!query.policy().may_store());
    rig.configure(serde_json::json!({})).await;
    assert!(!query.up_to_date(&rig.parts.snapshots).unwrap().policy().may_store());
    assert!(rig.query("Is TEA-7 good?").policy().may_store());
}
