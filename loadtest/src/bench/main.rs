//! Measures an `askonce` binary from outside, on loopback. docs/benchmarks.md says what each command shows.

mod replay;

use std::path::{Path, PathBuf};

use askonce_loadtest::site::Site;
use clap::{Parser, Subcommand};

#[derive(Parser)]
struct Args {
    #[arg(long, global = true, default_value = "target/release/askonce")]
    binary: PathBuf,
    /// On PostgreSQL and Redis, from `scripts/with-services`, instead of embedded
    #[arg(long, global = true)]
    fleet: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Send labelled questions through HTTP, and count hits and wrong answers
    Replay(replay::Args),
}

impl Args {
    async fn site(&self) -> Site {
        let site =
            if self.fleet { Site::fleet(&self.binary).await } else { Site::embedded(&self.binary).await };
        let mut site = site.expect("run this through scripts/with-services");
        site.use_defaults();
        site
    }
}

/// The rows of a CSV file with a header and two columns.
fn pairs(file: &Path) -> Vec<(String, String)> {
    let rows = csv::Reader::from_path(file).and_then(|mut reader| reader.deserialize().collect());
    rows.unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

#[tokio::main]
async fn main() {
    let args = Args::parse();
    match &args.command {
        Command::Replay(replay) => replay::run(args.site().await, replay).await,
    }
}
