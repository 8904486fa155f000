//! An import beside the embedding of its phrasings alone, and what an edit and a start cost at two sizes.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use askonce_embed::Priority;
use askonce_loadtest::{
    load::{during, quantile},
    site::Gateway,
};
use serde_json::json;
use tokio::time::sleep;

use crate::{
    bench::{Bench, Deployment},
    fixture::Fixture,
};

const PHRASINGS_OF_AN_FAQ: usize = 10;
/// So many questions make all the phrasings. The embedding alone is timed on them, before the import and after it.
const SAMPLE: usize = 3_000;
const EDITS: u32 = 30;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value = "3000,30000,50000", value_delimiter = ',')]
    phrasings: Vec<usize>,
    #[arg(long, default_value = "fleet")]
    on: Deployment,
}

impl Default for Args {
    fn default() -> Self {
        Self { phrasings: vec![3_000, 30_000, 50_000], on: Deployment::Fleet }
    }
}

pub async fn run(bench: &Bench, args: &Args) {
    let questions = bench.questions("clinc150-stream");
    for &size in &args.phrasings {
        let mut site = bench.site(args.on).await;
        site.use_judge_alone();
        let fixture = Fixture::empty(bench, &site).await;
        let began = Instant::now();
        let gateway = site.start().await;
        println!("{:?}, {size} phrasings; a second start took {:.2?}", args.on, began.elapsed());

        let texts = Vec::from_iter((0..size).map(|n| format!("{} {n}", questions[n % SAMPLE].0)));
        let before = embedding_time(&fixture, &texts).await;
        let took = import(&gateway, &texts).await;
        gateway.until_idle().await;
        let alone = (before + embedding_time(&fixture, &texts).await) / 2;
        println!("  {took:.1?}, {:.2} x the embedding's {alone:.1?}", took.div_duration_f64(alone));
        edit(&gateway).await;
    }
}

async fn embedding_time(Fixture { embedder, .. }: &Fixture, texts: &[String]) -> Duration {
    let sample = &texts[texts.len().saturating_sub(SAMPLE)..];
    let began = Instant::now();
    for batch in sample.chunks(embedder.batch_size()) {
        embedder.embed(batch.to_vec(), Priority::Background).await.unwrap();
    }
    began.elapsed().mul_f64(texts.len() as f64 / sample.len() as f64)
}

/// While new questions are asked.
async fn import(gateway: &Gateway, texts: &[String]) -> Duration {
    let faq =
        |(n, texts)| json!({"id": format!("faq-{n}"), "questions": texts, "answer": format!("Answer {n}")});
    let file =
        String::from_iter(texts.chunks(PHRASINGS_OF_AN_FAQ).enumerate().map(|it| format!("{}\n", faq(it))));
    let memory = || gateway.process.megabytes("RssAnon").unwrap();
    let (before, peak, times) = (memory(), Cell::new(0.0_f64), RefCell::new(vec![]));
    let ask = async |n: usize| {
        let reply = gateway.chat(&format!("Do you have tea number {n}?")).cache_control("no-store").await;
        times.borrow_mut().push(reply.ok().took);
        peak.set(peak.get().max(memory()));
        sleep(Duration::from_millis(250)).await;
    };
    let import = gateway.request("POST", "/admin/kbs/default/faqs/import").body(&file).patiently();
    let (report, asked) = during(1, ask, import.into_future()).await;
    let p99 = quantile(&mut times.take(), 0.99);
    println!("  {:.0} MB more; {asked} new questions meanwhile, p99 {p99:.0?}", peak.get() - before);
    report.has("/phrasings", texts.len()).took
}

async fn edit(gateway: &Gateway) {
    let (mut times, cpu) = (vec![], gateway.process.cpu_time());
    for n in 0..EDITS {
        let faq = json!({"questions": [format!("Is tea number {n} in stock?")], "answer": "It is."});
        times.push(gateway.put(&format!("/admin/kbs/default/faqs/faq-{n}"), faq).await.ok().took);
        gateway.settle().await;
    }
    let cpu = (gateway.process.cpu_time() - cpu) / EDITS;
    println!(
        "  an edit: p50 {:.1?}, and {cpu:.0?} of CPU with all that follows it",
        quantile(&mut times, 0.5)
    );
}
