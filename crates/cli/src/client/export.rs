//! `askonce export`.

use std::{
    fs,
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result};
use reqwest::Method;

use super::{Gateway, Options};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub async fn run(Args { output, options }: Args) -> Result<()> {
    let gateway = Gateway::new(&options)?;
    let request = gateway.kb_request(Method::GET, &["faqs", "export"]).query(&[("format", "jsonl")]);
    // Read whole first, so that a failed export does not overwrite an earlier one.
    let lines = gateway.send(request).await?.bytes().await.map_err(|error| gateway.broken(error))?;
    match output {
        Some(file) => fs::write(&file, lines).with_context(|| format!("cannot write {}", file.display())),
        None => Ok(stdout().write_all(&lines)?),
    }
}
