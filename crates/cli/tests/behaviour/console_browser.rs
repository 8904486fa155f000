//! The console and the widget in real Chromium.

use tokio::process::Command;

use crate::{harness::*, shop::*};

scenarios!(embedded: an_operator_and_a_visitor_use_their_browsers);

async fn an_operator_and_a_visitor_use_their_browsers(mut site: Site) {
    let script = || {
        let mut python = Command::new("python3");
        python
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/behaviour/console_browser.py"))
            .kill_on_drop(true);
        python
    };
    let can_run = script().arg("--can-run").output().await.is_ok_and(|output| output.status.success());
    assert!(can_run, "this test needs Chromium and `pip install playwright`");
    site.set("server.cors_origins", json!(["*"]));
    site.provider.respond_with(|call| {
        let brewing = number_of(call, "passages", "Steep green tea").unwrap_or_default();
        match grounds(call)["question"].as_str().unwrap_or_default() {
            it if it == STEEP.first => Behaviour::text(format!(
                "[[sources:{brewing}]]Two minutes. <script>alert(1)</script><img src=x>"
            )),
            "Is green tea bitter?" => {
                Behaviour::text(format!("[[sources:{brewing}]]Not if you keep it short.")).cut_after(12)
            }
            _ => Behaviour::text("[[no_answer]]I do not know."),
        }
    });
    let gateway = site.start().await;
    site.write("faqs.csv", FAQS);
    site.write("brewing.md", BREWING);
    let token = gateway.post("/v1/visitor-tokens", json!({})).await;
    let arguments = [&gateway.url(), &gateway.key, token["token"].as_str().unwrap()];
    let output = script().args(arguments).current_dir(site.folder()).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
