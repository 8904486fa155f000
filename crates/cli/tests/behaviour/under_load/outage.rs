//! The large model fails under load, and comes back.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
};

use parking_lot::Mutex;

use super::*;

scenarios!(embedded: a_model_that_fails, a_model_that_hangs, a_model_that_sends_only_keep_alives);

async fn a_model_that_fails(site: Site) {
    outage(site, Behaviour::status(500)).await;
}

async fn a_model_that_hangs(site: Site) {
    outage(site, Behaviour::numbered().held(&Gate::new())).await;
}

async fn a_model_that_sends_only_keep_alives(site: Site) {
    outage(site, Behaviour::keep_alives()).await;
}

async fn outage(mut site: Site, fault: Behaviour) {
    site.models[0]["downgrade_to"] = json!("small");
    site.models[0]["first_token_timeout"] = json!("1s");
    site.models[0]["timeout"] = json!("2s");
    let fault = Arc::new(Mutex::new(Some(fault)));
    let current = Arc::clone(&fault);
    site.provider.respond_with(move |call| match call.model() {
        Some("small") => Behaviour::text(format!("From the small model: {}", asked(call))),
        _ => current
            .lock()
            .clone()
            .unwrap_or(Behaviour::text(format!("From the large model: {}", asked(call)))),
    });
    let gateway = site.start().await;
    stock_gift_boxes(&gateway).await;

    let (answered, degraded) = (Cell::new(0), RefCell::new(vec![]));
    let asking = |n: usize| gateway.through(Endpoint::BOTH[n % 2], &numbered(n)).with("stream", n % 4 < 2);
    let ask = async |n: usize| {
        let reply = asking(n).await;
        let model = if reply.is_degraded() { "small" } else { "large" };
        reply.ok().says(&format!("From the {model} model: {}", numbered(n)));
        degraded.borrow_mut().extend(reply.is_degraded().then_some(n));
        answered.set(answered.get() + 1);
    };
    let breaker = async || gateway.states().await["models"][0]["breaker"].clone();
    let story = async {
        let opened = until("the breaker opens", async || breaker().await == "open").await;
        let before = (answered.get(), site.provider.calls_to("large-upstream"));
        // Probes go by the clock, and are counted here.
        keep_up_load_for(Duration::from_secs(sized(5, 30))).await;
        until("200 are answered", async || answered.get() >= before.0 + 200).await;
        let (requests, reached) =
            (answered.get() - before.0, site.provider.calls_to("large-upstream") - before.1);
        assert!(reached * 20 <= requests, "{reached} of {requests}");
        fault.lock().take();
        let closed = until("the breaker closes", async || breaker().await == "closed").await;
        figure(format!(
            "open after {opened:.1?}; {reached} of {requests} reached it; closed {closed:.1?} after it was back"
        ));
    };
    during(12, ask, story).await;
    for &n in degraded.take().iter().rev().take(8) {
        asking(n).await.miss().says(&format!("From the large model: {}", numbered(n)));
    }
}
