//! Measures an `askonce` binary from outside, on loopback. docs/benchmarks.md says what each command shows.

mod avalanche;
mod encoder;
mod fixture;
mod flood;
mod hits;
mod import;
mod mixed;
mod pace;
mod plot;
mod replay;
mod report;
mod semantic;
mod soak;
mod wrk;

use std::path::{Path, PathBuf};

use askonce_loadtest::site::Site;
use clap::{Parser, Subcommand};

#[derive(Parser)]
struct Bench {
    #[arg(long, global = true, default_value = "target/release/askonce")]
    binary: PathBuf,
    /// The folder of the labelled questions that docs/matching.md describes
    #[arg(long, global = true, default_value = "data")]
    data: PathBuf,
    /// Where plots are written
    #[arg(long, global = true, default_value = "docs/images")]
    plots: PathBuf,
    /// Without one: all that have a target, but for the soak and the million phrasings
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Memory and Redis hits beside nginx
    Hits,
    /// The encoder beside ONNX Runtime
    Encoder,
    /// Semantic hits and misses beside the encoder alone
    Semantic(semantic::Args),
    /// Memory hits while new questions saturate the encoder
    Flood,
    /// Resident memory over a long run
    Soak(soak::Args),
    /// Real questions of every kind, at once and as a simulated day
    Mixed,
    /// The spend after a bump, with the protections on and off
    Avalanche,
    /// A month's cost report over one and ten million calls
    Report,
    /// An import of 5,000 phrasings and of 50,000
    Import,
    /// Labelled questions through HTTP: hits and wrong answers
    Replay(replay::Args),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Deployment {
    Embedded,
    Fleet,
}

impl Bench {
    async fn site(&self, deployment: Deployment) -> Site {
        let site = match deployment {
            Deployment::Embedded => Site::embedded(&self.binary).await,
            Deployment::Fleet => Site::fleet(&self.binary).await,
        };
        let mut site = site.expect("run this through scripts/bench");
        site.use_defaults();
        site.cores = Some("0");
        site
    }

    fn questions(&self, set: &str) -> Vec<(String, String)> {
        pairs(&self.data.join(set).with_extension("csv"))
    }

    async fn run(&self, command: &Command) {
        match command {
            Command::Hits => hits::run(self).await,
            Command::Encoder => encoder::run().await,
            Command::Semantic(args) => semantic::run(self, args).await,
            Command::Flood => flood::run(self).await,
            Command::Soak(args) => soak::run(self, args).await,
            Command::Mixed => mixed::run(self).await,
            Command::Avalanche => avalanche::run(self).await,
            Command::Report => report::run(self).await,
            Command::Import => import::run(self).await,
            Command::Replay(args) => replay::run(self, args).await,
        }
    }
}

/// The rows of a CSV file with a header and two columns.
fn pairs(file: &Path) -> Vec<(String, String)> {
    let rows = csv::Reader::from_path(file).and_then(|mut reader| reader.deserialize().collect());
    rows.unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

#[tokio::main]
async fn main() {
    use Command::*;
    let bench = Bench::parse();
    if let Some(command) = &bench.command {
        return bench.run(command).await;
    }
    for command in
        [Hits, Encoder, Semantic(semantic::Args::default()), Flood, Mixed, Avalanche, Report, Import]
    {
        bench.run(&command).await;
    }
}
