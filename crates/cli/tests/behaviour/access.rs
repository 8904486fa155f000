//! Who may do what: roles, knowledge bases, visitors' tokens, rate limits and browsers.

use crate::{harness::*, shop::*};

scenarios!(every_route_obeys_every_kind_of_key, a_visitor_can_only_ask, a_key_has_a_rate_limit; fleet: a_revocation_holds_everywhere);

/// Each role with its permissions, written apart from the product's own table.
const ROLES: [(&str, &str); 4] = [
    ("admin", "ask serve read_content edit_content read_reports configure monitor administer"),
    ("editor", "ask read_content edit_content"),
    ("read_only", "read_content read_reports monitor"),
    ("server", "ask serve"),
];
const OPEN: [&str; 3] = ["/healthz", "/readyz", "/openapi.json"];
/// These touch no knowledge base, or show only the key's own.
const OF_NO_KB: [&str; 4] = ["/v1/models", "/v1/models/{id}", "/v1/visitor-tokens/{id}", "/admin/kbs"];

async fn mint(gateway: &Gateway, key: &str, request: Value) -> (String, String) {
    let minted = gateway.post("/v1/visitor-tokens", request).key(Some(key)).await;
    let field = |name| minted.ok()[name].as_str().unwrap().to_owned();
    (field("token"), field("id"))
}

async fn every_route_obeys_every_kind_of_key(site: Site) {
    let gateway = site.start().await;
    gateway.put_kb("other", json!({})).await;
    let mut keys = vec![];
    for (role, permissions) in ROLES {
        let own = gateway.make_key(json!({"name": format!("own-{role}"), "role": role})).await;
        let foreign = json!({"name": format!("foreign-{role}"), "role": role, "kbs": ["other"]});
        keys.push((own, gateway.make_key(foreign).await, permissions));
    }
    let doomed = gateway.make_key(json!({"name": "doomed", "role": "admin"})).await;
    let (visitor, _) = mint(&gateway, ADMIN_KEY, json!({})).await;
    let (foreign_visitor, _) = mint(&gateway, ADMIN_KEY, json!({"kb": "other"})).await;
    let (expired, _) = mint(&gateway, ADMIN_KEY, json!({"ttl": "1ms"})).await;
    let (revoked, id) = mint(&gateway, ADMIN_KEY, json!({})).await;
    let (orphaned, _) = mint(&gateway, &doomed, json!({})).await;
    gateway.delete(&format!("/v1/visitor-tokens/{id}")).await.ok();
    gateway.delete("/admin/keys/doomed").await.ok();
    keys.push((visitor, foreign_visitor, "ask"));

    let (answer, document) = (gateway.ask(STEEP.first).await, gateway.get("/openapi.json").key(None).await);
    let mut walked = 0;
    for (template, operations) in document.ok()["paths"].as_object().unwrap() {
        let parts = template.split('/').map(|part| match part {
            "{kb}" => "default",
            _ if part.starts_with('{') => "1",
            _ => part,
        });
        let names_kb = template == "/admin/usage" || template == "/v1/documents/{id}";
        let path = parts.collect::<Vec<_>>().join("/") + if names_kb { "?kb=default" } else { "" };
        let body = match template.as_str() {
            "/v1/ask" => json!({"question": STEEP.first, "kb": "default"}),
            "/v1/feedback" => json!({"id": answer["id"], "verdict": "right"}),
            "/v1/chat/completions" => json!({"model": "large", "messages": [user("Hello")]}),
            "/v1/embeddings" => json!({"model": "vectors", "input": "tea"}),
            _ => json!({}),
        };
        for (method, operation) in operations.as_object().unwrap() {
            let request = gateway.request(&method.to_uppercase(), &path).json(body.clone());
            let Some(permission) = operation["x-permission"].as_str() else {
                assert!(OPEN.contains(&template.as_str()), "{template} is open");
                request.key(None).await.ok();
                continue;
            };
            request.clone().key(None).await.refused(401, "Authorization");
            for dead in ["ak-unknown", &expired, &revoked, &orphaned, &doomed] {
                request.clone().key(Some(dead)).await.refused(401, "key");
            }
            for (own, foreign, permissions) in &keys {
                let is_allowed = permissions.split(' ').any(|it| it == permission);
                let is_foreign_allowed = is_allowed && OF_NO_KB.contains(&template.as_str());
                for (key, is_allowed) in [(own, is_allowed), (foreign, is_foreign_allowed)] {
                    let reply = request.clone().key(Some(key)).await;
                    let holds =
                        reply.status < 500 && reply.status != 401 && (reply.status != 403) == is_allowed;
                    reply.check(holds, &format!("allowed: {is_allowed}, for a key with {permissions}"));
                }
            }
            walked += 1;
        }
    }
    assert!(walked >= 50, "{walked}");

    let listed = gateway.get("/admin/kbs").key(Some(&keys[0].1)).await;
    listed.check(listed.raw.contains("other") && !listed.raw.contains("default"), "only its own");
    gateway.get("/admin/usage").key(Some(&keys[0].1)).await.has("/total/calls", 0);
    gateway.ask(STEEP.first).customer("ann").key(Some(&keys[1].0)).await.refused(403, "");
    // The name of a deleted knowledge base may go to another tenant.
    gateway.delete("/admin/kbs/other").await.ok();
    gateway.put_kb("other", json!({})).await;
    gateway.get("/admin/kbs/other").key(Some(&keys[0].1)).await.refused(403, "other");
    for (name, stored) in site.dump().await {
        assert!(keys.iter().all(|(own, ..)| !stored.contains(own)), "a key is in {name}");
    }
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
