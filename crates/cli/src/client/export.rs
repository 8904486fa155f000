//! `askonce export`.

use std::{
    fs,
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result};
use askonce_files::Format;
use reqwest::Method;

use super::{Gateway, Options};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// csv, xlsx or jsonl [default: the file's extension, else jsonl]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    options: Options,
}

pub async fn run(Args { output, format, options }: Args) -> Result<()> {
    let of_file = || output.as_ref()?.extension()?.to_str()?.to_ascii_lowercase().parse().ok();
    let format = format.or_else(of_file).unwrap_or(Format::Jsonl);
    let gateway = Gateway::new(&options)?;
    let request =
        gateway.kb_request(Method::GET, &["faqs", "export"]).query(&[("format", format.extension())]);
    // Read whole first, so that a failed export does not overwrite an earlier one.
    let lines = gateway.download(request).await?;
    match output {
        Some(file) => fs::write(&file, lines).with_context(|| format!("cannot write {}", file.display())),
        None => Ok(stdout().write_all(&lines)?),
    }
}
