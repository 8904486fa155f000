//! Only a complete answer is stored, and a broken one is never passed off as complete.

use crate::{harness::*, shop::*};

scenarios!(the_chat_endpoint_stores_only_complete_answers, the_ask_endpoint_stores_only_complete_answers);

const PARTIAL: &str = "Steep the leaves for two minutes and then pour.";

/// What an OpenAI client must be shown.
enum Shown {
    Status(u16),
    Error,
    Finish(&'static str),
    NoFinish,
}

fn faults() -> Vec<(&'static str, Behaviour, Shown)> {
    let partial = || Behaviour::text(PARTIAL);
    vec![
        ("429", Behaviour::status(429), Shown::Status(429)),
        ("500", Behaviour::status(500), Shown::Status(500)),
        ("error-in-a-200", Behaviour::error_body(), Shown::Error),
        ("empty", Behaviour::empty(), Shown::Finish("stop")),
        ("blank", Behaviour::text(" \n"), Shown::Finish("stop")),
        ("length", partial().finish_reason("length"), Shown::Finish("length")),
        ("content-filter", partial().finish_reason("content_filter"), Shown::Finish("content_filter")),
        ("refusal", Behaviour::refusal(), Shown::Finish("stop")),
        ("tool-call", Behaviour::tool_call("look_up", json!({"tea": "green"})), Shown::Finish("tool_calls")),
        ("cut", partial().cut_after(3), Shown::Error),
        ("cut-at-the-end", partial().cut_after(99), Shown::Error),
        ("error-event", partial().error_after(3), Shown::Error),
        ("no-finish-reason", partial().without_finish_reason(), Shown::NoFinish),
    ]
}

async fn the_chat_endpoint_stores_only_complete_answers(mut site: Site) {
    site.set("protection.breakers", false);
    let gateway = site.start().await;
    for stream in [false, true] {
        for (name, fault, shown) in faults() {
            let prompt = system(&format!("Case {name}, {stream}."));
            let asking = |question| gateway.chat("").with("messages", json!([prompt, user(question)]));
            site.provider.push(fault);
            let reply =
                asking(STEEP.first).with("stream", stream).header("x-askonce-no-downgrade", "true").await;
            let is_shown = match shown {
                Shown::Status(status) => reply.status == status && reply["error"]["type"] == "scripted_error",
                Shown::Error => reply.is_error() && reply.finish_reason().is_none(),
                Shown::Finish(reason) => reply.ok().finish_reason() == Some(reason),
                Shown::NoFinish => reply.finish_reason().is_none(),
            };
            reply.check(is_shown && reply.calls == 1, "the provider's fault to show");
            nothing_was_stored(&gateway, asking).await;
        }
    }
}

async fn the_ask_endpoint_stores_only_complete_answers(mut site: Site) {
    site.set("protection.breakers", false);
    site.set("protection.retries", 0);
    let gateway = site.start().await;
    gateway.put_document("default", "brewing", "Brewing", BREWING).await;
    for stream in [false, true] {
        for (name, fault, _) in faults() {
            let asking =
                |question| gateway.ask(question).with("context", json!({"case": name, "stream": stream}));
            site.provider.push(fault);
            let reply = asking(STEEP.first).with("stream", stream).await;
            if stream && reply.text().starts_with("Steep the leaves") {
                reply.check(reply.is_error(), "an error, as part of the answer was sent");
            } else {
                reply.miss().kind("fallback").check(!reply.text().trim().is_empty(), "a fallback text");
            }
            nothing_was_stored(&gateway, asking).await;
        }
    }
}

async fn nothing_was_stored<'a>(gateway: &Gateway, asking: impl Fn(&'static str) -> Request<'a>) {
    gateway.settle().await;
    asking(STEEP.second).cache_control("only-if-cached").await.not_cached();
    let answer = asking(STEEP.first).await.miss().text();
    assert!(answer.starts_with("Scripted answer"), "{answer}");
    asking(STEEP.first).await.repeat().says(&answer);
}
