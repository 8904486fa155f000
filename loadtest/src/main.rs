//! The scripted provider as a program, for tests and benchmarks that are not written in Rust.

use std::{net::SocketAddr, process::ExitCode, time::Duration};

use askonce_loadtest::{Behaviour, ScriptedProvider};
use clap::Parser;
use humantime_serde::re::humantime::parse_duration;

/// An OpenAI-compatible provider that does as it is told, for tests and benchmarks.
/// Prints its base URL, then serves until interrupted. docs/testing.md lists its control routes.
#[derive(Parser)]
struct Args {
    /// Port 0 takes a free port.
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// The wait before each answer, such as 800ms.
    #[arg(long, default_value = "0s", value_parser = parse_duration)]
    delay: Duration,
    /// The wait before each token of a stream.
    #[arg(long, default_value = "0s", value_parser = parse_duration)]
    token_delay: Duration,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Args { listen, delay, token_delay } = Args::parse();
    let provider = match ScriptedProvider::bind(listen).await {
        Ok(provider) => provider,
        Err(error) => {
            eprintln!("cannot listen on {listen}: {error}");
            return ExitCode::FAILURE;
        }
    };
    provider.always(Behaviour::numbered().delayed(delay).token_delay(token_delay));
    println!("{}", provider.base_url());
    std::future::pending().await
}
