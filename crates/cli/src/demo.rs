//! `askonce demo`: a throw-away gateway that holds a sample shop.

use std::{
    env,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
};

use anyhow::{Context, Result};
use askonce_core::{
    access::{Grant, Role},
    names::KbName,
};
use askonce_embed::Embedder;
use askonce_engine::{Caller, Engine, ImportOptions, KbHandle, ModelConfig, NewKey, StorageConfig, may};
use secrecy::ExposeSecret;

use crate::{
    config::Config,
    serve::{Prepared, Started, serve},
};

const FAQS: &str = include_str!("../sample/faqs.csv");
const DOCUMENTS: [(&str, &str); 4] = [
    ("shipping-en.md", include_str!("../sample/shipping-en.md")),
    ("shipping-zh.md", include_str!("../sample/shipping-zh.md")),
    ("brewing-en.md", include_str!("../sample/brewing-en.md")),
    ("brewing-zh.md", include_str!("../sample/brewing-zh.md")),
];
/// These go between single quotes in a shell.
const ENGLISH_QUESTION: &str = "How do I get a refund?";
const CHINESE_QUESTION: &str = "怎么申请退款？";
const DOCUMENT_QUESTION: &str = "How hot should the water be for green tea?";

const DOWNLOADING: &str =
    "\nThe embedding model is downloading. Until it is here, only the FAQs' own wordings are answered.\n";
const DOWNLOADED: &str = "The embedding model is ready: ask in your own words, and about the documents.\n";

const OPENAI_URL: &str = "https://api.openai.com/v1";
const OPENAI_MODEL: &str = "gpt-4o-mini";

#[derive(clap::Args)]
pub struct Args {
    /// The address to serve on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
}

pub async fn run(args: Args) -> Result<()> {
    let folder = tempfile::Builder::new()
        .prefix("askonce-demo-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let mut config = Config::load(None)?;
    // Whatever the environment names, the sample must never land in a real database.
    config.storage = StorageConfig::embedded_in(folder.path());
    if config.models.is_empty() {
        config.models.extend(provider(|name| env::var(name).ok().filter(|value| !value.trim().is_empty()))?);
    }
    let model = config.models.first().map(|model| model.name.clone());

    let awaited = Embedder::awaiting_download(&config.embedding)?;

    serve(config, None, args.listen, awaited.clone(), async |Started { engine, address, new_key }| {
        let kb = engine.admin().kb::<may::EditContent>(&engine.access().gateway(), &KbName::default())?;
        kb.import_faqs(FAQS.into(), ImportOptions::default()).await.context("cannot load the sample FAQs")?;
        let key = new_key.map_or("$ASKONCE_SERVER__ADMIN_KEY", ExposeSecret::expose_secret);
        let console = askonce_console::Options { demo_shop: Some(shop_key(engine).await?) };
        let welcome = welcome(address, key, model.as_deref());
        let Some(embedder) = awaited else {
            return add_documents(&kb).await.map(|()| Prepared { welcome, console, remainder: None });
        };
        let remainder = async move {
            embedder.fetch().await?;
            add_documents(&kb).await.map(|()| DOWNLOADED)
        };
        Ok(Prepared { welcome: welcome + DOWNLOADING, console, remainder: Some(Box::pin(remainder)) })
    })
    .await
}

fn provider(variable: impl Fn(&str) -> Option<String>) -> Result<Option<ModelConfig>> {
    let (key, url) = (variable("OPENAI_API_KEY"), variable("OPENAI_BASE_URL"));
    if key.is_none() && url.is_none() {
        return Ok(None);
    }
    let url = url.as_deref().unwrap_or(OPENAI_URL).parse().context("OPENAI_BASE_URL is not a URL")?;
    let model = ModelConfig::new(variable("OPENAI_MODEL").as_deref().unwrap_or(OPENAI_MODEL), url);
    Ok(Some(ModelConfig { api_key: key.map(Into::into), ..model }))
}

async fn add_documents(kb: &KbHandle<may::EditContent>) -> Result<()> {
    for (name, text) in DOCUMENTS {
        let id = name.trim_end_matches(".md").parse()?;
        kb.import_document(&id, name, text.into(), None).await.context("cannot load the sample documents")?;
    }
    Ok(())
}

/// The shop page mints its visitors' tokens with a server key, as any site would.
async fn shop_key(engine: &Engine) -> Result<Caller> {
    let grant = Grant { role: Role::Server, kbs: Some(vec![KbName::default()]), ..Grant::everything() };
    let admin = engine.admin().gateway::<may::Administer>(&engine.access().gateway())?;
    let made = admin.create_key(NewKey { name: "sample-shop".parse()?, grant }).await?;
    engine.access().authenticate(&made.key).context("the sample shop's key was not accepted")
}

fn welcome(mut address: SocketAddr, key: &str, model: Option<&str>) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    let curl = |question| {
        format!(
            r#"curl http://{address}/v1/ask -H "Authorization: Bearer {key}" -d '{{"question": "{question}"}}'"#
        )
    };
    let (english, chinese) = (curl(ENGLISH_QUESTION), curl(CHINESE_QUESTION));
    let misses = match model {
        Some(model) => format!("What no FAQ answers goes to the model {model}, and its answer is cached."),
        None => "No model is set, so what no FAQ answers gets a fallback text with the nearest FAQs and passages.\n\
                 For generated answers, set OPENAI_API_KEY or OPENAI_BASE_URL (and OPENAI_MODEL)."
            .to_owned(),
    };
    format!(
        "
A sample shop is open.

  The shop, with the chat widget:   http://{address}/shop
  The console (use the admin key):  http://{address}/console

Or try these in another terminal, then your own words:

  {english}
  {chinese}
  askonce ask --url http://{address} --key \"{key}\" '{DOCUMENT_QUESTION}'

{misses}
Ctrl-C stops the demo and deletes its data.
"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn provider_from(variables: &[(&str, &str)]) -> Option<(String, String, bool)> {
        let variable =
            |name: &str| variables.iter().find(|(it, _)| *it == name).map(|(_, value)| value.to_string());
        provider(variable).unwrap().map(|model| (model.name, model.base_url.into(), model.api_key.is_some()))
    }

    #[test]
    fn a_key_or_a_url_is_enough_for_a_provider() {
        assert_eq!(provider_from(&[("OPENAI_MODEL", "m")]), None);
        assert_eq!(
            provider_from(&[("OPENAI_API_KEY", "k")]),
            Some((OPENAI_MODEL.into(), OPENAI_URL.into(), true))
        );
        let local = [("OPENAI_BASE_URL", "http://localhost:1/v1"), ("OPENAI_MODEL", "m")];
        assert_eq!(provider_from(&local), Some(("m".into(), "http://localhost:1/v1".into(), false)));
    }

    #[test]
    fn the_lines_to_paste_name_an_address_that_can_be_reached() {
        let text = welcome("0.0.0.0:9000".parse().unwrap(), "k", None);
        assert!(
            text.contains(
                r#"curl http://127.0.0.1:9000/v1/ask -H "Authorization: Bearer k" -d '{"question": "#
            )
        );
        assert!(!text.contains("0.0.0.0"));
    }
}
