//! Answers that belong to another customer or another question.

use crate::{
    harness::*,
    learning::{intents, judged},
    shop::*,
};

scenarios!(faqs_answer_only_what_was_checked_against_them);

mod chat {
    use super::*;

    scenarios!(embedded: the_askonce_field_keeps_customers_apart);

    async fn the_askonce_field_keeps_customers_apart(site: Site) {
        let gateway = site.start().await;
        follow_ups_and_photos_stay_apart(&gateway).await;
        personal_questions_stay_apart(&gateway).await;
        plain_questions_still_hit(&gateway).await;
        hints_to_the_provider_do_not_split_the_cache(&site, &gateway).await;
        a_profile_joins_the_system_message(&site, &gateway).await;
    }
}

fn assistant(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

fn standing_in<'a>(gateway: &'a Gateway, question: &str, messages: Value) -> Request<'a> {
    gateway.chat("").with("messages", messages).with("askonce", json!({"question": question}))
}

/// Each of the two gets an answer of its own, and keeps it.
async fn are_apart(gateway: &Gateway, question: &str, prompts: [Value; 2], reason: &str) {
    for messages in prompts {
        let reply = standing_in(gateway, question, messages.clone()).await;
        reply.miss().check(reply.reason() == reason, reason);
        gateway.settle().await;
        standing_in(gateway, question, messages).await.repeat().says(&reply.text());
    }
}

async fn follow_ups_and_photos_stay_apart(gateway: &Gateway) {
    for (question, earlier) in [
        ("how much is it?", ["Do you install dishwashers?", "Will you take my old fridge?"]),
        ("那要多少钱", ["可以上门安装洗碗机吗", "旧冰箱回收吗"]),
        ("What does shipping cost?", ["I'm in Germany", "I'm in Canada"]),
    ] {
        let as_turns = earlier.map(|it| json!([user(it), assistant("Certainly."), user(question)]));
        are_apart(gateway, question, as_turns, "history").await;
        let pasted =
            |it| json!([user(format!("History:\nUser: {it}\nAssistant: Certainly.\nUser: {question}"))]);
        are_apart(gateway, question, earlier.map(pasted), "history").await;
        are_apart(gateway, question, earlier.map(|it| json!([user(it), user(question)])), "history").await;
    }
    let summed_up =
        ["dishwashers", "fridges"].map(|it| json!([system(&format!("So far: {it}.")), user("Price?")]));
    are_apart(gateway, "How much does it cost?", summed_up, "history").await;

    let question = "Which teapot is in the photo?";
    let showing = |url| {
        json!([user(
            json!([{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": url}}])
        )])
    };
    are_apart(
        gateway,
        question,
        ["data:image/png;base64,AAAA", "data:image/png;base64,BBBB"].map(showing),
        "attachment",
    )
    .await;

    let private =
        json!([user("My e-mail is lena.brandt@example.org"), assistant("Noted."), user(WRAP.first)]);
    standing_in(gateway, WRAP.first, private).await.bypass();
}

async fn personal_questions_stay_apart(gateway: &Gateway) {
    let asking = |question: &str, facts: &str| json!([system(facts), user(question)]);
    for question in [
        "Where is my order?",
        "How many points do I have?",
        "Has the parcel been sent?",
        "Which plan am I on?",
        "Where is my kettle? How can I track it?",
        "Where can I pick up my order?",
        "我的订单在哪里可以查",
        "我的快递到哪了",
        "订单发货了吗",
        "我还有多少积分",
    ] {
        let prompts = ["A kettle, due on Monday.", "A teapot, due on Friday."].map(|it| asking(question, it));
        are_apart(gateway, question, prompts, "per_customer").await;
    }
    let question = "How do I return my kettle?";
    let prompts = ["Order number 4471920385", "Order number 9920174466"].map(|it| asking(question, it));
    are_apart(gateway, question, prompts, "per_customer").await;

    gateway.put_kb("orders", json!({})).await;
    gateway.import("orders", "question,answer\nWhere is my order?,See Orders.").await;
    let asked = standing_in(gateway, "Where is my order?", asking("Where is my order?", "A kettle."));
    asked.kb("orders").await.hit("memory").says("See Orders.");
}

async fn plain_questions_still_hit(gateway: &Gateway) {
    let passages = |time| format!("It is {time}. We ship tea from Hangzhou. Call us on 020 7946 0018.");
    for question in [STEEP.first, RESET.first, MOVE.first, "Can I pay by card?", "refund policy", "退货政策"]
    {
        let first = json!([user(format!("{}\nUser: {question}\nAssistant:", passages("09:00")))]);
        let answer = standing_in(gateway, question, first).await.miss().text();
        for messages in [
            json!([system(&passages("09:01")), user(question)]),
            json!([user(passages("09:02")), user(question)]),
            json!([assistant("Hello! How can I help you?"), system(&passages("09:03")), user(question)]),
        ] {
            standing_in(gateway, question, messages).await.repeat().says(&answer);
        }
    }
    let later = json!([user("What are your opening hours?"), assistant("Nine to five."), user(RESET.first)]);
    standing_in(gateway, RESET.first, later).await.repeat();
}

async fn hints_to_the_provider_do_not_split_the_cache(site: &Site, gateway: &Gateway) {
    let answer = gateway.chat(STORE.first).with("prompt_cache_key", "one").await.miss().text();
    assert_eq!(site.provider.last_call().body["prompt_cache_key"], "one");
    for (field, value) in [
        ("prompt_cache_key", json!("another")),
        ("prompt_cache_retention", json!("24h")),
        ("service_tier", json!("priority")),
        ("store", json!(true)),
    ] {
        gateway.chat(STORE.first).with(field, value).await.repeat().says(&answer);
    }
}

async fn a_profile_joins_the_system_message(site: &Site, gateway: &Gateway) {
    gateway.put_kb("plans", json!({"vary_by_profile": ["plan"]})).await;
    for (customer, plan) in [("ann", "gold"), ("bo", "gold"), ("cy", "basic")] {
        gateway.put(&format!("/admin/kbs/plans/customers/{customer}"), json!({"plan": plan})).await.ok();
    }
    for content in [json!("Be brief."), json!([{"type": "text", "text": "Be brief."}])] {
        let asking = |customer, question| {
            let messages = json!([{"role": "system", "content": content}, user(question)]);
            gateway.chat("").kb("plans").customer(customer).with("messages", messages)
        };
        let was_told = |plan: &str| {
            let call = site.provider.last_call();
            assert_eq!(call.body["messages"].as_array().unwrap().len(), 2, "{}", call.body);
            assert!(call.prompt().starts_with("Be brief.") && call.prompt().contains(plan), "{}", call.body);
        };
        asking("ann", STEEP.first).await.miss();
        was_told("gold");
        asking("bo", STEEP.first).await.repeat();
        asking("cy", STEEP.first).await.miss();
        was_told("basic");
        // A refill asks the canonical question in a body of the gateway's making.
        gateway.settle().await;
        gateway.bump("plans").await;
        asking("bo", STEEP.second).await.miss();
        was_told("gold");
    }
}

const REFUND: [&str; 3] =
    ["How do I get a refund?", "How many days do I have to get a refund?", "怎么申请退款"];
const CANCEL: [&str; 2] = ["How do I cancel my subscription?", "I want to stop paying every month"];
const CANCELLING: &str = "Open Billing and choose Cancel. It takes 2 days.";

async fn faqs_answer_only_what_was_checked_against_them(mut site: Site) {
    let labels = [REFUND.map(|it| (it, "refund")).as_slice(), &CANCEL.map(|it| (it, CANCELLING))].concat();
    judged(&mut site, &labels);
    let gateway = site.start().await;
    a_refill_never_ends_at_an_faq(&site, &gateway).await;
    an_edited_faq_learns_afresh(&gateway).await;
    an_exact_only_faq_keeps_nothing_learned(&gateway).await;
    a_promotion_to_another_question_keeps_nothing_learned(&gateway).await;
}

async fn learn_refunds(gateway: &Gateway, endpoint: Endpoint, kb: &str) {
    gateway.put_kb(kb, anything_is_relevant()).await;
    for question in REFUND {
        gateway.through(endpoint, question).kb(kb).await.ok();
        gateway.settle().await;
    }
    gateway.get(&format!("/admin/kbs/{kb}/intents")).await.has("/data/0/phrasings", 3);
}

async fn a_refill_never_ends_at_an_faq(site: &Site, gateway: &Gateway) {
    const FORM: &str = "Fill in the form.";
    for (kb, endpoint, question, exact_only) in [
        ("exact", Endpoint::Chat, REFUND[0], true),
        ("literal", Endpoint::Ask, REFUND[0], false),
        ("named", Endpoint::Ask, "Can you reimburse me?", false),
    ] {
        learn_refunds(gateway, endpoint, kb).await;
        let faq =
            json!({"questions": [question], "answer": FORM, "action": "refund", "exact_only": exact_only});
        gateway.post(&format!("/admin/kbs/{kb}/faqs"), faq).await.ok();
        gateway.bump(kb).await;
        if kb == "named" {
            site.provider.push(Behaviour::text("[[faq:1]]"));
        }
        for other in [REFUND[2], REFUND[1]] {
            let reply = gateway.through(endpoint, other).kb(kb).await;
            reply.ok().check(reply.text() != FORM, "an answer of its own");
            gateway.settle().await;
            gateway.through(endpoint, other).kb(kb).await.repeat();
        }
        gateway.through(endpoint, REFUND[0]).kb(kb).await.says(FORM);
    }
}

async fn an_edited_faq_learns_afresh(gateway: &Gateway) {
    const PAUSE: &str = "Can I pause deliveries?";
    gateway.put_kb("edits", json!({})).await;
    let save = async |questions: &[&str], answer: &str| {
        gateway
            .put("/admin/kbs/edits/faqs/cancel", json!({"questions": questions, "answer": answer}))
            .await
            .ok();
    };
    let learned = || gateway.chat(CANCEL[1]).kb("edits");
    let (both, slower) = ([CANCEL[0], PAUSE], CANCELLING.replace('2', "3"));
    for (questions, answer, is_kept) in [
        (&both[..], slower.as_str(), true),
        (&["How can I cancel my subscription?", PAUSE], CANCELLING, true),
        (&both, "Newsletters have a link at the bottom.", false),
        (&[PAUSE], CANCELLING, false),
    ] {
        save(&both, CANCELLING).await;
        learned().await.ok();
        gateway.settle().await;
        save(questions, answer).await;
        let reply = learned().cache_control("only-if-cached").await;
        if is_kept {
            reply.says(answer)
        } else {
            reply.not_cached()
        };
    }
}

async fn an_exact_only_faq_keeps_nothing_learned(gateway: &Gateway) {
    // A later turn is stored without a vector, and for its own conversation alone.
    let later = || {
        gateway
            .chat("")
            .with("messages", json!([user("I'm in Germany"), assistant("Noted."), user(REFUND[1])]))
    };
    later().await.ok();
    let promote =
        format!("/admin/kbs/default/intents/{}/promote", intents(gateway).await[0]["id"].as_str().unwrap());
    gateway
        .post(&promote, json!({"id": "refund", "questions": [REFUND[0], REFUND[1]], "only_for": {}}))
        .await
        .ok();
    later().cache_control("only-if-cached").await.ok();
    let mut faq = gateway.get("/admin/kbs/default/faqs/refund").await.ok().body.clone();
    faq["exact_only"] = true.into();
    gateway.put("/admin/kbs/default/faqs/refund", faq).await.ok();
    later().cache_control("only-if-cached").await.not_cached();
}

async fn a_promotion_to_another_question_keeps_nothing_learned(gateway: &Gateway) {
    for (kb, question, is_kept) in [("kept", REFUND[1], true), ("replaced", "Can I pause deliveries?", false)]
    {
        learn_refunds(gateway, Endpoint::Chat, kb).await;
        let intents = format!("/admin/kbs/{kb}/intents");
        let promote =
            format!("{intents}/{}/promote", gateway.get(&intents).await["data"][0]["id"].as_str().unwrap());
        gateway.post(&promote, json!({"questions": [question], "answer": "See Billing."})).await.ok();
        let reply = gateway.chat(REFUND[2]).kb(kb).cache_control("only-if-cached").await;
        if is_kept {
            reply.says("See Billing.")
        } else {
            reply.not_cached()
        };
    }
}
