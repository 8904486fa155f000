//! Imports are previewed, repeatable, all or nothing, and can be undone.

use crate::{harness::*, shop::*};

scenarios!(
    an_import_is_previewed_repeated_and_undone,
    an_faq_holds_only_in_its_period,
    a_killed_import_changes_nothing
);

async fn an_import_is_previewed_repeated_and_undone(site: Site) {
    let gateway = site.start().await;
    let import = |options: &str, file: &str| {
        gateway.request("POST", &format!("/admin/kbs/default/faqs/import?{options}")).body(file)
    };
    let revision = async || gateway.get("/admin/kbs/default").await.ok()["revision"].clone();
    gateway.import("default", FAQS).await;
    gateway.put_document("default", "brewing", "Brewing", BREWING).await;
    let (good, faqs) = (revision().await, gateway.export("default").await);
    import("", FAQS).await.has("/added", 0).has("/updated", 0);

    let midnight = "id,question,answer\npassword,How do I reset my password?,=1+1\n";
    import("replace=true&dry_run=true", midnight).await.has("/updated", 1).has("/removed", 4);
    import("", "question,answer\nWhy?,Because.\nHow?,\n").await.refused(400, "3");
    assert_eq!((revision().await, gateway.export("default").await), (good.clone(), faqs.clone()));

    import("replace=true", midnight).await.has("/faqs", 1);
    gateway.delete("/admin/kbs/default/documents/brewing").await.ok();
    gateway.ask(RESET.first).await.says("=1+1");
    let exported = gateway.get("/admin/kbs/default/faqs/export?format=csv").await;
    exported.check(exported.raw.contains("'=1+1"), "no formula");
    import("replace=true", &exported.raw).await.has("/updated", 0);

    gateway
        .post("/admin/kbs/default/restore", json!({"revision": good}))
        .await
        .has("/faqs", 5)
        .has("/documents", 1);
    let sorted = |mut faqs: Vec<Value>| {
        faqs.sort_by_key(|faq| faq["id"].to_string());
        faqs
    };
    assert_eq!(sorted(gateway.export("default").await), sorted(faqs));
    gateway.ask(MOVE.second).await.hit("semantic").says(ADDRESS);
    gateway.get("/v1/documents/brewing").await.ok();
    gateway.get("/admin/kbs/default/versions").await.has("/data/0/actor", "admin");
}

async fn an_faq_holds_only_in_its_period(site: Site) {
    let gateway = site.start().await;
    gateway.put_kb("default", json!({"time_zone": "Asia/Shanghai"})).await;
    let turn = jiff::Timestamp::now() + Duration::from_secs(8);
    let local = turn.in_tz("Asia/Shanghai").unwrap().strftime("%Y-%m-%d %H:%M:%S").to_string();
    let (wrap, steep) = (WRAP.first, STEEP.first);
    gateway
        .import(
            "default",
            &format!(
                "question,answer,valid_from,valid_until\n{wrap},Ending,,{local}\n{steep},Coming,{local},\n"
            ),
        )
        .await;
    let served = async || {
        let questions = [WRAP.first, WRAP.second, STEEP.first, STEEP.second];
        each(8, 1, async |n| gateway.through(Endpoint::BOTH[n / 4], questions[n % 4]).await.ok().text()).await
    };
    let count = |texts: &[String], text: &str| texts.iter().filter(|it| *it == text).count();
    let before = served().await;
    // On a machine too slow to have asked in time, only the second half is checked.
    if jiff::Timestamp::now() + Duration::from_secs(1) < turn {
        assert_eq!((count(&before, "Ending"), count(&before, "Coming")), (4, 0), "{before:?}");
    }
    until("the period turns", async || jiff::Timestamp::now() > turn).await;
    let after = served().await;
    assert_eq!((count(&after, "Ending"), count(&after, "Coming")), (0, 4), "{after:?}");
}

async fn a_killed_import_changes_nothing(site: Site) {
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;
    let faqs = gateway.export("default").await;
    let rows: String = (0..20_000).map(|n| format!("What is in box {n}?,Tea {}\n", n / 10)).collect();
    let import = gateway
        .request("POST", "/admin/kbs/default/faqs/import?replace=true")
        .body(&format!("question,answer\n{rows}"));
    let kill = async {
        let embedded = async || gateway.get("/admin/kbs/default").await["importing"]["embedded"].as_u64();
        until("the import is under way", async || embedded().await > Some(0)).await;
        gateway.ask(RESET.second).await.hit("semantic").says(PASSWORD);
        gateway.process.kill();
    };
    assert!(tokio::join!(import.attempt(), kill).0.is_none());
    gateway.kill().await;
    let gateway = site.start().await;
    assert_eq!(gateway.export("default").await, faqs);
    gateway.ask(MOVE.second).await.hit("semantic").says(ADDRESS);
}
