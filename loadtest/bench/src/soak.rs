//! Anonymous resident memory on PostgreSQL with 100,000 phrasings, while repeats and new questions keep coming.

use askonce_loadtest::labelled::Labelled;

use crate::{
    bench::{Bench, Deployment},
    fixture::Fixture,
    pace::paced,
};

const A_SECOND: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 20)]
    minutes: usize,
}

pub async fn run(bench: &Bench, args: &Args) {
    let site = bench.site(Deployment::Fleet).await;
    Fixture::load(bench, &site, 100_000).await;
    let questions = [bench.questions("banking77-stream"), bench.questions("clinc150-stream")].concat();
    let model = Labelled::new(questions.clone());
    site.provider.respond_with(move |call| model.respond(call));
    let gateway = site.start().await;
    for minute in 0..args.minutes {
        // One in five is new. The others repeat one of the last 500 of those.
        let ask = async |n: usize| {
            let newest = (minute * 60 * A_SECOND + n) / 5;
            let number = if n.is_multiple_of(5) { newest } else { newest.saturating_sub(n * 7 % 500) };
            let question = &questions[number * 7_919 % questions.len()].0;
            let request =
                if number.is_multiple_of(2) { gateway.ask(question) } else { gateway.chat(question) };
            request.with("stream", n.is_multiple_of(3)).await.ok().is_hit()
        };
        let hits = paced(60 * A_SECOND, A_SECOND, ask).await.into_iter().filter(|it| *it).count();
        println!(
            "minute {}: {:.0} MB, {hits} hits",
            minute + 1,
            gateway.process.megabytes("RssAnon").unwrap()
        );
    }
}
