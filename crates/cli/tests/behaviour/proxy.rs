//! OpenAI's routes, as a drop-in proxy.

use crate::{harness::*, shop::*};

scenarios!(requests_and_replies_pass_through);

async fn requests_and_replies_pass_through(site: Site) {
    let gateway = site.start().await;
    unknown_fields_pass_both_ways(&site, &gateway).await;
    tool_calls_pass(&site, &gateway).await;
    the_askonce_field_stands_in_for_the_messages(&site, &gateway).await;
    models_and_embeddings_are_served(&site, &gateway).await;
}

async fn unknown_fields_pass_both_ways(site: &Site, gateway: &Gateway) {
    let message = json!({"role": "assistant", "content": "Two minutes.", "reasoning_content": "Hmm."});
    let completion = json!({
        "id": "c1", "object": "chat.completion", "model": "large-upstream", "vendor_trace": {"node": 7},
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11},
    });
    site.provider.push(Behaviour::json(completion.clone()));
    let mut body = json!({
        "model": "large", "messages": [{"role": "user", "content": STEEP.first, "cache_hint": true}],
        "user": "u1", "seed": 9_007_199_254_740_993_u64, "enable_thinking": {"budget": [1, 0.1, null]},
    });
    gateway.post("/v1/chat/completions", body.clone()).await.miss().has("", completion);

    let hit = gateway.post("/v1/chat/completions", body.clone()).await;
    hit.repeat()
        .says("Two minutes.")
        .has("/object", "chat.completion")
        .has("/choices/0/finish_reason", "stop");

    let call = site.provider.last_call();
    body["model"] = json!("large-upstream");
    assert_eq!(call.body, body);
    assert_eq!(call.headers["authorization"], "Bearer provider-key");
    gateway.chat(STEEP.first).with("model", "small").await.miss();
    assert_eq!(site.provider.last_call().headers.get("authorization"), None);
}

async fn tool_calls_pass(site: &Site, gateway: &Gateway) {
    let tools =
        json!([{"type": "function", "function": {"name": "stock", "parameters": {"type": "object"}}}]);
    let arguments = json!({"tea": "龙井"});
    for stream in [false, true] {
        site.provider.push(Behaviour::tool_call("stock", arguments.clone()));
        let reply = gateway.chat("龙井还有货吗").with("tools", tools.clone()).with("stream", stream).await;
        reply.miss().check(reply.finish_reason() == Some("tool_calls"), "a tool call");
        let deltas = reply.events.iter().map(|event| &event["choices"][0]["delta"]);
        let parts = deltas.chain([&reply["choices"][0]["message"]]);
        let sent: String =
            parts.filter_map(|part| part["tool_calls"][0]["function"]["arguments"].as_str()).collect();
        assert_eq!(serde_json::from_str::<Value>(&sent).unwrap(), arguments);
        assert_eq!(site.provider.last_call().body["tools"], tools);
    }
}

async fn the_askonce_field_stands_in_for_the_messages(site: &Site, gateway: &Gateway) {
    let asking = |time: &str, question: &str, scope: &str| {
        let prompt = format!("It is {time}. Some retrieved text. The customer asks: {question}");
        gateway.chat(&prompt).with("askonce", json!({"question": question, "scope": scope}))
    };
    let answer = asking("09:00", STORE.first, "gold").await.miss().text();
    assert!(site.provider.last_call().question().starts_with("It is 09:00."));
    asking("09:01", STORE.first, "gold").await.repeat().says(&answer);
    gateway.settle().await;
    asking("09:02", STORE.second, "gold").await.hit("semantic").says(&answer);
    asking("09:03", STORE.first, "silver").streamed().await.miss();
    asking("09:04", STORE.first, "gold").cache_control("no-cache").await.bypass();
    gateway.chat(STORE.first).await.miss();

    // Such a body is never replayed, so a refill is the live request.
    gateway.bump("default").await;
    asking("09:05", STORE.second, "gold").await.miss();
    assert!(site.provider.last_call().question().starts_with("It is 09:05."));
    assert!(site.provider.calls().iter().all(|call| call.body.get("askonce").is_none()));
}

async fn models_and_embeddings_are_served(site: &Site, gateway: &Gateway) {
    let models = gateway.get("/v1/models").await;
    models.ok().has("/object", "list").has("/data/0/id", "large").has("/data/1/id", "small");

    let body = json!({"model": "vectors", "input": ["tea", "茶"], "dimensions": 8, "vendor_field": 1});
    for format in ["float", "base64"] {
        let reply = gateway.post("/v1/embeddings", body.clone()).with("encoding_format", format).await;
        let vector = &reply.ok().has("/data/1/index", 1)["data"][1]["embedding"];
        match format {
            "float" => assert_eq!(vector.as_array().map(Vec::len), Some(8)),
            _ => assert_eq!(vector.as_str().map(str::len), Some(44)),
        }
        assert_eq!(site.provider.last_call().body["vendor_field"], 1);
    }
}
