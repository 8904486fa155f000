//! Each rung of the ladder, and what moves a question down it.

use askonce_loadtest::Usage;
use futures_util::future::join;

use crate::{harness::*, shop::*};

scenarios!(a_failure_goes_down_one_rung_at_a_time, limits_and_operators_move_traffic_down, the_last_rungs);

fn with_downgrade(site: &mut Site) {
    site.models[0]["downgrade_to"] = json!("small");
    site.models[1]["drop_fields"] = json!(["reasoning_effort"]);
}

async fn a_failure_goes_down_one_rung_at_a_time(mut site: Site) {
    with_downgrade(&mut site);
    let gateway = site.start().await;
    let fail = |status, times| (0..times).for_each(|_| site.provider.push(Behaviour::status(status)));
    let ask = |n: u32| gateway.chat(&format!("Is tea number {n} green?"));

    fail(503, 1);
    let retried = ask(1).await;
    retried.ok().check(retried.calls == 2 && !retried.is_degraded(), "one retry");
    fail(503, 2);
    let smaller = ask(2).with("reasoning_effort", "high").await;
    smaller.degraded("origin_failed").check(smaller.calls == 3, "one retry, then the smaller model");
    let call = site.provider.last_call();
    assert!(call.model() == Some("small") && call.body.get("reasoning_effort").is_none(), "{call:?}");
    fail(503, 3);
    let fallback = ask(3).await;
    fallback
        .degraded("origin_failed")
        .check(fallback.calls == 3 && !fallback.text().is_empty(), "no second retry");
    fail(503, 3);
    let structured = ask(4).with("response_format", json!({"type": "json_object"})).await;
    structured.check(structured.status == 503 && !structured.header("retry-after").is_empty(), "a 503");
    fail(429, 1);
    let refusing = ask(5).header("x-askonce-no-downgrade", "true").await;
    refusing.check(refusing.status == 429 && refusing.calls == 1, "the provider's own error");

    site.provider.push(Behaviour::text("Yes, it is green tea.").cut_after(2));
    let cut = ask(6).streamed().await;
    cut.check(cut.is_error() && cut.calls == 1, "no other model after the first token");
    for _ in 0..25 {
        fail(400, 1);
        let refused = ask(7).await;
        refused.check(refused.status == 400 && refused.calls == 1, "the client's own 400");
    }
    assert!(!ask(7).await.miss().is_degraded());
}

async fn limits_and_operators_move_traffic_down(mut site: Site) {
    with_downgrade(&mut site);
    site.models[0]["max_concurrent"] = json!(1);
    site.set("protection.queue_wait", "50ms");
    let gateways = site.start_up_to(2).await;
    let (one, other) = (&gateways[0], gateways.last().unwrap());
    let ask = |n: u32| other.chat(&format!("Is tea number {n} green?"));

    let gate = Gate::new();
    site.provider.push(Behaviour::numbered().held(&gate));
    let second = async {
        gate.reached().await;
        ask(2).await.degraded("overloaded");
        gate.release();
    };
    assert!(!join(ask(1).into_future(), second).await.0.ok().is_degraded());

    one.put("/admin/states", json!({"model": "large", "force": "open"}))
        .await
        .has("/models/0/breaker", "open");
    let smaller = ask(3).await.degraded("forced").text();
    assert!(ask(3).await.repeat().says(&smaller).is_degraded());
    one.put("/admin/states", json!({"model": "large", "force": null})).await.ok();
    assert!(!ask(3).await.miss().is_degraded());
    one.put("/admin/states", json!({"kb": "default", "force": "cache_only"})).await.ok();
    assert_eq!(ask(4).await.degraded("forced").calls, 0);
    ask(3).await.repeat();
    one.put("/admin/states", json!({"kb": "default", "force": null})).await.ok();

    let budget = json!({"monthly_soft": "1", "monthly_hard": "1.2"});
    let key = one.make_key(json!({"name": "shop", "role": "server", "budget": budget})).await;
    site.provider.always(Behaviour::numbered().usage(Usage::new(0, 100_000)));
    assert!(!ask(5).key(Some(&key)).await.miss().is_degraded());
    for n in 6..11 {
        ask(n).key(Some(&key)).await.miss().degraded("soft_budget");
    }
    assert_eq!(ask(11).key(Some(&key)).await.degraded("hard_budget").calls, 0);
    assert!(!ask(11).await.miss().is_degraded());
}

async fn the_last_rungs(mut site: Site) {
    site.set("protection.retries", 0);
    let gateway = site.start().await;
    let settings = json!({"origin_url": site.provider.origin_url(), "fallback_text": "Please try later."});
    gateway.put_kb("default", settings).await;
    site.provider.push(Behaviour::json(json!({"answer": "Two minutes.", "ttl": 1})));
    gateway.ask(STEEP.first).await.miss();
    outlive(Duration::from_secs(1)).await;
    site.provider.always(Behaviour::status(500));
    assert!(gateway.ask(STEEP.first).await.degraded("origin_failed").says("Two minutes.").is_stale());

    // The fill goes on past the client's deadline.
    let gate = Gate::new();
    site.provider.push(Behaviour::text("Yes, we wrap.").held(&gate));
    gateway
        .ask(WRAP.first)
        .header("x-askonce-deadline-ms", "200")
        .await
        .degraded("deadline")
        .says("Please try later.");
    gate.release();
    gateway.ask(WRAP.first).await.says("Yes, we wrap.");

    gateway.bump("default").await;
    gateway.ask(STEEP.first).await.kind("fallback").says("Please try later.");
}
