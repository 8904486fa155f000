//! The ledger against the provider's own count, and budgets across the fleet.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use askonce_loadtest::{Usage, labelled::Labelled, servers::PostgresServer};
use parking_lot::Mutex;

use super::*;

scenarios!(fleet: the_ledger_equals_the_providers_count, a_hard_budget_holds_across_the_fleet);

const CLIENTS: usize = 16;

async fn the_ledger_equals_the_providers_count(mut site: Site) {
    let mut postgres = PostgresServer::start().await;
    site.use_defaults();
    use_real_deadline_at_full_size(&mut site);
    site.set("storage.database_url", postgres.url());
    let (requests, distinct) = (sized(1_200, 10_000), sized(300, 2_500));
    let question =
        move |n: usize| ["", "Hi, ", "Hello! "][n % 3].to_owned() + &numbered(n * n / 7 % distinct);

    // Each call's input tokens are its number, which ties a row to a call. The value is its cost.
    let charged = Arc::new(Mutex::new(BTreeMap::new()));
    let (book, model) = (
        Arc::clone(&charged),
        Labelled::new((0..requests).map(|n| (question(n), (n * n / 7 % distinct).to_string()))),
    );
    site.provider.respond_with(move |call| {
        if call.number % 23 == 0 {
            return Behaviour::status(503);
        }
        let (input, output) = (call.number as i64, call.number as i64 % 50);
        book.lock().insert(
            input,
            if call.model() == Some("small") {
                100 * input + 400 * output
            } else {
                2_500 * input + 10_000 * output
            },
        );
        let slow =
            model.respond(call).delayed(Duration::from_millis(20)).token_delay(Duration::from_millis(3));
        slow.usage(Usage::new(input as u64, output as u64))
    });
    let gateways = site.start_up_to(2).await;
    stock_gift_boxes(&gateways[0]).await;

    let (sent, killed, delivered) = (Cell::new(0), Cell::new(false), RefCell::new(BTreeSet::new()));
    let ask = async |n: usize| {
        sent.set(n);
        let request =
            gateways[if killed.get() { 0 } else { n % 2 }].through(Endpoint::BOTH[n / 2 % 2], &question(n));
        if n.is_multiple_of(11) {
            drop(request.streamed().try_open().await);
        } else if let Some(reply) = request.with("stream", n % 5 < 2).attempt().await {
            let call = reply
                .ok()
                .text()
                .split_once("wording ")
                .map(|it| it.1.trim_end_matches('.').parse::<i64>().unwrap());
            delivered.borrow_mut().extend(call);
        }
    };
    let reach = async |count: usize| until("so many are sent", async || sent.get() >= count).await;
    let faults = async {
        reach(requests / 5).await;
        postgres.kill().await;
        // Killed during the outage, so that its calls are in its spool alone.
        reach(2 * requests / 5).await;
        site.provider.wait_until(|stats| stats.in_flight > 2).await;
        gateways[1].process.kill();
        killed.set(true);
        let open = site.provider.stats().in_flight;
        // The provider has yet to read the last calls that the killed instance sent. Later ones come behind them.
        site.provider.wait_for_calls(site.provider.call_count() + CLIENTS).await;
        let last_call = site.provider.call_count() as i64;
        postgres.restart().await;
        (open, last_call)
    };
    let (_, (open, last_call)) = tokio::join!(each(requests, CLIENTS, ask), faults);
    until("the database is back", async || gateways[0].states().await["database_up"] == true).await;
    site.provider.wait_until(|stats| stats.in_flight == 0).await;
    let total = gateways[0].usage().await;

    let rows = site.sql("SELECT input_tokens || ' ' || cost FROM llm_usage WHERE input_tokens > 0").await;
    let number = |text: &str| text.parse::<i64>().unwrap();
    let booked: BTreeMap<_, _> =
        rows.iter().filter_map(|row| row.split_once(' ')).map(|it| (number(it.0), number(it.1))).collect();
    assert_eq!(booked.len(), rows.len(), "a call is in the ledger twice");
    let (found, lost): (BTreeMap<_, _>, BTreeMap<_, _>) =
        charged.lock().clone().into_iter().partition(|it| booked.contains_key(&it.0));
    assert_eq!(booked, found);
    assert!(lost.keys().all(|call| *call <= last_call && !delivered.borrow().contains(call)), "{lost:?}");
    assert!(lost.len() <= open + CLIENTS, "{lost:?}");
    assert_eq!(total["input_tokens"], found.keys().sum::<i64>());
    assert_eq!(total["output_tokens"], found.keys().map(|call| call % 50).sum::<i64>());
    let cost = total["cost"].as_str().unwrap().parse::<f64>().unwrap();
    assert_eq!((cost * 1e9).round() as i64, found.values().sum::<i64>());
    let purposes = site.sql("SELECT count(*) || ' ' || purpose FROM llm_usage GROUP BY purpose").await;
    figure(format!(
        "{requests} requests, {} failed calls, {purposes:?}; {} cut off by the kill, all others equal",
        total["failed_calls"],
        lost.len()
    ));
}

async fn a_hard_budget_holds_across_the_fleet(site: Site) {
    let (gateways, affordable) = (site.start_up_to(3).await, 100);
    // A hundredth each.
    site.provider
        .always(Behaviour::numbered().usage(Usage::new(0, 1_000)).delayed(Duration::from_millis(50)));
    gateways[0].put_kb("default", json!({"budget": {"daily_hard": "1"}})).await;
    let ask = async |n: usize| {
        if n == affordable / 2 || n == 2 * affordable {
            site.flush_redis().await;
        }
        gateways[n % 3].chat(&numbered(n)).await.ok().reason() == "hard_budget"
    };
    let refused = each(3 * affordable, CLIENTS, ask).await.into_iter().filter(|it| *it).count();
    let calls = site.provider.call_count();
    figure(format!("a budget for {affordable} calls, {CLIENTS} at once on 3 instances: {calls} calls"));
    assert!(
        (affordable..affordable + CLIENTS).contains(&calls) && calls + refused == 3 * affordable,
        "{calls}"
    );
    let paid = asked(&site.provider.calls()[0]);
    gateways[1].chat(&paid).await.repeat();
}
