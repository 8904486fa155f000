//! The command line.

use std::{fs, os::unix::fs::symlink, process::Output};

use askonce_embed::{Embedder, EmbeddingConfig};

use crate::{harness::*, shop::*};

scenarios!(embedded: the_clients_drive_a_gateway, the_demo_needs_no_set_up, the_demo_opens_before_its_model_is_there, serve_needs_no_config_file);
scenarios!(fleet: the_clients_drive_a_gateway);

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn fails_naming(output: Output, cause: &str) {
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && complaint.contains(cause), "{}: {complaint}", output.status);
}

async fn the_clients_drive_a_gateway(site: Site) {
    let gateway = site.start().await;
    let run = async |arguments: &[&str]| {
        let mut command = site.command(arguments);
        command
            .args(["--url", &gateway.url(), "--kb", "tea"])
            .env("ASKONCE_KEY", ADMIN_KEY)
            .output()
            .await
            .unwrap()
    };
    let run_json = async |arguments: &[&str]| -> Value {
        serde_json::from_str(&printed(run(&[arguments, &["--json"]].concat()).await)).unwrap()
    };
    site.write("faqs.csv", FAQS);
    site.write("brewing.md", BREWING);

    fails_naming(run(&["import", "faqs.csv"]).await, "--create");
    fails_naming(run(&["import", "--create", "missing.csv"]).await, "missing.csv");
    let report = printed(run(&["import", "--create", "faqs.csv", "brewing.md"]).await);
    assert!(report.contains("5 FAQs, 10 phrasings"), "{report}");
    gateway.get("/v1/documents/brewing?kb=tea").await.ok().has("/title", "Brewing");
    assert_eq!(printed(run(&["export"]).await).lines().count(), 5);

    assert!(printed(run(&["ask", MOVE.second]).await).starts_with(ADDRESS));
    assert!(printed(run(&["ask", STEEP.first]).await).starts_with("Scripted answer number 1."));
    let hit = run_json(&["ask", STEEP.first]).await;
    assert_eq!(hit["answer"], "Scripted answer number 1.");
    assert_eq!(run_json(&["bump"]).await["version"], hit["kb_version"].as_i64().unwrap() + 1);
    assert_eq!(run_json(&["ask", STEEP.first]).await["answer"], "Scripted answer number 2.");

    site.provider.push(Behaviour::numbered().cut_after(2));
    fails_naming(run(&["ask", WRAP.first]).await, "not complete");
    fails_naming(run(&["bump", "--key", "wrong"]).await, "401");
}

async fn the_demo_needs_no_set_up(site: Site) {
    let demo = || site.command(&["demo", "--listen", "127.0.0.1:0"]);
    let mut gateway = site.launch(demo()).await.unwrap();
    gateway.key = gateway.shown_key().unwrap();
    for _english_then_chinese in 0..2 {
        let line = gateway.process.line_with("curl ").await;
        assert!(line.contains(&format!("{}/v1/ask", gateway.url())) && line.contains(&gateway.key), "{line}");
        let body = line.split('\'').nth(1).unwrap();
        gateway.request("POST", "/v1/ask").body(body).await.hit("memory").kind("curated");
    }
    for rewording in ["How can I get a refund?", "请问如何申请退款"] {
        gateway.ask(rewording).await.hit("semantic").kind("curated");
    }
    gateway.ask(STEEP.first).await.ok().kind("fallback");
    gateway.stop().await;
    assert!(!site.folder().join("askonce.db").exists());

    let mut with_provider = demo();
    with_provider.env("OPENAI_BASE_URL", site.provider.base_url().as_str());
    let mut gateway = site.launch(with_provider).await.unwrap();
    gateway.key = gateway.shown_key().unwrap();
    assert_eq!(gateway.ask(STEEP.first).await.kind("generated").tier(), "origin");
    // Among the calls to the writer, the verifier and the judge.
    let answer =
        site.provider.calls().into_iter().find(|call| grounds(call)["question"] == STEEP.first).unwrap();
    assert_ne!(grounds(&answer)["passages"], json!([]));
    gateway.settle().await;
    gateway.ask(STEEP.first).await.repeat();
    gateway.stop().await;
}

async fn the_demo_opens_before_its_model_is_there(site: Site) {
    let embedder =
        Embedder::load(&EmbeddingConfig::default(), askonce_engine::http_client().unwrap()).await.unwrap();
    let whole = embedder.folder().unwrap().ancestors().nth(2).unwrap();
    // The test plays another instance that is downloading the model, for which the demo has to wait.
    let (cache, mut demo) = (site.folder().join("hub"), site.command(&["demo", "--listen", "127.0.0.1:0"]));
    let empty = cache.join(whole.file_name().unwrap());
    fs::create_dir_all(&empty).unwrap();
    let downloading = fs::File::create(empty.join(".askonce.lock")).unwrap();
    downloading.lock().unwrap();
    demo.env("HF_HUB_CACHE", cache)
        .env("HF_ENDPOINT", site.provider.base_url().as_str())
        .env_remove("HF_HUB_OFFLINE");
    let mut gateway = site.launch(demo).await.unwrap();
    gateway.key = gateway.shown_key().unwrap();
    gateway.ask("怎么申请退款？").await.hit("memory").kind("curated");
    gateway.ask("How can I get a refund?").await.ok().kind("fallback");
    assert_eq!(
        gateway.post("/v1/embeddings", json!({"model": embedder.model(), "input": "tea"})).await.status,
        503
    );

    for part in ["refs", "snapshots"] {
        symlink(whole.join(part), empty.join(part)).unwrap();
    }
    drop(downloading);
    gateway.process.line_with("is ready").await;
    gateway.get("/v1/documents/brewing-en").await.ok();
    until("it knows a rewording", async || gateway.ask("How can I get a refund?").await.is_hit()).await;
    gateway.stop().await;
}

async fn serve_needs_no_config_file(mut site: Site) {
    let mut serve = site.command(&["serve"]);
    serve.env("ASKONCE_SERVER__LISTEN", "127.0.0.1:0").env("ASKONCE_SERVER__ADMIN_KEY", ADMIN_KEY);
    let gateway = site.launch(serve).await.unwrap();
    gateway.ask(STEEP.first).await.ok().kind("fallback");
    assert!(site.folder().join("askonce.db").exists());
    gateway.stop().await;

    site.set("cache.exact_tll", "5m");
    let refusal = site.try_start().await.err().expect("a misspelt key was taken");
    assert!(!refusal.status.success() && refusal.log.contains("exact_tll"), "{refusal:?}");
}
