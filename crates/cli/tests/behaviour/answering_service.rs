//! A knowledge base with its own answering service behind the cache.

use askonce_loadtest::Route;

use crate::{harness::*, shop::*};

scenarios!(the_service_decides_what_is_kept);

async fn the_service_decides_what_is_kept(site: Site) {
    let gateway = site.start().await;
    gateway.put_kb("default", json!({"origin_url": site.provider.origin_url()})).await;
    gateway.import("default", FAQS).await;
    gateway.ask(RESET.second).await.hit("semantic").says(PASSWORD);
    let about =
        |sku: &str, question| gateway.ask(question).with("context", json!({"sku": sku, "channel": "web"}));
    let next_reply = |reply| site.provider.push(Behaviour::json(reply));

    let sources = json!(["guide.html", {"url": "/tea", "page": 3}]);
    next_reply(json!({"answer": "两分钟 🍵", "sources": sources, "model": "house-model"}));
    about("A1", STEEP.first)
        .streamed()
        .await
        .miss()
        .kind("generated")
        .says("两分钟 🍵")
        .has("/sources", sources.clone());
    let posted =
        json!({"question": STEEP.first, "context": {"sku": "A1", "channel": "web"}, "purpose": "answer"});
    assert_eq!(site.provider.last_call().body, posted);
    let reordered = gateway.ask(STEEP.first).with("context", json!({"channel": "web", "sku": "A1"})).await;
    reordered.repeat().says("两分钟 🍵").has("/sources", sources).has("/model", "house-model");
    gateway.settle().await;
    about("A1", STEEP.second).await.hit("semantic").says("两分钟 🍵");
    about("B2", STEEP.second).await.miss();
    gateway.ask(STEEP.first).await.miss();

    let unkept = [
        (Behaviour::json(json!({"answer": "Yours is on its way.", "cacheable": false})), "generated"),
        (Behaviour::json(json!({"answer": "Three are left.", "ttl": 0})), "generated"),
        (Behaviour::json(json!({"answer": "Yours is late.", "cacheable": "false"})), "fallback"),
        (Behaviour::json(json!({"answer": ""})), "fallback"),
        (Behaviour::raw("text/html", "<h1>Down for repairs</h1>"), "fallback"),
        (Behaviour::status(500), "fallback"),
    ];
    for (case, (behaviour, kind)) in unkept.into_iter().enumerate() {
        let sku = format!("case {case}");
        site.provider.push(behaviour);
        about(&sku, WRAP.first).await.miss().kind(kind);
        gateway.settle().await;
        about(&sku, WRAP.second).cache_control("only-if-cached").await.not_cached();
        about(&sku, WRAP.first).await.miss().kind("generated");
    }

    next_reply(json!({"answer": "For an hour.", "ttl": 3600}));
    about("lasting", WRAP.first).await.miss();
    next_reply(json!({"answer": "For a moment.", "ttl": 0.3}));
    about("brief", WRAP.first).await.miss();
    outlive(Duration::from_millis(300)).await;
    about("brief", WRAP.first).await.miss();
    about("lasting", WRAP.first).await.repeat().says("For an hour.");

    site.provider.push(Behaviour::no_answer());
    let unanswered = gateway.ask(STORE.first).await;
    unanswered.miss().kind("no_answer").check(!unanswered.text().is_empty(), "a text to show");
    gateway.ask(STORE.first).await.repeat().kind("no_answer");

    gateway.bump("default").await;
    about("A1", STEEP.first).await.miss();
    assert!(site.provider.calls().iter().all(|call| call.route == Route::Origin));
}
