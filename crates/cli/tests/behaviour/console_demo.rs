//! The demo's shop, and the console's forms on its sample.

use crate::{console_operator::*, harness::*};

scenarios!(embedded: the_demo_has_a_shop_and_a_console);

async fn the_demo_has_a_shop_and_a_console(site: Site) {
    const GREEN_TEA: &str = "How hot should the water be for green tea?";
    site.provider.always(Behaviour::text("[[sources:1]]Not boiling."));
    let mut demo = site.command(&["demo", "--listen", "127.0.0.1:0"]);
    demo.env("OPENAI_BASE_URL", site.provider.base_url().as_str());
    let mut gateway = site.launch(demo).await.unwrap();
    gateway.key = gateway.shown_key().unwrap();
    for path in ["/shop", "/console"] {
        assert!(gateway.process.line_with(path).await.contains(&(gateway.url() + path)));
    }
    let shop = gateway.get("/shop").key(None).await;
    let token = between(&shop, "data-token=\"", '"');
    gateway.ask(GREEN_TEA).key(Some(token)).await.kind("generated");
    assert_eq!(gateway.get("/admin/kbs").key(Some(token)).await.status, 403);
    gateway.settle().await;

    let admin = Operator::sign_in(&gateway, &gateway.key).await;
    let generated = admin.open("/console/generated").await;
    let intent = between(&generated, r#"name="intent" value=""#, '"');
    admin
        .send("/console/make-faq", &[("intent", intent), ("questions", GREEN_TEA), ("answer", "80 °C.")])
        .await;
    gateway.ask(GREEN_TEA).await.kind("curated").says("80 °C.");
    let edit =
        [("questions", GREEN_TEA), ("answer", "75 °C."), ("action", "brew"), ("valid_until", "2999-01-01")];
    admin.send(&format!("/console/faqs/edit?id={intent}"), &edit).await;
    gateway.ask(GREEN_TEA).await.says("75 °C.").has("/action", "brew");
    assert!(admin.open("/console/faqs/export?format=csv").await.raw.contains("2999-01-01"));
    admin.send("/console/faqs/delete", &[("id", intent)]).await;
    gateway.ask(GREEN_TEA).await.kind("generated");

    let made =
        admin.send("/console/keys/edit", &[("name", "app"), ("role", "server"), ("all_kbs", "true")]).await;
    let key = between(&made, r#"id="new-key">"#, '<');
    gateway.ask(GREEN_TEA).key(Some(key)).await.ok();
    gateway.put_kb("other", json!({})).await;
    admin.send("/console/keys/edit?name=app", &[("role", "server"), ("kbs", "other")]).await;
    assert_eq!(gateway.ask(GREEN_TEA).key(Some(key)).await.status, 403);
}
