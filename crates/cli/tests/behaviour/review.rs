//! How operators and visitors check and correct matches.

use askonce_loadtest::labelled::label_of;

use crate::{
    harness::*,
    learning::{intents, judged},
    shop::*,
};

scenarios!(
    feedback_bars_or_orders_an_audit,
    intents_are_explained_pruned_and_promoted,
    shadow_mode_only_counts
);

pub fn wrong<'a>(gateway: &'a Gateway, reply: &Reply) -> Request<'a> {
    gateway.post("/v1/feedback", json!({"id": reply.header("x-request-id"), "verdict": "wrong"}))
}

async fn feedback_bars_or_orders_an_audit(mut site: Site) {
    // Model and judge go on saying that the FAQ fits.
    judged(&mut site, &[(RESET.second, PASSWORD), (RESET.third, PASSWORD)]);
    site.unset("matching.audits");
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;

    let served = gateway.chat(RESET.third).await;
    for _ in 0..20 {
        wrong(&gateway, served.ok().says(PASSWORD)).with("from", "visitor").await.ok();
    }
    gateway.settle().await;
    assert!(site.provider.call_count() <= 2, "one audit and its judge, however many complain");
    gateway.chat(RESET.third).await.repeat().says(PASSWORD);

    let served = gateway.chat(RESET.second).await;
    wrong(&gateway, served.says(PASSWORD)).await.has("/effect", "barred");
    let gateway = site.restart(gateway).await;
    for _ in 0..2 {
        for endpoint in Endpoint::BOTH {
            assert_ne!(gateway.through(endpoint, RESET.second).await.ok().text(), PASSWORD);
            gateway.settle().await;
        }
        gateway.bump("default").await;
    }
    gateway.ask(RESET.first).await.hit("memory").says(PASSWORD);
    gateway.post("/v1/feedback", json!({"id": "made-up", "verdict": "wrong"})).await.refused(400, "id");
}

async fn intents_are_explained_pruned_and_promoted(mut site: Site) {
    const OTHER_WORDS: &str = "What is the brewing time of sencha?";
    judged(&mut site, &[(STEEP.first, "steep"), (OTHER_WORDS, "steep")]);
    let gateway = site.start().await;
    for question in [STEEP.first, OTHER_WORDS] {
        gateway.chat(question).await.ok();
        gateway.settle().await;
    }
    let explain = |question| {
        gateway.post(
            "/admin/kbs/default/explain",
            json!({"chat": {"model": "large", "messages": [user(question)]}}),
        )
    };
    let calls = site.provider.call_count();
    explain(STEEP.second)
        .await
        .has("/tier", "semantic")
        .has("/tiers_tried", json!(["memory", "exact", "semantic"]));
    let refused = explain("How long should I not steep green tea?").await;
    refused.has("/status", "MISS").has("/vote/guard", "negation");
    refused.check(
        refused["vote"]["cut_off"].is_f64() && refused["vote"]["intents"][0]["vote"].is_f64(),
        "figures",
    );
    assert_eq!(site.provider.call_count(), calls);

    let intent = format!("/admin/kbs/default/intents/{}", intents(&gateway).await[0]["id"].as_str().unwrap());
    let phrasings = gateway.get(&intent).await.ok()["phrasings"].as_array().unwrap().clone();
    let learned = phrasings.iter().find(|it| it["text"] == OTHER_WORDS).unwrap()["id"].as_str().unwrap();
    gateway.delete(&format!("{intent}/phrasings/{learned}")).await.ok();
    gateway.chat(OTHER_WORDS).cache_control("only-if-cached").await.not_cached();

    gateway.post(&format!("{intent}/promote"), json!({"id": "steep", "answer": "Two minutes."})).await.ok();
    gateway.bump("default").await;
    gateway.ask(STEEP.first).await.hit("memory").kind("curated").says("Two minutes.");
    gateway.ask(STEEP.second).await.hit("semantic").says("Two minutes.");

    let only = json!({"questions": [STEEP.first], "answer": "Two minutes.", "exact_only": true});
    gateway.put("/admin/kbs/default/faqs/steep", only).await.ok();
    gateway.ask(STEEP.first).await.hit("memory");
    gateway.ask(STEEP.second).cache_control("only-if-cached").await.not_cached();
}

async fn shadow_mode_only_counts(mut site: Site) {
    judged(&mut site, &[(STEEP.first, "steep"), (STEEP.second, "steep"), (STEEP.third, "something else")]);
    let gateway = site.start().await;
    gateway.put_kb("default", json!({"shadow": true})).await;
    for (question, label) in
        [(STEEP.first, "steep"), (STEEP.second, "steep"), (STEEP.third, "something else")]
    {
        let reply = gateway.chat(question).await;
        assert_eq!((reply.header("x-cache"), label_of(&reply.text())), ("BYPASS", label));
        gateway.settle().await;
    }
    let report = gateway.get("/admin/kbs/default/matching").await;
    report
        .has("/shadow/requests", 3)
        .has("/shadow/would_hit", 2)
        .has("/shadow/audits", 2)
        .has("/shadow/wrong", 1);
    report.check(report["shadow"]["would_save"] != "0", "a saving");
}
