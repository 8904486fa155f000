//! OpenAI's own Python package, with only its base URL and key changed.

use tokio::process::Command;

use crate::harness::*;

scenarios!(the_openai_package_works_unchanged);

async fn the_openai_package_works_unchanged(site: Site) {
    let has_package = Command::new("python3").args(["-c", "import openai"]).output().await;
    assert!(has_package.is_ok_and(|output| output.status.success()), "this test needs `pip install openai`");
    site.provider.respond_with(|call| match call.body["messages"].as_array().and_then(|all| all.last()) {
        Some(last) if last["content"] == "Break off." => Behaviour::text("One two three four.").cut_after(2),
        Some(last) if last["role"] == "user" && call.body["tools"].is_array() => {
            Behaviour::tool_call("stock", json!({"tea": "sencha"}))
        }
        _ => Behaviour::numbered(),
    });
    let gateway = site.start().await;
    let mut python = Command::new("python3");
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/behaviour/openai_client.py"));
    python.env("OPENAI_BASE_URL", gateway.url() + "/v1").env("OPENAI_API_KEY", &gateway.key);
    let output = python.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
