//! Who may be given whose answer.

use crate::{harness::*, shop::*};

scenarios!(whatever_can_change_the_output_misses, knowledge_bases_share_nothing);

async fn whatever_can_change_the_output_misses(site: Site) {
    let gateway = site.start().await;
    one_change_misses_in_every_tier(&gateway).await;
    long_questions_are_told_apart(&gateway).await;
    the_turn_after_a_tool_reaches_the_provider(&gateway).await;
    faqs_go_only_where_plain_text_is_expected(&gateway).await;
}

fn tools() -> Value {
    json!([{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}])
}

/// The plain request first, then those that differ from it in one thing.
fn variants(question: &str) -> Vec<(&'static str, Value)> {
    let brief = || system("Be brief.");
    let after =
        |earlier| json!([brief(), user(earlier), {"role": "assistant", "content": "Noted."}, user(question)]);
    let showing = |url| {
        let parts =
            json!([{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": url}}]);
        json!([brief(), user(parts)])
    };
    vec![
        ("model", json!("large")),
        ("model", json!("small")),
        ("messages", json!([system("Be thorough."), user(question)])),
        ("messages", json!([user(question)])),
        ("messages", after("I bought sencha.")),
        ("messages", after("I bought matcha.")),
        ("messages", showing("data:image/png;base64,AAAA")),
        ("messages", showing("data:image/png;base64,BBBB")),
        ("tools", tools()),
        ("response_format", json!({"type": "json_object"})),
        ("temperature", json!(0.2)),
        ("a_field_of_next_year", json!({"depth": 1})),
        ("a_field_of_next_year", json!({"depth": 2})),
    ]
}

async fn one_change_misses_in_every_tier(gateway: &Gateway) {
    let plain =
        |question: &str| gateway.chat("").with("messages", json!([system("Be brief."), user(question)]));
    let mut answers = vec![];
    let both_wordings = variants(STEEP.first).into_iter().zip(variants(STEEP.second));
    for ((field, value), (_, reworded)) in both_wordings {
        plain(STEEP.second).with(field, reworded).cache_control("only-if-cached").await.not_cached();
        answers.push(plain(STEEP.first).with(field, value).await.miss().text());
        gateway.settle().await;
        // The plain request's answer is now in every tier, for the next variant to miss.
        plain(STEEP.first).await.repeat().says(&answers[0]);
        plain(STEEP.second).await.hit_in(&["semantic", "exact", "memory"]).says(&answers[0]);
    }
    for ((field, value), answer) in variants(STEEP.first).into_iter().zip(&answers) {
        plain(STEEP.first).with(field, value).await.repeat().says(answer);
    }

    for (field, value) in
        [("user", json!("u1")), ("safety_identifier", json!("s")), ("metadata", json!({"a": "b"}))]
    {
        plain(STEEP.first).with(field, value).await.repeat().says(&answers[0]);
    }
    let reordered = json!({
        "messages": [{"content": "Be brief.", "role": "system"}, {"content": STEEP.first, "role": "user"}],
        "model": "large",
    });
    gateway.post("/v1/chat/completions", reordered).await.repeat().says(&answers[0]);
    gateway.ask(STEEP.first).await.miss();
}

async fn long_questions_are_told_apart(gateway: &Gateway) {
    for (filler, endings) in [
        ("Our tea comes from small farms in the hills. ", ["Is it organic?", "Is it expensive?"]),
        ("我们的茶叶来自山里的小茶园。", ["是有机的吗", "价格贵吗"]),
    ] {
        let preamble: String = filler.chars().cycle().take(4_000).collect();
        let [one, other] = endings.map(|ending| format!("{preamble} {ending}"));
        for endpoint in Endpoint::BOTH {
            let answer = gateway.through(endpoint, &one).await.miss().text();
            gateway.settle().await;
            gateway.through(endpoint, &other).await.miss();
            gateway.through(endpoint, &one).await.repeat().says(&answer);
        }
    }
}

async fn the_turn_after_a_tool_reaches_the_provider(gateway: &Gateway) {
    gateway.chat(WRAP.first).with("tools", tools()).await.miss();
    let call = json!({"id": "c1", "type": "function", "function": {"name": "look_up", "arguments": "{}"}});
    let messages = json!([
        user(WRAP.first),
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": WRAP.first},
    ]);
    for _ in 0..2 {
        gateway.chat("").with("tools", tools()).with("messages", messages.clone()).await.bypass();
    }
}

async fn faqs_go_only_where_plain_text_is_expected(gateway: &Gateway) {
    gateway.import("default", FAQS).await;
    for question in [RESET.first, MOVE.second] {
        gateway.chat(question).await.hit_in(&["memory", "semantic"]);
        gateway.chat(question).with("tools", tools()).await.miss();
        gateway.chat(question).with("response_format", json!({"type": "json_object"})).await.miss();
        gateway.chat(question).with("n", 2).await.bypass().has("/choices/1/index", 1);
    }
}

async fn knowledge_bases_share_nothing(site: Site) {
    let gateway = site.start().await;
    for kb in ["tea", "coffee"] {
        gateway.put_kb(kb, json!({})).await;
    }
    gateway.import("tea", FAQS).await;
    gateway.put_document("tea", "brewing", "Brewing", BREWING).await;
    let has_nothing = async |kb| {
        for endpoint in Endpoint::BOTH {
            for question in [RESET.first, RESET.second, STEEP.first, STEEP.second] {
                gateway.through(endpoint, question).kb(kb).cache_control("only-if-cached").await.not_cached();
            }
        }
        gateway.get(&format!("/v1/documents/brewing?kb={kb}")).await.refused(404, "document");
        gateway.ask(STEEP.first).kb(kb).await.miss();
        let prompt = site.provider.last_call().prompt();
        assert!(!prompt.contains("80 degrees") && !prompt.contains(PASSWORD), "{prompt}");
    };

    for endpoint in Endpoint::BOTH {
        gateway.through(endpoint, STEEP.first).kb("tea").await.miss();
        gateway.settle().await;
        gateway.through(endpoint, STEEP.second).kb("tea").await.hit("semantic");
        gateway.through(endpoint, RESET.second).kb("tea").await.hit("semantic");
    }
    has_nothing("coffee").await;
    has_nothing("default").await;

    gateway.bump("coffee").await;
    gateway.delete("/admin/kbs/coffee").await.ok();
    gateway.ask(STEEP.first).kb("tea").await.repeat();

    gateway.delete("/admin/kbs/tea").await.ok();
    gateway.ask(RESET.first).kb("tea").await.refused(404, "tea");
    gateway.put_kb("tea", json!({})).await;
    has_nothing("tea").await;

    let deleted = gateway.delete("/admin/kbs/default").await;
    deleted.check((400..500).contains(&deleted.status), "a refusal");
    gateway.get("/admin/kbs/default").await.ok();
}
