//! Measures an `askonce` binary from outside, on loopback. docs/benchmarks.md says what each command shows.

mod avalanche;
mod bench;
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
mod retrieval;
mod semantic;
mod soak;
mod templates;
mod wrk;

use clap::{Parser, Subcommand};

use crate::bench::Bench;

#[derive(Parser)]
struct Cli {
    #[command(flatten)]
    bench: Bench,
    /// Without one: all that have a target, but for retrieval, templates, the soak and the million phrasings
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
    /// Retrieval among many passages beside the encoder alone, and what ten times the passages cost
    Retrieval(retrieval::Args),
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
    /// Imports beside their embedding alone, an FAQ's edit at each size, and a second start
    Import(import::Args),
    /// Labelled questions through HTTP: hits and wrong answers
    Replay(replay::Args),
    /// A bot that retrieves for itself, beside the same bot with the `askonce` field
    Templates(templates::Args),
}

async fn run(bench: &Bench, command: &Command) {
    match command {
        Command::Hits => hits::run(bench).await,
        Command::Encoder => encoder::run().await,
        Command::Semantic(args) => semantic::run(bench, args).await,
        Command::Retrieval(args) => retrieval::run(bench, args).await,
        Command::Flood => flood::run(bench).await,
        Command::Soak(args) => soak::run(bench, args).await,
        Command::Mixed => mixed::run(bench).await,
        Command::Avalanche => avalanche::run(bench).await,
        Command::Report => report::run(bench).await,
        Command::Import(args) => import::run(bench, args).await,
        Command::Replay(args) => replay::run(bench, args).await,
        Command::Templates(args) => templates::run(bench, args).await,
    }
}

#[tokio::main]
async fn main() {
    use Command::*;
    let Cli { bench, command } = Cli::parse();
    if let Some(command) = &command {
        return run(&bench, command).await;
    }
    for command in [
        Hits,
        Encoder,
        Semantic(semantic::Args::default()),
        Flood,
        Mixed,
        Avalanche,
        Report,
        Import(import::Args::default()),
    ] {
        run(&bench, &command).await;
    }
}
