//! What a bump, an edit and time make void.

use futures_util::future::join;

use crate::{harness::*, shop::*};

scenarios!(
    a_bump_voids_generated_answers,
    an_edit_voids_what_it_touches,
    answers_expire,
    a_refresh_asks_what_was_asked
);

async fn a_bump_voids_generated_answers(site: Site) {
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;
    gateway.put_kb("default", anything_is_relevant()).await;
    for endpoint in Endpoint::BOTH {
        let old = gateway.through(endpoint, STEEP.first).await.miss().text();
        gateway.settle().await;
        gateway.through(endpoint, STEEP.second).await.hit("semantic").says(&old);
        let before = gateway.ask(RESET.first).await["kb_version"].as_i64().unwrap();
        assert_eq!(gateway.bump("default").await, before + 1);
        gateway.ask(RESET.first).await.hit("memory").has("/kb_version", before + 1);

        // One call refills the intent, and it asks the canonical question, not the asker's.
        let new = gateway.through(endpoint, STEEP.second).await.miss().text();
        let call = site.provider.last_call();
        let asked = if endpoint == Endpoint::Ask {
            grounds(&call)["question"].clone()
        } else {
            call.question().into()
        };
        assert_eq!(asked, STEEP.first);
        assert_ne!(new, old);
        gateway.through(endpoint, STEEP.first).await.repeat().says(&new);
        gateway.through(endpoint, STEEP.third).await.hit("semantic").says(&new);

        // An answer that was being written during the bump is void as well.
        let gate = Gate::new();
        site.provider.push(Behaviour::text("The old policy.").held(&gate));
        let bump_meanwhile = async {
            gate.reached().await;
            gateway.bump("default").await;
            let late = gateway.through(endpoint, WRAP.first).await.miss().text();
            gate.release();
            late
        };
        let (early, late) = join(gateway.through(endpoint, WRAP.first).into_future(), bump_meanwhile).await;
        early.ok();
        gateway.settle().await;
        gateway.through(endpoint, WRAP.first).await.repeat().says(&late);
    }

    gateway.chat(STORE.first).await.miss();
    let version = gateway.bump("default").await;
    let gateway = site.restart(gateway).await;
    gateway.chat(STORE.first).await.miss();
    gateway.ask(RESET.first).await.has("/kb_version", version);
}

async fn an_edit_voids_what_it_touches(site: Site) {
    let gateway = site.start().await;
    gateway.put_kb("default", anything_is_relevant()).await;
    // Enough on each subject that neither question retrieves the other's passages.
    for n in 1..=6 {
        let text = format!("Steep green tea number {n} for two minutes.");
        gateway.put_document("default", &format!("green-{n}"), "Green tea", &text).await;
        let text = format!("寄往新疆第{n}区的包裹需要七天送达。");
        gateway.put_document("default", &format!("far-{n}"), "配送", &text).await;
    }
    let delivery = gateway.ask("寄到新疆要几天").await.miss().text();
    gateway.ask(STEEP.first).await.miss();
    let call = site.provider.last_call();
    let used = (1..=6).find(|n| number_of(&call, "passages", &format!("number {n} ")).is_some()).unwrap();
    gateway.settle().await;
    gateway.ask(STEEP.second).await.hit("semantic");

    let (id, text) = (format!("green-{used}"), "You should steep green tea for ninety seconds, no longer.");
    gateway.put_document("default", &id, "Green tea", text).await;
    gateway.ask("寄到新疆要几天").await.repeat().says(&delivery);
    let new = gateway.ask(STEEP.second).await.miss().text();
    assert!(site.provider.last_call().prompt().contains("ninety seconds"));
    gateway.ask(STEEP.first).await.repeat().says(&new);

    gateway.delete(&format!("/admin/kbs/default/documents/{id}")).await.ok();
    gateway.ask(STEEP.first).await.miss();
    assert!(!site.provider.last_call().prompt().contains("ninety seconds"));

    site.provider.push(Behaviour::text("[[no_answer]] I do not know."));
    gateway.ask(WRAP.first).await.miss().kind("no_answer");
    gateway.ask(WRAP.first).await.repeat().kind("no_answer");
    gateway.put_document("default", "hours", "营业时间", "门店每天九点开门。").await;
    gateway.ask(WRAP.second).cache_control("only-if-cached").await.not_cached();
    gateway.ask(WRAP.first).await.miss().kind("generated");

    // An FAQ outranks what was generated, and its edits reach every wording on both endpoints.
    gateway.chat(WRAP.first).await.miss();
    gateway.settle().await;
    gateway.chat(WRAP.second).await.hit("semantic");
    for answer in ["Yes, for 5 yuan.", "Yes, for free."] {
        gateway
            .put("/admin/kbs/default/faqs/wrap", json!({"questions": [WRAP.first], "answer": answer}))
            .await
            .ok();
        for endpoint in Endpoint::BOTH {
            gateway.through(endpoint, WRAP.first).await.hit("memory").says(answer);
            gateway.through(endpoint, WRAP.second).await.hit_in(&["semantic", "exact"]).says(answer);
        }
    }
    gateway.delete("/admin/kbs/default/faqs/wrap").await.ok();
    for endpoint in Endpoint::BOTH {
        for question in [WRAP.first, WRAP.second] {
            let reply = gateway.through(endpoint, question).await;
            reply.ok().check(reply.text().starts_with("Scripted answer"), "a generated answer");
        }
    }
}

async fn a_refresh_asks_what_was_asked(site: Site) {
    let gateway = site.start().await;
    gateway.put_kb("default", json!({"refresh_after": "100ms", "refresh_min_hits": 1})).await;
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}});
    let messages = json!([user(json!([{"type": "text", "text": "Which tea is this?"}, image]))]);
    let ask = || gateway.chat("").with("messages", messages.clone());
    let first = ask().await.miss().text();
    until("it is refreshed", async || ask().await.ok().text() != first).await;
    assert_eq!(site.provider.calls()[1].body["messages"], messages);

    // What would be generated from the same passages again is renewed for nothing.
    gateway.put_document("default", "brewing", "Brewing", BREWING).await;
    gateway.settle().await;
    let first = gateway.ask(STEEP.first).await.miss().text();
    let calls = site.provider.call_count();
    for is_stale in [true, false, true] {
        until("it is due, and then renewed", async || {
            gateway.ask(STEEP.first).await.says(&first).is_stale() == is_stale
        })
        .await;
    }
    assert_eq!(site.provider.call_count(), calls);
}

/// Waits only for what must be gone afterwards, which a slow machine cannot upset.
async fn answers_expire(mut site: Site) {
    site.set("cache.no_answer_ttl", "300ms");
    site.set("cache.no_answer_markers", json!(["I do not know"]));
    let gateway = site.start().await;
    for (endpoint, reply) in
        [(Endpoint::Ask, "[[no_answer]] Sorry."), (Endpoint::Chat, "Sorry, I do not know.")]
    {
        let answer = gateway.through(endpoint, STEEP.first).await.miss().text();
        site.provider.push(Behaviour::text(reply));
        gateway.through(endpoint, WRAP.first).await.miss();
        outlive(Duration::from_secs(1)).await;
        gateway.through(endpoint, WRAP.second).cache_control("only-if-cached").await.not_cached();
        gateway.through(endpoint, WRAP.first).await.miss();

        let aged = gateway.through(endpoint, STEEP.first).await;
        aged.repeat().says(&answer).check(aged.header("age").parse::<u64>().unwrap() >= 1, "an age");
        gateway.through(endpoint, STEEP.first).cache_control("max-age=1, only-if-cached").await.not_cached();
    }

    site.set("cache.max_stale", "1s");
    let gateway = site.restart(gateway).await;
    gateway.chat(STORE.first).await.miss();
    outlive(Duration::from_secs(1)).await;
    gateway.chat(STORE.first).await.miss();
}
