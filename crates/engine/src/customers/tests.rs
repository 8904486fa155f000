use askonce_core::{names::Actor, outcome::Reason, question::Question};
use serde_json::json;
use tokio::time::advance;

use crate::{
    request::AskRequest,
    testing::{MINUTE, Rig, metadata, object},
};

#[tokio::test]
async fn only_the_named_attributes_of_a_profile_are_known_and_none_once_it_is_deleted() {
    let rig = Rig::configured(|_| {}).await;
    rig.configure(json!({"vary_by_profile": ["plan"], "per_customer": true})).await;
    let (customers, actor, id) = (&rig.parts.customers, Actor::gateway(), "c-17".parse().unwrap());
    let asker = async |id| customers.asker(&rig.kb(), id, Default::default()).await;
    customers
        .save(&actor, &rig.kb(), &id, &object(json!({"plan": "gold", "nickname": "Lin"})))
        .await
        .unwrap();
    assert_eq!(asker(Some(&id)).await.attributes, object(json!({"plan": "gold"})));
    assert_eq!(asker(None).await.withheld, Some(Reason::NoCustomer));
    customers.delete(&actor, &rig.kb(), &id).await.unwrap();
    assert!(asker(Some(&id)).await.attributes.is_empty());
}

#[tokio::test]
async fn a_follow_up_shares_nothing_while_its_conversation_is_remembered() {
    let rig = Rig::scripted(|_| {}).await;
    let is_follow_up = async |conversation: &str, text| {
        let (question, conversation) = (Question::new(text).unwrap(), Some(conversation.parse().unwrap()));
        let (metadata, context) = (metadata(), Default::default());
        let request = AskRequest { metadata, question, context, customer: None, conversation, stream: false };
        rig.endpoints.ask(request).await.unwrap().outcome.reason == Reason::FollowUp
    };
    assert!(!is_follow_up("one", "Do you install dishwashers?").await);
    advance(29 * MINUTE).await;
    assert!(!is_follow_up("another", "how much is it?").await);
    assert!(is_follow_up("one", "how much is it?").await);
    advance(30 * MINUTE).await;
    assert!(!is_follow_up("one", "how much is it?").await);
}
