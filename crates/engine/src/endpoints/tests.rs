use askonce_core::{chat::ChatBody, outcome::Reason, question::Question};
use serde_json::{Value, json};

use crate::{
    request::{AskRequest, ChatRequest},
    testing::{Rig, metadata, object, text_of},
};

#[tokio::test]
async fn an_faq_for_one_customer_goes_by_who_asks_and_not_by_the_context() {
    let rig = Rig::scripted(|_| {}).await;
    rig.configure(json!({"per_customer": true, "origin_url": "http://origin.invalid/"})).await;
    let only_for = json!({"customer_id": ["c-17"]});
    rig.add_faq(json!({"questions": ["Who is my manager?"], "answer": "Lin.", "only_for": only_for})).await;
    for (customer, context, expected) in
        [("c-17", json!({}), "Lin."), ("c-18", json!({"customer_id": "c-17"}), "policy 1")]
    {
        let (question, customer) =
            (Question::new("Who is my manager?").unwrap(), Some(customer.parse().unwrap()));
        let (metadata, context) = (metadata(), object(context));
        let request = AskRequest { metadata, question, context, customer, conversation: None, stream: false };
        assert_eq!(text_of(&rig.endpoints.ask(request).await.unwrap()), expected);
    }
}

#[tokio::test]
async fn a_tools_result_passes_the_cache_by_and_a_later_turn_that_stands_alone_does_not() {
    let rig = Rig::scripted(|_| {}).await;
    let reason = async |messages: Value| {
        let body = ChatBody::new(object(json!({"model": "any", "messages": messages}))).unwrap();
        rig.endpoints.chat(ChatRequest { metadata: metadata(), body }).await.unwrap().outcome.reason
    };
    let said = |role, content| json!({"role": role, "content": content});
    let question = said("user", "How do I get a refund?");
    assert_eq!(reason(json!([question])).await, Reason::NothingStored);
    assert_eq!(
        reason(json!([said("user", "Hello"), said("assistant", "Hello!"), question])).await,
        Reason::SameQuestion
    );
    for _ in 0..2 {
        assert_eq!(reason(json!([question, said("tool", "42")])).await, Reason::ToolResult);
    }
    assert_eq!(rig.origin.asked.lock().len(), 3);
}
