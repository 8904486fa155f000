//! Many ask the same at once, or many answers lapse at once.

use std::cell::RefCell;

use futures_util::future::{join, join_all};

use super::*;
use crate::shop::*;

scenarios!(a_crowd_makes_one_call, a_hot_answer_is_refreshed_once, a_topic_is_coalesced_and_not_stored; fleet: a_killed_leader_is_replaced, answers_lapse_apart);

const CROWD: usize = 1_000;

/// Each gateway's share of a crowd, half of it streaming.
async fn crowd(gateways: &[Gateway], endpoint: Endpoint, question: &str, size: usize) -> Vec<Reply> {
    let ask = |n: usize| gateways[n % gateways.len()].through(endpoint, question).with("stream", n % 4 < 2);
    join_all((0..size).map(|n| ask(n).into_future())).await
}

async fn until_waiting(gateways: &[Gateway], count: usize) {
    let waiting = async |gateway: &Gateway| -> f64 {
        let metrics = gateway.get("/metrics").await;
        let gauge = metrics.ok().raw.lines().find_map(|line| line.strip_prefix("askonce_waiting_questions"));
        gauge.and_then(|it| it.rsplit(' ').next()?.parse().ok()).expect("the gauge of waiting questions")
    };
    let all = async || join_all(gateways.iter().map(waiting)).await.iter().sum::<f64>();
    until(&format!("{count} wait for one answer"), async || all().await == count as f64).await;
}

/// The call stays open until so many wait for it.
async fn release_to(waiters: usize, gateways: &[Gateway], gate: &Gate) {
    gate.reached().await;
    until_waiting(gateways, waiters).await;
    gate.release();
}

async fn a_crowd_makes_one_call(site: Site) {
    let gateways = site.start_up_to(3).await;
    gateways[0].put_document("default", "brewing", "Brewing", BREWING).await;
    for (endpoint, question, hangs_up) in
        [(Endpoint::Ask, STEEP.first, false), (Endpoint::Chat, WRAP.first, true)]
    {
        let (gate, before) = (Gate::new(), site.provider.call_count());
        site.provider.push(Behaviour::text("Two minutes will do.").held_after(1, &gate));
        if hangs_up {
            gateways[0].through(endpoint, question).streamed().open().await.read_until("Two").await;
        }
        let release = release_to(if hangs_up { CROWD } else { CROWD - 1 }, &gateways, &gate);
        let (replies, ()) = join(crowd(&gateways, endpoint, question, CROWD), release).await;
        replies.iter().for_each(|reply| _ = reply.ok().says("Two minutes will do."));
        let (calls, joined) =
            (site.provider.call_count() - before, replies.iter().filter(|it| it.tier() == "coalesced"));
        figure(format!(
            "{CROWD} at once, first client hangs up: {hangs_up}; {calls} call, {} coalesced",
            joined.clone().count()
        ));
        assert_eq!(calls, 1);
        assert!(joined.count() > 0);
    }
}

async fn a_killed_leader_is_replaced(site: Site) {
    let (gateways, gate) = (site.start_up_to(3).await, Gate::new());
    site.provider.push(Behaviour::numbered().held(&gate));
    site.provider.push(Behaviour::text("From the second leader."));
    let others = async {
        gate.reached().await;
        let kill = async {
            until_waiting(&gateways[1..], CROWD).await;
            gateways[0].process.kill();
        };
        join(crowd(&gateways[1..], Endpoint::Chat, STEEP.first, CROWD), kill).await.0
    };
    let (first, replies) = join(gateways[0].chat(STEEP.first).attempt(), others).await;
    assert!(first.is_none());
    replies.iter().for_each(|reply| _ = reply.ok().says("From the second leader."));
    figure(format!(
        "leader killed: {} calls, {} waiters answered",
        site.provider.call_count(),
        replies.len()
    ));
    assert_eq!(site.provider.call_count(), 2);
}

async fn a_hot_answer_is_refreshed_once(mut site: Site) {
    site.set("cache.refresh_after", "5s");
    let (gateways, gate) = (site.start_up_to(3).await, Gate::new());
    site.provider.push(Behaviour::text("Two minutes."));
    site.provider.push(Behaviour::text("Three minutes.").held(&gate));
    gateways[0].chat(STEEP.first).await.miss();

    let replies = RefCell::new(vec![]);
    let ask = async |n: usize| {
        let reply = gateways[n % gateways.len()].chat(STEEP.first).await;
        reply.ok().check(reply.is_hit(), "a hit");
        replies.borrow_mut().push((reply.is_stale(), reply.took));
    };
    let story = async {
        gate.reached().await;
        // These are answered while the refresh is held open, so none of them waits for it.
        let before = replies.borrow().len();
        until("300 more are answered", async || replies.borrow().len() > before + 300).await;
        for gateway in &gateways {
            let old = gateway.chat(STEEP.first).await;
            old.says("Two minutes.").check(old.is_stale(), "to be marked stale");
        }
        assert_eq!(site.provider.call_count(), 2);
        site.provider.always(Behaviour::text("Three minutes."));
        gate.release();
        for gateway in &gateways {
            until("the new answer is served", async || {
                gateway.chat(STEEP.first).await.text() == "Three minutes."
            })
            .await;
        }
    };
    let ((), requests) = during(12, ask, story).await;
    let stale: Vec<_> = replies.take().into_iter().filter(|it| it.0).map(|it| it.1).collect();
    let (refreshes, slowest) = (site.provider.call_count() - 1, stale.iter().max().unwrap());
    figure(format!(
        "{requests} requests, {refreshes} refresh, {} served stale, the slowest in {slowest:.0?}",
        stale.len()
    ));
}

async fn a_topic_is_coalesced_and_not_stored(site: Site) {
    let (gateways, gate) = (site.start_up_to(2).await, Gate::new());
    let topics = json!([{"words": ["stock"], "cache": "coalesce"}, {"words": ["余额"], "cache": "never"}]);
    gateways[0].put_kb("default", json!({"topics": topics})).await;
    site.provider.push(Behaviour::text("Four tins left.").held(&gate));
    let (replies, ()) =
        join(crowd(&gateways, Endpoint::Chat, "Is oolong in stock?", 20), release_to(19, &gateways, &gate))
            .await;
    replies.iter().for_each(|reply| _ = reply.ok().says("Four tins left."));
    assert_ne!(gateways[0].chat("Is oolong in stock?").await.miss().text(), "Four tins left.");

    let before = site.provider.call_count();
    crowd(&gateways, Endpoint::Chat, "余额还有多少", 20).await;
    assert_eq!(site.provider.call_count() - before, 20);
}

async fn answers_lapse_apart(site: Site) {
    let (gateway, count) = (site.start().await, sized(1_000, 10_000));
    // Answers with a history are not embedded, which lets them be stored quickly.
    let history = |n| json!([user(format!("I am in zone {n}")), {"role": "assistant", "content": "Noted."}, user("And then?")]);
    let began = std::time::Instant::now();
    each(count, 64, async |n| _ = gateway.chat("").with("messages", history(n)).await.ok()).await;
    let took = began.elapsed();

    let entries = site.redis_entries();
    assert!(entries.iter().all(|entry| entry.expires > 0), "a key never expires");
    // Each from the moment it was made, as if all had been stored at once.
    let lifetime = |entry: &askonce_loadtest::services::RedisEntry| {
        entry.expires - serde_json::from_str::<Value>(&entry.value).unwrap()["made"].as_i64().unwrap()
    };
    let mut seconds: Vec<_> =
        entries.iter().filter(|it| it.key.contains(":answer:")).map(|it| lifetime(it) / 1_000).collect();
    assert_eq!(seconds.len(), count);
    seconds.sort_unstable();
    let fullest = seconds.chunk_by(PartialEq::eq).map(<[_]>::len).max().unwrap();
    let (first, last) = (seconds[0], seconds[count - 1]);
    figure(format!(
        "{count} answers stored in {took:.1?} live {first} to {last} s; at most {fullest} lapse in one second"
    ));
    assert!(first >= 300 && last - first >= 55 && fullest < count / 20, "{first} {last} {fullest}");
}
