//! The matcher's figures, through the chat route of a running gateway.

use std::path::PathBuf;

use askonce_loadtest::labelled::{Labelled, NO_ANSWER, label_of};
use serde_json::json;

use crate::bench::{Bench, Deployment, pairs};

const BACKGROUND_EVERY: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// CSV of `question,intent`
    questions: PathBuf,
    /// The judge calls 5% of equal answers different, and 1% of different ones equal
    #[arg(long)]
    noisy: bool,
    #[arg(long, default_value = "embedded")]
    on: Deployment,
}

pub async fn run(bench: &Bench, args: &Args) {
    let mut site = bench.site(args.on).await;
    let questions = pairs(&args.questions);
    let model = Labelled::new(questions.clone());
    let model = if args.noisy { model.with_noise(0) } else { model };
    site.provider.respond_with(move |call| model.respond(call));
    site.set("cache.no_answer_markers", json!([NO_ANSWER]));
    let gateway = site.start().await;

    let (mut hits, mut wrong) = (0_u32, 0_u32);
    for round in questions.chunks(BACKGROUND_EVERY) {
        for (question, label) in round {
            let reply = gateway.chat(question).await;
            let answer = reply.ok().text();
            // A remembered "no answer" is no hit where it is right, but a wrong one where it is not.
            if reply.header("x-cache") == "HIT" && !(label.is_empty() && answer.contains(NO_ANSWER)) {
                hits += 1;
                wrong += u32::from(label_of(&answer) != label);
            }
        }
        gateway.settle().await;
    }
    let hit_share = 100.0 * f64::from(hits) / questions.len() as f64;
    let wrong_share = 100.0 * f64::from(wrong) / f64::from(hits.max(1));
    println!("{} questions: {hit_share:.1}% hits, {wrong_share:.2}% of them wrong", questions.len());
    for row in
        gateway.get("/admin/usage?group_by=purpose").await.ok()["rows"].as_array().into_iter().flatten()
    {
        println!("  {} calls for {}", row["calls"], row["purpose"]);
    }
    gateway.stop().await;
}
