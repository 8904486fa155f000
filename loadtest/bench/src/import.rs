//! An import's time and memory at two sizes, while questions are being answered.

use std::cell::{Cell, RefCell};

use askonce_loadtest::load::{during, quantile};
use serde_json::json;

use crate::bench::{Bench, Deployment};

pub async fn run(bench: &Bench) {
    let questions = bench.questions("clinc150-stream");
    for size in [5_000, 50_000] {
        let site = bench.site(Deployment::Fleet).await;
        let gateway = site.start().await;
        gateway
            .import("default", "question,answer\nHow do I reset my password?,Choose Forgot password.\n")
            .await;
        let row = |n: usize| json!({"questions": [format!("{} {n}", questions[n % 5_000].0)], "answer": format!("Answer {}", n / 10)});
        let file: String = (0..size).map(|n| format!("{}\n", row(n))).collect();

        let memory = || gateway.process.megabytes("RssAnon").unwrap();
        let (before, peak, times) = (memory(), Cell::new(0.0_f64), RefCell::new(vec![]));
        let ask = async |n: usize| {
            let reply = gateway.chat(&format!("Do you have tea number {n}?")).cache_control("no-store").await;
            times.borrow_mut().push(reply.miss().took);
            peak.set(peak.get().max(memory()));
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        };
        let import = gateway.request("POST", "/admin/kbs/default/faqs/import").body(&file).patiently();
        let (report, asked) = during(1, ask, import.into_future()).await;
        let (took, p99) = (report.has("/phrasings", size).took, quantile(&mut times.take(), 0.99));
        println!(
            "{size} phrasings: {took:.1?}, {:.0} MB more; {asked} new questions meanwhile, p99 {p99:.0?}",
            peak.get() - before
        );
    }
}
