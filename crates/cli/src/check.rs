//! `askonce check`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use askonce_engine::Diagnosis;

use crate::config::Config;

#[derive(clap::Args)]
pub struct Args {
    /// The config file [default: ./askonce.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub async fn run(args: Args) -> Result<()> {
    let (.., config) = Config::find(args.config.as_deref())?.split();
    let mut broken = 0;
    let mut report = |part: &str, diagnosis: Diagnosis| {
        let (mark, text) = match diagnosis {
            Diagnosis::Works(text) => ("ok", text),
            Diagnosis::Doubtful(text) => ("note", text),
            Diagnosis::Broken(text) => {
                broken += 1;
                ("FAILED", text)
            }
        };
        println!("{mark:7}{part}: {text}");
    };
    report("config", Diagnosis::Works("every key is known".into()));
    askonce_engine::check(config, report).await?;
    ensure!(broken == 0, "{broken} part(s) need mending");
    Ok(())
}
