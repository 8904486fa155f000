//! `askonce keys`.

use std::io::{Write, stdout};

use anyhow::Result;
use askonce_core::names::{Actor, KbName};
use askonce_engine::{KeySummary, MadeKey};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Gateway, Options, table};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the keys (the default)
    List,
    /// Make a key and print it, this once
    Create {
        name: Actor,
        #[arg(long, value_parser = ["admin", "editor", "read-only", "read_only", "server"])]
        role: String,
        /// The knowledge bases that it is for, joined by commas [default: --kb, else all]
        #[arg(long, value_delimiter = ',')]
        kbs: Vec<KbName>,
    },
    /// Revoke a key, with the tokens that it has minted
    Revoke { name: Actor },
}

pub async fn run(Args { action, options }: Args) -> Result<()> {
    let gateway = Gateway::new(&options)?;
    let keys = |method| gateway.request(method, ["admin", "keys"]);
    match action.unwrap_or(Action::List) {
        Action::List => {
            let mut list: Value = gateway.fetch(keys(Method::GET)).await?;
            if options.json {
                return Ok(writeln!(stdout(), "{list}")?);
            }
            let mut rows = vec![["name", "role", "knowledge bases", "made"].map(String::from).to_vec()];
            rows.extend(serde_json::from_value::<Vec<KeySummary>>(list["data"].take())?.into_iter().map(row));
            table::print(&rows, 4)?;
        }
        Action::Create { name, role, mut kbs } => {
            kbs.extend(options.kb);
            let body = json!({"name": name, "role": role, "kbs": Some(kbs).filter(|kbs| !kbs.is_empty())});
            let made: MadeKey = gateway.fetch(keys(Method::POST).json(&body)).await?;
            writeln!(stdout(), "{}", if options.json { json!(made).to_string() } else { made.key })?;
            eprintln!("Keep this key now: it cannot be shown again.");
        }
        Action::Revoke { name } => {
            gateway.send(gateway.request(Method::DELETE, ["admin", "keys", name.as_str()])).await?;
            let said =
                if options.json { json!({"revoked": name}).to_string() } else { format!("revoked `{name}`") };
            writeln!(stdout(), "{said}")?;
        }
    }
    Ok(())
}

fn row(KeySummary { name, grant, created_at }: KeySummary) -> Vec<String> {
    let kbs =
        grant.kbs.map_or("all".into(), |kbs| kbs.iter().map(KbName::as_str).collect::<Vec<_>>().join(", "));
    let role = json!(grant.role).as_str().unwrap_or_default().to_owned();
    vec![name.to_string(), role, kbs, created_at.0.strftime("%F").to_string()]
}
