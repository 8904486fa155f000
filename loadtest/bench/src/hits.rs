//! Memory and Redis hits, in turns with nginx's `proxy_cache` serving the very same answer.

use std::{
    net::{SocketAddr, TcpListener},
    process::Stdio,
};

use askonce_loadtest::{
    Behaviour,
    load::{each, until},
    site::{Gateway, Site, system, user},
};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use crate::{
    bench::{Bench, Deployment},
    wrk::{self, Throughput},
};

const QUESTION: &str = "How long does it take to get my money back by card?";
const ANSWER: &str = "A refund goes back to the card that you paid with, and takes three to five working days \
    from the day that we receive the parcel. You will get an e-mail when it is on its way.";
const ROUNDS: usize = 5;
const SECONDS: u32 = 4;
const HOT: usize = 1_000;

/// Of a question, and an id for whoever asks it.
type Body<'a> = &'a dyn Fn(&str, &str) -> Value;

/// A server key, which is counted against a rate limit that it does not reach.
pub async fn server_key(gateway: &Gateway) -> String {
    let most = 100_000_000;
    gateway
        .make_key(
            json!({"name": "shop", "role": "server", "requests_per_minute": most, "misses_per_minute": most}),
        )
        .await
}

pub async fn run(bench: &Bench) {
    let mut site = bench.site(Deployment::Fleet).await;
    site.provider.always(Behaviour::text(ANSWER));
    // Nothing here grows old enough to be refreshed or to lapse.
    site.set("cache.refresh_after", "1h");
    site.set("matching.judge", "none");
    let in_memory = site.start().await;
    site.set("cache.memory_ttl", "0s");
    let (in_redis, key) = (site.start().await, server_key(&in_memory).await);
    let (_nginx, cached) = nginx(&site, in_memory.process.address()).await;

    let instructions = "You serve a tea shop. ".repeat(94);
    let ask = |question: &str, id: &str| json!({"question": question, "customer_id": id});
    let converse =
        |question: &str, id: &str| json!({"question": question, "customer_id": id, "conversation_id": id});
    let chat = |question: &str, id: &str| json!({"model": "large", "user": id, "messages": [system(&instructions), user(question)]});
    let routes: [(&str, &[(&str, Body)]); 2] = [
        ("/v1/ask", &[("varied", &ask), ("conversations", &converse)]),
        ("/v1/chat/completions", &[("varied", &chat)]),
    ];
    let hot = Vec::from_iter((0..HOT).map(|n| format!("What does the gift box number {n} contain?")));
    for (path, kinds) in routes {
        let body = |question| kinds[0].1(question, "ann");
        each(HOT, 4, async |n| _ = in_memory.post(path, body(&hot[n])).await.ok()).await;
        in_memory.post(path, body(QUESTION)).await.miss();
        in_memory.settle().await;
        in_memory.post(path, body(QUESTION)).await.hit("memory");
        in_redis.post(path, body(QUESTION)).await.hit("exact");
        let servers =
            [("nginx", format!("http://{cached}")), ("memory", in_memory.url()), ("Redis", in_redis.url())];
        let mut loads = Vec::from(servers.map(|(name, url)| (name, url, vec![body(QUESTION)])));
        for (name, body) in kinds {
            loads.push((name, in_memory.url(), hot.iter().map(|it| body(it, wrk::UNIQUE)).collect()));
        }
        let mut runs = vec![vec![]; loads.len()];
        for _ in 0..ROUNDS {
            for ((_, url, bodies), runs) in loads.iter().zip(&mut runs) {
                runs.push(wrk::post(&site, &format!("{url}{path}"), &key, bodies, SECONDS).await);
            }
        }
        let medians = Vec::from_iter(runs.iter().map(|runs| Throughput::median(runs)));
        for ((name, ..), it) in loads.iter().zip(&medians) {
            let (rate, p99) = (it.per_second / medians[0].per_second, it.p99_ms / medians[0].p99_ms);
            println!(
                "{path} {name:13} {:6.0} a second ({rate:.2} x), p99 {:.2} ms ({p99:.2} x)",
                it.per_second, it.p99_ms
            );
        }
    }
    assert_eq!(site.provider.call_count(), 2 * (HOT + 1), "some requests were no hits");
}

/// One process on the gateway's core, with no log and its cache's files held open.
pub async fn nginx(site: &Site, upstream: SocketAddr) -> (Child, SocketAddr) {
    let address = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).unwrap();
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|it| format!("{it}_temp_path {it};"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
         http {{
           access_log off; keepalive_requests 100000000; open_file_cache max=100; {folders}
           proxy_cache_path cache keys_zone=answers:1m;
           server {{
             listen {address};
             location / {{
               proxy_pass http://{upstream}; proxy_cache answers; proxy_cache_methods POST; proxy_cache_lock on;
               proxy_cache_key $request_uri$http_authorization$request_body; proxy_cache_valid 200 1h;
             }}
           }}
         }}"
    );
    let mut command = Command::new("taskset");
    command
        .args(["-c", "0", "nginx", "-e", "stderr", "-p"])
        .arg(site.folder())
        .arg("-c")
        .arg(site.write("nginx.conf", &config));
    let nginx = command.stdin(Stdio::null()).kill_on_drop(true).spawn().expect("running nginx");
    until("nginx listens", async || site.folder().join("nginx.pid").exists()).await;
    (nginx, address)
}
