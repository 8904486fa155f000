//! More than one process on the same data.

use crate::{harness::*, review::wrong, shop::*};

scenarios!(fleet: instances_share_answers_and_changes, a_bar_holds_on_every_instance);
scenarios!(embedded: a_second_process_on_one_file_is_refused);

async fn instances_share_answers_and_changes(site: Site) {
    let (one, other) = tokio::join!(site.start(), site.start());
    one.put_kb("own", json!({"origin_url": site.provider.origin_url()})).await;
    let ways = [(Endpoint::Ask, "default"), (Endpoint::Chat, "default"), (Endpoint::Ask, "own")];
    for (endpoint, kb) in ways {
        let answer = one.through(endpoint, STEEP.first).kb(kb).await.miss().text();
        other.through(endpoint, STEEP.first).kb(kb).await.hit("exact").says(&answer);

        let answer = one.through(endpoint, STORE.first).kb(kb).await.miss().text();
        one.settle().await;
        site.flush_redis().await;
        other.through(endpoint, STORE.first).kb(kb).await.hit("exact").says(&answer);
        other.through(endpoint, STORE.second).kb(kb).await.hit("semantic").says(&answer);
    }

    // Each write returns only when the other instance has seen it, hot as its copies are.
    for _ in 0..5 {
        other.chat(STEEP.first).await.repeat();
        let version = one.bump("default").await;
        let answer = other.chat(STEEP.first).await.miss().text();
        one.chat(STEEP.first).await.hit("exact").says(&answer);
        other.ask(STEEP.first).await.miss().has("/kb_version", version);
    }
    one.import("default", FAQS).await;
    other.ask(RESET.first).await.hit("memory").says(PASSWORD);
    other.ask(RESET.second).await.hit("semantic").says(PASSWORD);
    let edited = json!({"questions": [RESET.first], "answer": "Ask us for a link."});
    one.put("/admin/kbs/default/faqs/password", edited).await.ok();
    other.ask(RESET.first).await.hit("memory").says("Ask us for a link.");
    other.ask(RESET.second).await.ok().says("Ask us for a link.");
    one.delete("/admin/kbs/own").await.ok();
    other.ask(STEEP.first).kb("own").await.refused(404, "own");

    one.settle().await;
    assert_eq!(other.usage().await["calls"], site.provider.call_count());

    // A write does not wait for ever for an instance that has died.
    other.kill().await;
    one.bump("default").await;
    one.chat(STEEP.first).await.miss();
}

async fn a_second_process_on_one_file_is_refused(site: Site) {
    let gateway = site.start().await;
    let refusal = site.try_start().await.err().expect("a second process started");
    assert!(!refusal.status.success() && refusal.log.contains("askonce.db"), "{refusal:?}");
    gateway.chat(STEEP.first).await.miss();
    gateway.chat(STEEP.first).await.repeat();
}

async fn a_bar_holds_on_every_instance(site: Site) {
    let (one, other) = tokio::join!(site.start(), site.start());
    one.import("default", FAQS).await;
    let served = one.ask(RESET.second).await;
    other.ask(RESET.second).await.hit("exact").says(PASSWORD);
    wrong(&other, served.hit("semantic")).await.has("/effect", "barred");
    for gateway in [&one, &other] {
        assert_ne!(gateway.ask(RESET.second).await.ok().text(), PASSWORD);
    }
}
