//! What is written for one customer, or for some, does not reach the others by way of an editor.

use crate::{console_operator::*, harness::*, shop::*};

scenarios!(
    a_customers_own_answer_is_closed_to_operators,
    so_is_one_that_only_its_request_made_personal,
    an_faq_is_for_those_its_answer_was_written_for
);

const POINTS: &str = "How many points do I have?";

async fn a_customers_own_answer_is_closed_to_operators(site: Site) {
    let gateway = site.start().await;
    let settings = json!({"origin_url": site.provider.origin_url(), "instructions": "Never mention the recall.",
                          "budget": {"daily_hard": "123.45"}, "private_patterns": ["VIP-\\d+"], "per_customer": true});
    gateway.put_kb("default", settings.clone()).await;
    let key = gateway.make_key(json!({"name": "editor", "role": "editor"})).await;
    let editor = Operator::sign_in(&gateway, &key).await;
    let read = |path: &str| gateway.get(&format!("/admin/kbs{path}")).key(Some(&key));
    let post = |path: &str, body| gateway.post(&format!("/admin/kbs/default{path}"), body).key(Some(&key));
    let own = gateway.ask(POINTS).customer("ann").await;
    let text = own.miss().text();

    let purged = post("/purge", json!({"question": POINTS})).await;
    // The history has the id in any case.
    let id = read("/default/versions").await["data"][0]["intents"][0].as_str().unwrap().to_owned();
    read(&format!("/default/intents/{id}")).await.refused(404, "intent");
    purged.has("/intents", json!([]));
    post(&format!("/intents/{id}/promote"), json!({"only_for": {}})).await.refused(404, "intent");
    post("/purge", json!({"intent": id})).await.refused(404, "intent");
    gateway.delete(&format!("/admin/kbs/default/intents/{id}/phrasings/{id}")).await.refused(404, "intent");
    assert_eq!(editor.open(&format!("/console/intent?id={id}")).await.status, 404);
    assert_eq!(
        editor
            .send("/console/make-faq", &[("intent", &id), ("questions", POINTS), ("answer", "x")])
            .await
            .status,
        404
    );

    gateway.ask(POINTS).customer("ann").key(Some(&key)).await.refused(403, "");
    gateway.ask(POINTS).with("context", json!({"customer_id": "ann"})).key(Some(&key)).await.ok();
    assert!(!site.provider.last_call().body.to_string().contains("ann"));

    // The answer is still hers alone when the setting is gone.
    let mut shared = settings;
    shared["per_customer"] = false.into();
    gateway.put_kb("default", shared).await;
    gateway.post("/v1/feedback", json!({"id": own["id"], "verdict": "right"})).await.ok();
    let chat = json!({"model": "large", "user": "ann", "messages": [user(POINTS)]});
    for request in ["", "/default", "/default/intents", "/default/findings", "/default/unanswered"]
        .map(read)
        .into_iter()
        .chain([
            post("/explain", json!({"question": POINTS, "context": {"customer_id": "ann"}})),
            post("/explain", json!({"chat": chat})),
            editor.open("/console/generated"),
            editor.open("/console/findings"),
        ])
    {
        let reply = request.await;
        for secret in [&text, "recall", "123.45", "VIP-"] {
            reply.ok().check(!reply.raw.contains(secret), &format!("no {secret:?}"));
        }
    }
    read("/default/matching").await.has("/shadow/would_save", Value::Null);
    gateway
        .get("/admin/kbs/default")
        .await
        .has("/budget/daily_hard", "123.45")
        .has("/instructions", "Never mention the recall.");
}

async fn so_is_one_that_only_its_request_made_personal(site: Site) {
    let gateway = site.start().await;
    gateway.put_kb("default", json!({"origin_url": site.provider.origin_url()})).await;
    let ann = json!({"customer_id": "ann"});
    let named = || gateway.ask(POINTS).with("context", ann.clone());
    let in_the_prompt = || {
        let messages = json!([system("She has 120 points."), user(POINTS)]);
        gateway.chat("").with("messages", messages).with("askonce", json!({"question": POINTS}))
    };
    let texts = [named().await.miss().text(), in_the_prompt().await.miss().text()];
    gateway.settle().await;
    named().await.repeat().says(&texts[0]);
    in_the_prompt().await.repeat().says(&texts[1]);

    gateway.get("/admin/kbs/default/intents").await.has("/data", json!([]));
    let explained =
        gateway.post("/admin/kbs/default/explain", json!({"question": POINTS, "context": ann})).await;
    explained.ok().check(!explained.raw.contains(&texts[0]), "nothing of her answer");
    gateway.delete("/admin/kbs/default/customers/ann").await.ok();
    named().await.miss();
    gateway.post("/admin/kbs/default/purge", json!({"question": POINTS})).await.has("/intents", json!([]));
}

async fn an_faq_is_for_those_its_answer_was_written_for(site: Site) {
    let gateway = site.start().await;
    gateway
        .put_kb("default", json!({"origin_url": site.provider.origin_url(), "vary_by_profile": ["plan"]}))
        .await;
    for (id, plan) in [("ann", "gold"), ("bob", "basic")] {
        gateway.put(&format!("/admin/kbs/default/customers/{id}"), json!({"plan": plan})).await.ok();
    }
    let intent_of = async |reply: Reply| {
        gateway.settle().await;
        let intents = gateway.get("/admin/kbs/default/intents").await;
        let own = intents["data"].as_array().unwrap().iter().find(|it| it["answer"] == reply.miss().text());
        (own.unwrap()["id"].as_str().unwrap().to_owned(), reply.text())
    };
    let promote = |id: &str, body| gateway.post(&format!("/admin/kbs/default/intents/{id}/promote"), body);
    for (endpoint, question) in [(Endpoint::Ask, WRAP.first), (Endpoint::Chat, STEEP.first)] {
        let (id, text) = intent_of(gateway.through(endpoint, question).customer("ann").await).await;
        promote(&id, json!({})).await.has("/only_for", json!({"plan": ["gold"]}));
        gateway.ask(question).customer("ann").await.kind("curated").says(&text);
        assert_ne!(gateway.ask(question).customer("bob").await.ok().text(), text);
    }

    // No `only_for` can hold this value, so the operator has to say.
    let (id, text) = intent_of(gateway.ask(STORE.first).with("context", json!({"sku": "a;b"})).await).await;
    promote(&id, json!({})).await.refused(400, "only_for");
    promote(&id, json!({"only_for": {}})).await.ok();
    gateway.ask(STORE.first).await.says(&text);

    let reply = gateway.ask(MOVE.first).customer("ann").await;
    gateway.post("/v1/feedback", json!({"id": reply["id"], "verdict": "right"})).await.ok();
    let ((id, text), admin) = (intent_of(reply).await, Operator::sign_in(&gateway, ADMIN_KEY).await);
    for page in ["generated".into(), "findings".into(), format!("intent?id={id}")] {
        let page = admin.open(&format!("/console/{page}")).await;
        page.check(page.raw.contains(r#"name="only_for" value="plan=gold""#), "a form that keeps the plan");
    }
    let emptied = [("intent", &*id), ("limited", "true"), ("questions", MOVE.first), ("answer", &text)];
    assert_eq!(admin.send("/console/make-faq", &emptied).await.status, 400);
    assert_eq!(
        admin.send("/console/make-faq", &[&emptied[..], &[("for_everyone", "true")]].concat()).await.status,
        303
    );
    gateway.ask(MOVE.first).customer("bob").await.says(&text);
}
