//! Visitors' tokens, revocations, rate limits and browsers.

use crate::{harness::*, shop::*};

scenarios!(a_visitor_can_only_ask, a_key_has_a_rate_limit; fleet: a_revocation_holds_everywhere);

pub async fn mint(gateway: &Gateway, key: &str, request: Value) -> (String, String) {
    let minted = gateway.post("/v1/visitor-tokens", request).key(Some(key)).await;
    let field = |name| minted.ok()[name].as_str().unwrap().to_owned();
    (field("token"), field("id"))
}

async fn a_visitor_can_only_ask(mut site: Site) {
    site.set("server.cors_origins", json!(["https://shop.example"]));
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;
    gateway.put_document("default", "brewing", "Brewing", BREWING).await;
    let (token, _) = mint(&gateway, ADMIN_KEY, json!({"customer_id": "ann"})).await;
    let ask = |question| gateway.ask(question).key(Some(&token));

    let answer = gateway.ask(STEEP.first).await.miss().text();
    ask(STEEP.first)
        .cache_control("no-cache")
        .with("context", json!({"salt": 1}))
        .await
        .repeat()
        .says(&answer);
    ask(STEEP.first).customer("bob").await.refused(403, "customer_id");
    let served = ask(RESET.second).await;
    let complaint = json!({"id": served.hit("semantic")["id"], "verdict": "wrong", "from": "operator"});
    gateway.post("/v1/feedback", complaint).key(Some(&token)).await.ok();
    ask(RESET.second).await.repeat().says(PASSWORD);

    for (origin, status, allowed) in
        [("https://shop.example", 204, "https://shop.example"), ("https://else.example", 403, "")]
    {
        let preflight = gateway.request("OPTIONS", "/v1/ask").key(None).header("origin", origin).await;
        preflight.check(preflight.status == status, "the preflight's verdict");
        for reply in [preflight, ask(RESET.first).header("origin", origin).await] {
            assert_eq!(reply.header("access-control-allow-origin"), allowed);
        }
    }
    let admin = gateway.get("/admin/kbs").header("origin", "https://shop.example").await;
    assert_eq!(admin.header("access-control-allow-origin"), "");
}

async fn a_key_has_a_rate_limit(site: Site) {
    let gateways = site.start_up_to(2).await;
    gateways[0].import("default", FAQS).await;
    let key = gateways[0].make_key(json!({"name": "shop", "role": "server", "requests_per_minute": 5})).await;
    let ask = |n: usize| gateways[n % gateways.len()].ask(RESET.first).key(Some(&key));
    // A clock minute may end in between, but not twice.
    let replies = each(24, 1, async |n| ask(n).await).await;
    let refused: Vec<_> = replies.iter().filter(|reply| reply.status != 200).collect();
    assert!(replies[..5].iter().all(|reply| reply.status == 200) && refused.len() >= 4);
    let wait: u32 = refused[0].refused(429, "5").header("retry-after").parse().unwrap();
    assert!((1..=60).contains(&wait));
    gateways[0].ask(RESET.first).await.hit("memory");
}

async fn a_revocation_holds_everywhere(site: Site) {
    let (one, other) = tokio::join!(site.start(), site.start());
    let key = one.make_key(json!({"name": "shop", "role": "server"})).await;
    let (token, id) = mint(&other, &key, json!({})).await;
    for (secret, route) in [(&token, format!("/v1/visitor-tokens/{id}")), (&key, "/admin/keys/shop".into())] {
        other.ask(STEEP.first).key(Some(secret)).await.ok();
        one.delete(&route).await.ok();
        site.flush_redis().await;
        other.ask(STEEP.first).key(Some(secret)).await.refused(401, "revoked");
    }
    site.start().await.ask(STEEP.first).key(Some(&token)).await.refused(401, "revoked");
}
