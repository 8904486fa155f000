//! Mistakes get a refusal that names the cause.

use crate::{harness::*, shop::*};

scenarios!(bad_requests_are_refused_by_name);

const LIMIT: usize = 100_000;

async fn bad_requests_are_refused_by_name(mut site: Site) {
    site.set("server.max_body_bytes", LIMIT);
    site.set("server.max_admin_body_bytes", 2 * LIMIT);
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;

    for path in ["/v1/ask", "/v1/chat/completions", "/v1/embeddings", "/admin/kbs/default/faqs"] {
        for body in ["", "{", "question=hi", "[]"] {
            gateway.request("POST", path).body(body).await.refused(400, "JSON");
        }
    }
    for endpoint in Endpoint::BOTH {
        for stream in [false, true] {
            let asking = |question: &str| gateway.through(endpoint, question).with("stream", stream);
            for blank in ["", " \n\u{3000}"] {
                asking(blank).await.refused(400, "empty");
            }
            asking(RESET.first).kb("nowhere").await.refused(404, "nowhere");
            asking(RESET.first).kb("a/b").await.refused(400, "knowledge base");
            asking(&"a".repeat(LIMIT)).await.refused(413, &LIMIT.to_string());
        }
        gateway.through(endpoint, RESET.first).with("stream", "yes").await.refused(400, "stream");
    }
    gateway.post("/v1/ask", json!({})).await.refused(400, "question");
    gateway.ask(RESET.first).with("context", 5).await.refused(400, "context");
    gateway.ask("a\0b").await.refused(400, "NUL");
    gateway.chat("").with("messages", json!([])).await.refused(400, "messages");
    gateway.chat(RESET.first).with("askonce", json!({"qestion": "hi"})).await.refused(400, "askonce");
    for question in [STEEP.first, RESET.first] {
        gateway.chat(question).with("model", "huge").await.refused(404, "huge");
    }
    gateway.post("/v1/embeddings", json!({"model": "huge", "input": "tea"})).await.refused(404, "huge");

    gateway.request("POST", "/admin/kbs/nowhere/version").await.refused(404, "nowhere");
    gateway.request("POST", "/admin/kbs/nowhere/faqs/import").body(FAQS).await.refused(404, "nowhere");
    let oversized =
        gateway.request("POST", "/admin/kbs/default/faqs/import").body(&"a".repeat(2 * LIMIT + 1));
    oversized.await.refused(413, &(2 * LIMIT).to_string());
    for (settings, cause) in [
        (json!({"orgin_url": "x"}), "orgin_url"),
        (json!({"origin_url": "not a URL"}), "origin_url"),
        (json!({"model": "huge"}), "huge"),
    ] {
        let reply = gateway.put("/admin/kbs/new", settings).await;
        reply.refused(reply.status.clamp(400, 499), cause);
    }
    gateway.get("/admin/kbs/new").await.refused(404, "new");
    gateway
        .post("/admin/kbs/default/faqs", json!({"questions": [], "answer": "a"}))
        .await
        .refused(400, "question");
    gateway
        .post("/admin/kbs/default/faqs", json!({"questions": ["q"], "answer": " "}))
        .await
        .refused(400, "answer");
    gateway.get("/admin/usage?from=yesterday").await.refused(400, "from");
    gateway.get("/v2/ask").await.refused(404, "/v2/ask");
    gateway.get("/v1/ask").await.refused(405, "GET");
    assert_eq!(site.provider.call_count(), 0);

    gateway.put_kb("default", anything_is_relevant()).await;
    let complaint = json!({"error": {"message": "太长了", "code": "context_length_exceeded"}, "trace": 7});
    site.provider.always(Behaviour::status_with(400, complaint.clone()));
    site.provider.always_embeddings(Behaviour::status_with(400, complaint.clone()));
    let relayed = |reply: Reply| {
        reply.check(reply.status == 400 && reply.body == complaint, "the provider's 400 as it came");
    };
    for endpoint in Endpoint::BOTH {
        relayed(gateway.through(endpoint, STEEP.first).await);
        relayed(gateway.through(endpoint, STEEP.first).streamed().await);
    }
    relayed(gateway.post("/v1/embeddings", json!({"model": "vectors", "input": "tea"})).await);

    // PostgreSQL cannot hold a NUL, which must not come out as the gateway's own failure.
    site.provider.always(Behaviour::text("a\0b"));
    for endpoint in Endpoint::BOTH {
        gateway.through(endpoint, WRAP.first).await.miss().says("a\0b");
    }
    for reply in [
        gateway.put("/admin/kbs/default/documents/nul", json!({"title": "t", "text": "a\0b"})).await,
        gateway.put("/admin/kbs/default/documents/nul", json!({"title": "a\0b", "text": "t"})).await,
        gateway.post("/admin/kbs/default/faqs", json!({"questions": ["nul"], "answer": "a\0b"})).await,
        gateway.ask(STORE.first).with("context", json!({"sku": "a\0b"})).await,
    ] {
        reply.check(reply.status < 500, "no server error");
    }
    gateway.ask(RESET.first).await.hit("memory");
}
