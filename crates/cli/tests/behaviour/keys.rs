//! A key is only ever as wide, and lives only as long, as somebody said.

use crate::{access::mint, console_operator::*, harness::*, shop::*};

scenarios!(embedded: no_omission_widens_a_key, a_key_expires_with_its_tokens_and_sessions, the_key_form_widens_nothing_unasked, what_is_ignored_is_warned_of);
scenarios!(fleet: no_omission_widens_a_key, a_key_expires_with_its_tokens_and_sessions, no_key_fills_anothers_deny_list);

async fn listed(gateway: &Gateway, name: &str) -> Value {
    let keys = gateway.get("/admin/keys").await;
    keys["data"].as_array().unwrap().iter().find(|key| key["name"] == name).cloned().unwrap_or_default()
}

async fn no_omission_widens_a_key(site: Site) {
    let gateway = site.start().await;
    gateway.put_kb("tea", json!({})).await;
    let grant = json!({"name": "shop", "role": "server", "kbs": ["tea"], "misses_per_minute": 9,
                       "budget": {"daily_hard": "5", "monthly_hard": "50"}, "expires_at": "2999-01-01T00:00:00Z"});
    let key = gateway.make_key(grant).await;
    let change = |body| gateway.put("/admin/keys/shop", body);
    let mut expected = listed(&gateway, "shop").await;
    expected["requests_per_minute"] = 100.into();
    for body in [
        json!({"role": "server", "requests_per_minute": 100}),
        json!({}),
        json!({"budget": {}}),
        expected.clone(),
    ] {
        assert_eq!(change(body).await.ok()["kbs"], json!(["tea"]));
        assert_eq!(listed(&gateway, "shop").await, expected);
    }
    gateway.ask(STEEP.first).key(Some(&key)).await.refused(403, "default");
    let changed = change(json!({"budget": {"daily_soft": "1", "monthly_hard": null}})).await;
    changed.has(
        "/budget",
        json!({"daily_soft": "1", "daily_hard": "5", "monthly_soft": null, "monthly_hard": null}),
    );
    change(json!({"kbs": []})).await.refused(400, "kbs");

    gateway.delete("/admin/kbs/tea").await.ok();
    change(json!({"requests_per_minute": 50})).await.has("/kbs", json!([]));
    gateway.ask(STEEP.first).key(Some(&key)).await.refused(403, "default");
    let opened = change(json!({"kbs": null, "budget": null, "expires_at": null})).await;
    opened
        .has("/budget/daily_hard", Value::Null)
        .has("/expires_at", Value::Null)
        .has("/misses_per_minute", 9);
    gateway.ask(STEEP.first).key(Some(&key)).await.ok();
}

async fn a_key_expires_with_its_tokens_and_sessions(site: Site) {
    let gateways = site.start_up_to(2).await;
    let (one, other) = (&gateways[0], gateways.last().unwrap());
    let create = [
        "keys",
        "create",
        "temp",
        "--role",
        "admin",
        "--expires-at",
        "30m",
        "--url",
        &one.url(),
        "--key",
        ADMIN_KEY,
    ];
    let made = site.command(&create).output().await.unwrap();
    assert!(made.status.success(), "{made:?}");
    let key = String::from_utf8(made.stdout).unwrap().trim().to_owned();
    let token = other.post("/v1/visitor-tokens", json!({"ttl": "2h"})).key(Some(&key)).await;
    token.has("/expires_at", listed(one, "temp").await["expires_at"].clone());
    let (token, session) = (token["token"].as_str().unwrap(), Operator::sign_in(other, &key).await);
    other.ask(STEEP.first).key(Some(token)).await.ok();

    let soon = jiff::Timestamp::now() + Duration::from_secs(1);
    one.put("/admin/keys/temp", json!({"expires_at": soon.to_string()})).await.ok();
    until("the key has expired", async || other.get("/admin/kbs").key(Some(&key)).await.status == 401).await;
    other.ask(STEEP.first).key(Some(token)).await.refused(401, "expired");
    assert!(session.open("/console/faqs").await.header("location").starts_with("/console/sign-in"));
    assert_eq!(try_sign_in(other, &key, "").await.status, 401);
    assert!(Operator::sign_in(one, ADMIN_KEY).await.open("/console/keys").await.raw.contains("Expired"));

    for (given, read) in [
        (json!("2999-01-01T08:00:00+08:00"), "2999-01-01T00:00:00Z"),
        (json!(4_102_444_800_u64), "2100-01-01T00:00:00Z"),
    ] {
        one.put("/admin/keys/temp", json!({"expires_at": given})).await.has("/expires_at", read);
    }
    other.get("/admin/kbs").key(Some(&key)).await.ok();
    for given in ["soon", "2999-01-01T08:00"] {
        one.post("/admin/keys", json!({"name": "odd", "role": "server", "expires_at": given}))
            .await
            .refused(400, "expires_at");
    }
}

async fn no_key_fills_anothers_deny_list(site: Site) {
    let gateway = site.start().await;
    let greedy = gateway.make_key(json!({"name": "greedy", "role": "server"})).await;
    let modest = gateway.make_key(json!({"name": "modest", "role": "server"})).await;
    let revoke = |key: &str, id: &str| gateway.delete(&format!("/v1/visitor-tokens/{id}")).key(Some(key));
    revoke(&greedy, "1").await.ok();
    site.sql(
        "INSERT INTO revoked_tokens SELECT (jsonb_populate_record(it, jsonb_build_object('id', n))).*
              FROM revoked_tokens it, generate_series(2, 50000) n",
    )
    .await;
    // Any change has the list read again.
    gateway.make_key(json!({"name": "spare", "role": "server"})).await;
    revoke(&greedy, "fffff").await.refused(409, "revoke");

    let (token, id) = mint(&gateway, &modest, json!({})).await;
    revoke(&modest, &id).await.ok();
    gateway.ask(STEEP.first).key(Some(&token)).await.refused(401, "revoked");
    let session = Operator::sign_in(&gateway, ADMIN_KEY).await;
    session.send("/console/sign-out", &[]).await;
    assert_eq!(session.open("/console/faqs").await.status, 303);
}

async fn the_key_form_widens_nothing_unasked(mut site: Site) {
    site.set("usage.time_zone", "Asia/Shanghai");
    let gateway = site.start().await;
    gateway.put_kb("tea", json!({})).await;
    let admin = Operator::sign_in(&gateway, ADMIN_KEY).await;
    let save = |query: &str, fields: &[(&str, &str)]| {
        admin.send(
            &format!("/console/keys/edit{query}"),
            &[&[("name", "shop"), ("role", "admin")], fields].concat(),
        )
    };
    for unclear in [&[][..], &[("all_kbs", "true"), ("kbs", "tea")]] {
        assert_eq!(save("", unclear).await.status, 400);
    }
    save("", &[("kbs", "tea"), ("expires_at", "2999-01-01 08:00")]).await.ok();
    assert_eq!(listed(&gateway, "shop").await["expires_at"], "2999-01-01T00:00:00Z");
    assert_eq!(save("?name=shop", &[]).await.status, 400);

    gateway.delete("/admin/kbs/tea").await.ok();
    let form = admin.open("/console/keys/edit?name=shop").await;
    form.check(
        form.raw.contains("2999-01-01 08:00:00") && !form.raw.contains(r#"value="true" checked"#),
        "the key as it is",
    );
    assert_eq!(save("?name=shop", &[("requests_per_minute", "5")]).await.status, 303);
    assert_eq!(listed(&gateway, "shop").await["kbs"], json!([]));
    assert!(admin.open("/console/keys").await.raw.contains("No knowledge base"));
    assert_eq!(save("?name=shop", &[("all_kbs", "true")]).await.status, 303);
    assert_eq!(listed(&gateway, "shop").await["kbs"], Value::Null);
}

async fn what_is_ignored_is_warned_of(site: Site) {
    let gateway = site.start().await;
    for (request, status, name) in [
        (
            gateway.post("/admin/keys", json!({"name": "shop", "role": "server", "kb": "default"})),
            201,
            "`kb`",
        ),
        (gateway.put("/admin/keys/shop", json!({"role": "server", "限额\n": 5})), 200, "`限额\n`"),
        (gateway.put("/admin/keys/shop", json!({"expires_at": "2020-01-01"})), 200, "has passed"),
    ] {
        let reply = request.await;
        let is_named = reply["warnings"][0].as_str().is_some_and(|it| it.contains(name))
            && reply["warnings"][1].is_null();
        reply
            .check(reply.status == status && is_named && !reply.header("x-askonce-warning").is_empty(), name);
    }
    for (request, name) in [
        (gateway.get("/admin/kbs/default/intents?limit=5&page=2"), "`page`"),
        (gateway.request("POST", "/admin/kbs/default/version?dry_run=true"), "`dry_run`"),
    ] {
        assert!(request.await.ok().header("x-askonce-warning").contains(name), "{name}");
    }
    for request in [
        gateway.post(
            "/admin/keys",
            json!({"name": "other", "role": "server", "kbs": ["default"], "budget": {"daily_hard": 1}}),
        ),
        gateway.get("/admin/usage?time_zone=UTC&group_by=day"),
    ] {
        let reply = request.await;
        reply
            .ok()
            .check(reply.header("x-askonce-warning").is_empty() && reply["warnings"].is_null(), "no warning");
    }
}
