//! `askonce bump`.

use std::io::{Write, stdout};

use anyhow::Result;
use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::{Gateway, Options};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
}

#[derive(Deserialize, Serialize)]
struct Bumped {
    version: i64,
}

pub async fn run(Args { options }: Args) -> Result<()> {
    let gateway = Gateway::new(&options)?;
    let bumped: Bumped = gateway.fetch(gateway.kb_request(Method::POST, &["version"])).await?;
    if options.json {
        writeln!(stdout(), "{}", serde_json::to_string(&bumped)?)?;
    } else {
        writeln!(stdout(), "`{}` is now at version {}", gateway.kb, bumped.version)?;
    }
    Ok(())
}
