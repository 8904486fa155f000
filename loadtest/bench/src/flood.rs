//! Memory hits while new questions come faster than the encoder can take them. nginx's hits in the same flood show
//! what the busy machine alone costs.

use std::collections::BTreeMap;

use askonce_loadtest::load::quantile;
use serde_json::json;

use crate::{
    bench::{Bench, Deployment},
    hits::{nginx, server_key},
    pace::paced,
    wrk,
};

const NEW_A_SECOND: usize = 1_000;
const SECONDS: usize = 12;

pub async fn run(bench: &Bench) {
    let questions = bench.questions("clinc150-stream");
    for server in ["askonce", "nginx"] {
        let mut site = bench.site(Deployment::Embedded).await;
        site.cores = Some("0,1");
        let gateway = site.start().await;
        gateway
            .import("default", "question,answer\nHow do I reset my password?,Choose Forgot password.\n")
            .await;
        let (key, (_nginx, cached)) =
            (server_key(&gateway).await, nginx(&site, gateway.process.address()).await);
        let url =
            format!("http://{}/v1/ask", if server == "nginx" { cached } else { gateway.process.address() });
        let hit = [json!({"question": "How do I reset my password?"})];
        let hits = async || wrk::post(&site, &url, &key, &hit, SECONDS as u32 - 2).await;

        // nginx holds up all who come while it fetches its copy.
        wrk::post(&site, &url, &key, &hit, 1).await;
        let quiet = hits().await;
        let ask = async |n: usize| {
            let reply = gateway.ask(&questions[n % questions.len()].0).await;
            (format!("{} {}", reply.ok()["kind"].as_str().unwrap(), reply.reason()), reply.took)
        };
        let (flooded, asked) = tokio::join!(hits(), paced(SECONDS * NEW_A_SECOND, NEW_A_SECOND, ask));
        let mut ends = BTreeMap::<_, usize>::new();
        asked.iter().for_each(|(end, _)| *ends.entry(end).or_default() += 1);
        let slowest = quantile(&mut asked.iter().map(|it| it.1).collect::<Vec<_>>(), 1.0);
        println!(
            "{server}'s hits: p99 {:.2} ms when quiet, {:.2} ms in a flood ({:.2} x)",
            quiet.p99_ms,
            flooded.p99_ms,
            flooded.p99_ms / quiet.p99_ms
        );
        println!("  {:.0} and {:.0} hits a second", quiet.per_second, flooded.per_second);
        let memory = gateway.process.megabytes("RssAnon").unwrap();
        println!("  the new questions: {ends:?}; the slowest in {slowest:.1?}; {memory:.0} MB");
    }
}
