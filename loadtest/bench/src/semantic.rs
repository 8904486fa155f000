//! A semantic hit beside the encoder alone on the same question, and what a miss adds to the first token.

use std::time::{Duration, Instant};

use askonce_loadtest::{
    load::quantile,
    site::{Gateway, Site, user},
};
use serde_json::json;

use crate::{
    bench::{Bench, Deployment},
    fixture::Fixture,
};

const WARM_UP: usize = 1_000;
const MISSES: usize = 300;

#[derive(clap::Args)]
pub struct Args {
    /// Several sizes are run one after another
    #[arg(long, default_value = "100000", value_delimiter = ',')]
    phrasings: Vec<usize>,
    #[arg(long, default_value = "embedded,fleet", value_delimiter = ',')]
    on: Vec<Deployment>,
}

impl Default for Args {
    fn default() -> Self {
        Self { phrasings: vec![100_000], on: vec![Deployment::Embedded, Deployment::Fleet] }
    }
}

pub async fn run(bench: &Bench, args: &Args) {
    let questions: Vec<_> = bench.questions("banking77-questions").into_iter().map(|it| it.0).collect();
    for (&size, &deployment) in
        args.phrasings.iter().flat_map(|size| args.on.iter().map(move |on| (size, on)))
    {
        let mut site = bench.site(deployment).await;
        // Its calls for 5,000 FAQs would go on for hours.
        site.set("matching.writer", "none");
        let fixture = Fixture::load(bench, &site, size).await;
        let gateway = site.start().await;

        println!("{deployment:?}, {size} phrasings");
        let hit = hits(&gateway, &fixture, &questions).await;
        let delay = delay_of_misses(bench, &site, &gateway).await;
        println!(
            "  a miss delays the first token by {delay:.2?}; the target is {:.2?}",
            hit + Duration::from_millis(2)
        );
        println!("  {:.0} MB of anonymous memory", gateway.process.megabytes("RssAnon").unwrap());
        gateway.stop().await;
        let sample: Vec<_> = questions.iter().step_by(15).cloned().collect();
        println!("  recall of the 64 nearest {:.3}", fixture.recall(&site, &sample).await);
    }
}

async fn hits(gateway: &Gateway, fixture: &Fixture, questions: &[String]) -> Duration {
    // The FAQs' answers are embedded in the background, and get their index at the next round, within a minute.
    for rest in [Duration::from_secs(61), Duration::ZERO] {
        gateway.until_idle().await;
        tokio::time::sleep(rest).await;
    }
    for question in questions.iter().step_by(questions.len() / WARM_UP) {
        gateway.ask(&format!("Hello. {question}")).cache_control("only-if-cached").await;
    }
    let (mut hits, mut alone, mut steps) = (vec![], vec![], String::new());
    for question in questions {
        let reply = gateway.ask(question).cache_control("only-if-cached").await;
        if reply.tier() == "semantic" {
            let began = Instant::now();
            fixture.embed(question).await;
            alone.push(began.elapsed());
            hits.push(reply.took);
            reply.header("server-timing").clone_into(&mut steps);
        }
    }
    let (hit, alone) = (quantile(&mut hits, 0.5), quantile(&mut alone, 0.5));
    let (ratio, p99) = (hit.div_duration_f64(alone), quantile(&mut hits, 0.99));
    println!(
        "  {} semantic hits: p50 {hit:.2?}, {ratio:.2} x the encoder's {alone:.2?}; p99 {p99:.2?}",
        hits.len()
    );
    println!("  the last one's steps: {steps}");
    hit
}

/// On the chat route, against the same stream straight from the provider.
async fn delay_of_misses(bench: &Bench, site: &Site, gateway: &Gateway) -> Duration {
    let (client, mut through, mut direct) =
        (reqwest::Client::builder().no_proxy().build().unwrap(), vec![], vec![]);
    for (question, _) in bench.questions("banking77-stream") {
        let began = Instant::now();
        // The gateway sends no header before it has the first token.
        let stream = gateway.chat(&question).streamed().open().await;
        let took = began.elapsed();
        if !stream.finish().await.ok().is_hit() {
            through.push(took);
            let body = json!({"model": "large", "stream": true, "messages": [user(question)]});
            let began = Instant::now();
            let mut response =
                client.post(site.provider.url("/v1/chat/completions")).json(&body).send().await.unwrap();
            response.chunk().await.unwrap();
            direct.push(began.elapsed());
            response.bytes().await.unwrap();
        }
        gateway.settle().await;
        if through.len() == MISSES {
            break;
        }
    }
    quantile(&mut through, 0.5) - quantile(&mut direct, 0.5)
}
