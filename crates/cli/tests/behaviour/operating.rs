//! Keys, the ledger, logs and shutdown.

use askonce_loadtest::Usage;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{harness::*, shop::*};

scenarios!(a_made_key_is_shown_once, usage_is_the_providers_own, shutdown_finishes_a_stream);

async fn a_made_key_is_shown_once(mut site: Site) {
    site.unset("server.admin_key");
    let mut gateway = site.start().await;
    let key = gateway.shown_key().expect("the first start shows a key");
    assert!(key.len() >= 24, "{key}");
    gateway.key = key.clone();
    gateway.import("default", FAQS).await;

    gateway.put_document("default", "brewing", "Brewing", BREWING).await;
    for wrong in [ADMIN_KEY, &key[..key.len() - 1]] {
        gateway.ask(RESET.first).key(Some(wrong)).await.refused(401, "key");
    }

    // The log traces a request by its id, and holds neither keys nor the customer's words.
    let reply = gateway.ask(STEEP.first).await;
    let log = gateway.process.log();
    assert!(log.contains(reply.miss().header("x-request-id")), "{log}");
    assert!([&key, "provider-key", "steep green"].iter().all(|secret| !log.contains(secret)), "{log}");

    let mut gateway = site.restart(gateway).await;
    assert_eq!(gateway.shown_key(), None);
    gateway.key = key.clone();
    gateway.ask(RESET.first).await.hit("memory");

    site.set("server.admin_key", ADMIN_KEY);
    let gateway = site.restart(gateway).await;
    gateway.ask(RESET.first).await.hit("memory");
    gateway.ask(RESET.first).key(Some(&key)).await.refused(401, "key");
}

async fn usage_is_the_providers_own(site: Site) {
    let gateway = site.start().await;
    let money = |amount: &Value| amount.as_str().expect("money is a decimal string").parse::<f64>().unwrap();
    let usage = Usage { cached_tokens: 400, reasoning_tokens: 50, ..Usage::new(1_000, 200) };
    site.provider.push(Behaviour::numbered().usage(usage));
    gateway.chat(STEEP.first).await.miss();
    for _ in 0..3 {
        gateway.chat(STEEP.first).await.repeat();
    }
    // 600 tokens at 2.5 a million, 400 cached ones at 1.25, and 200 at 10.
    let total = gateway.usage().await;
    assert_eq!((&total["calls"], money(&total["cost"]), money(&total["saved"])), (&json!(1), 0.004, 0.012));

    gateway.put_kb("own", json!({"origin_url": site.provider.origin_url()})).await;
    gateway.ask(STEEP.first).kb("own").await.miss();
    for endpoint in Endpoint::BOTH {
        gateway.through(endpoint, STORE.first).await.miss();
        gateway.through(endpoint, WRAP.first).streamed().await.miss();
        for unstored in [Behaviour::length(), Behaviour::status(500)] {
            site.provider.push(unstored);
            gateway.through(endpoint, "Where is the warehouse?").await;
        }
    }
    gateway.chat(STORE.first).with("model", "small").with("n", 2).await.bypass();
    gateway.post("/v1/embeddings", json!({"model": "vectors", "input": ["green tea", "茶"]})).await.ok();

    let counted = site.provider.stats().total;
    let total = gateway.usage().await;
    assert_eq!(
        json!([total["calls"], total["input_tokens"], total["output_tokens"]]),
        json!([counted.calls, counted.input_tokens, counted.output_tokens]),
    );
    gateway.get("/admin/usage?kb=own").await.has("/total/calls", 1);
    gateway.get("/admin/usage?to=2020-01-01").await.has("/total/calls", 0);
    let by_model = gateway.get("/admin/usage?from=2020-01-01&group_by=model").await;
    let calls = by_model.ok()["rows"].as_array().unwrap().iter().map(|row| row["calls"].as_u64().unwrap());
    assert_eq!(calls.sum::<u64>(), counted.calls as u64);

    gateway.delete("/admin/kbs/own").await.ok();
    assert_eq!(site.restart(gateway).await.usage().await, total);
}

async fn shutdown_finishes_a_stream(mut site: Site) {
    site.set("server.shutdown_grace", "50s");
    let mut gateway = site.start().await;
    let gate = Gate::new();
    site.provider.always(Behaviour::text("Two minutes will do.").held_after(2, &gate));
    let mut streams = vec![];
    for endpoint in Endpoint::BOTH {
        let mut stream = gateway.through(endpoint, STEEP.first).streamed().open().await;
        stream.read_until("Two minutes").await;
        streams.push(stream);
    }
    // A question whose body is yet to come. The answer to the probe shows that its head has been read.
    let (mut begun, mut said) = (TcpStream::connect(gateway.process.address()).await.unwrap(), String::new());
    let heads = format!(
        "GET /healthz HTTP/1.1\r\n\r\nPOST /v1/ask HTTP/1.1\r\nx-api-key: {ADMIN_KEY}\r\ncontent-length: 2\r\n\r\n"
    );
    begun.write_all(heads.as_bytes()).await.unwrap();
    begun.readable().await.unwrap();

    gateway.process.terminate();
    until("its port is closed", async || TcpStream::connect(gateway.process.address()).await.is_err()).await;
    begun.write_all(b"{}").await.unwrap();
    begun.read_to_string(&mut said).await.unwrap();
    assert!(said.contains("`question` is missing"), "{said}");
    gate.release();
    for stream in streams {
        stream.finish().await.ok().says("Two minutes will do.");
    }
    assert!(gateway.process.ended().await.success());

    let gateway = site.start().await;
    for endpoint in Endpoint::BOTH {
        gateway.through(endpoint, STEEP.first).await.hit("exact").says("Two minutes will do.");
    }
    assert_eq!(gateway.usage().await["calls"], 2);
}
