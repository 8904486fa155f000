//! A knowledge base's life: its settings hold as they were meant, and it inherits nothing with its name.

use futures_util::future::join;

use crate::{console_operator::*, harness::*, shop::*};

scenarios!(embedded: a_name_carries_no_usage_over, profile_writes_void_no_copy, emptying_the_context_list_takes_all_context_again, a_budget_says_when_it_cannot_count);
scenarios!(fleet: a_name_carries_no_usage_over, profile_writes_void_no_copy, a_private_pattern_and_its_bump_commit_together);

async fn a_name_carries_no_usage_over(site: Site) {
    let gateway = site.start().await;
    let dear = || Behaviour::numbered().usage(askonce_loadtest::Usage::new(400_000, 0));
    let settings = json!({"budget": {"daily_hard": "1"}});
    gateway.put_kb("shop", settings.clone()).await;
    for tenant in 1..=2 {
        let key = gateway
            .make_key(json!({"name": "own", "role": "admin", "kbs": ["shop"], "budget": {"daily_hard": "1"}}))
            .await;
        let chat = |question| gateway.chat(question).kb("shop").key(Some(&key));
        // This call is still at the model when the name changes hands.
        let (gate, calls) = (Gate::new(), site.provider.call_count());
        site.provider.push(dear().held(&gate));
        let change_hands = async {
            site.provider.wait_for_calls(calls + 1).await;
            site.provider.push(dear());
            chat(STEEP.first).await.miss();
            chat(WRAP.first).await.degraded("hard_budget");
            chat(STEEP.first).await.repeat();
            gateway.put("/admin/states", json!({"kb": "shop", "force": "cache_only"})).await.ok();
            gateway.delete("/admin/kbs/shop").await.ok();
            gateway.put_kb("shop", settings.clone()).await;
            gate.release();
        };
        join(gateway.chat(STORE.first).kb("shop").into_future(), change_hands).await;
        gateway.delete("/admin/keys/own").await.ok();

        // The second period has ragged ends, which are read from the calls themselves.
        let recently = jiff::Timestamp::now() - Duration::from_secs(600);
        for period in [
            String::new(),
            format!("&from={recently}&to={}", jiff::Timestamp::now() + Duration::from_secs(1)),
        ] {
            let own = gateway.get(&format!("/admin/usage?kb=shop{period}")).await;
            own.has("/total/calls", 0).has("/total/hits", 0).has("/total/misses", 0);
            let all = gateway.get(&format!("/admin/usage?group_by=kb{period}")).await;
            all.has("/total/cost", (2 * tenant).to_string())
                .has("/total/hits", tenant)
                .has("/rows/0/kb", "shop.deleted");
        }
    }
    gateway.put("/admin/kbs/shop.deleted", json!({})).await.refused(400, ".deleted");
}

async fn profile_writes_void_no_copy(site: Site) {
    let gateway = site.start().await;
    gateway.put_kb("default", json!({"vary_by_profile": ["plan"]})).await;
    let profile = |id: &str, plan: &str| {
        gateway.put(&format!("/admin/kbs/default/customers/{id}"), json!({"plan": plan}))
    };
    profile("ann", "gold").await.ok();
    let kept = gateway.chat(STEEP.first).await.miss().text();
    let gold = gateway.chat(STORE.first).customer("ann").await.miss().text();
    gateway.chat(WRAP.first).await.miss();
    gateway.post("/admin/kbs/default/purge", json!({"question": WRAP.first})).await.ok();
    profile("ann", "basic").await.ok();
    each(520, 8, async |n| profile(&n.to_string(), "basic").await.ok().status).await;

    gateway.chat(STEEP.first).await.hit("memory").says(&kept);
    // What came before them is not forgotten either.
    gateway.chat(WRAP.first).await.miss();
    assert_ne!(gateway.chat(STORE.first).customer("ann").await.miss().text(), gold);
}

async fn emptying_the_context_list_takes_all_context_again(site: Site) {
    let gateway = site.start().await;
    let (admin, origin) =
        (Operator::sign_in(&gateway, ADMIN_KEY).await, site.provider.origin_url().to_string());
    let save = async |list: &str, ticks: bool| {
        let form = admin.open("/console/settings").await;
        let is_ticked = ticks || form.raw.contains(r#"name="limits_context" value="true" checked"#);
        let fields = [
            ("origin_url", &*origin),
            ("vary_by_context", list),
            ("limits_context", if is_ticked { "true" } else { "" }),
        ];
        assert_eq!(admin.send("/console/settings", &fields).await.status, 303);
    };
    let about = |sku: &str| gateway.ask("Is shipping free?").with("context", json!({"sku": sku}));
    save("sku", false).await;
    save("", false).await;
    about("A1").await.miss();
    about("B2").await.miss();
    save("", true).await;
    save("", false).await;
    gateway.get("/admin/kbs/default").await.has("/vary_by_context", json!([]));
}

async fn a_private_pattern_and_its_bump_commit_together(site: Site) {
    let gateway = site.start().await;
    let declare = || gateway.put("/admin/kbs/default", json!({"private_patterns": ["tea/\\w+"]}));
    site.sql("ALTER TABLE changes ADD CONSTRAINT no_bumps CHECK (change NOT LIKE '%bump%')").await;
    assert!(declare().await.is_error());
    site.sql("ALTER TABLE changes DROP CONSTRAINT no_bumps").await;
    gateway.get("/admin/kbs/default").await.has("/private_patterns", json!([])).has("/version", 1);
    for _ in 0..2 {
        declare().await.has("/version", 2).has("/revision", 1);
    }
}

async fn a_budget_says_when_it_cannot_count(mut site: Site) {
    site.models.push(json!({"name": "unpriced", "base_url": site.provider.base_url()}));
    let gateway = site.start().await;
    let (admin, budget) = (Operator::sign_in(&gateway, ADMIN_KEY).await, json!({"daily_hard": "1"}));
    let state = async || gateway.states().await["kbs"][0]["budget"].clone();
    gateway.put_kb("default", json!({"budget": budget, "model": "unpriced"})).await;
    let overview = admin.open("/console").await;
    overview.check(
        overview.raw.contains("Cannot be enforced") && !overview.raw.contains(">Within<"),
        "no false comfort",
    );
    assert!(admin.open("/console/keys/edit").await.raw.contains("no price: unpriced"));

    for request in [
        gateway.post("/admin/keys", json!({"name": "shop", "role": "server", "budget": budget})),
        gateway.put("/admin/kbs/default", json!({"budget": budget})),
    ] {
        assert!(request.await.ok()["warnings"][0].as_str().unwrap().contains("`unpriced`"));
    }
    assert_eq!(state().await["headroom"], "within");
    // The chat route can name any model.
    gateway.chat(STEEP.first).with("model", "unpriced").await.miss();
    gateway.usage().await;
    let state = state().await;
    assert_eq!((&state["headroom"], &state["unpriced_models"]), (&json!("unpriced"), &json!(["unpriced"])));
}
