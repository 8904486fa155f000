//! `askonce serve`, and the life of a gateway from its start to its last request.

use std::{
    convert::Infallible,
    future::pending,
    io::{self, Write},
    mem::ManuallyDrop,
    net::SocketAddr,
    path::PathBuf,
    pin::Pin,
};

use anyhow::{Context, Result, bail, ensure};
use askonce_embed::Embedder;
use askonce_engine::{ConfigSource, Engine, StandIns, may};
use askonce_server::{Channels, Extras, Server};
use secrecy::{ExposeSecret, SecretString};
use tokio_util::sync::CancellationToken;

use crate::{
    config::Config,
    runtime,
    signals::{ReloadSignal, StopSignals},
};

#[derive(clap::Args)]
pub struct Args {
    /// The config file [default: ./askonce.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The address to serve on, instead of `server.listen`
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
}

/// A gateway that can answer, but has not taken a request yet.
pub struct Started<'a> {
    pub engine: &'a Engine,
    pub address: SocketAddr,
    /// The admin key, if this start made it.
    pub new_key: Option<&'a SecretString>,
}

/// What a command adds to a plain gateway.
#[derive(Default)]
pub struct Prepared {
    /// Printed below the `listening on` line.
    pub welcome: String,
    pub console: askonce_console::Options,
    /// Goes on while it serves. Its text is printed, and its failure stops the gateway.
    pub remainder: Option<Pin<Box<dyn Future<Output = Result<&'static str>>>>>,
}

pub async fn run(args: Args) -> Result<()> {
    let config = Config::find(args.config.as_deref())?;
    serve(config, Some(Config::source(args.config)), args.listen, None, async |_| Ok(Prepared::default()))
        .await
}

/// `prepare` runs before the first request.
pub async fn serve(
    config: Config,
    config_source: Option<ConfigSource>,
    listen: Option<String>,
    embedder: Option<Embedder>,
    prepare: impl AsyncFnOnce(Started<'_>) -> Result<Prepared>,
) -> Result<()> {
    let channels = config.channels.clone();
    let (mut server_config, telemetry, engine_config) = config.split();
    let spans = telemetry.start()?;
    let mut signals = StopSignals::catch()?;
    let reloads =
        config_source.clone().map(|source| ReloadSignal::catch().map(|it| (it, source))).transpose()?;
    server_config.listen = listen.unwrap_or(server_config.listen);
    let (listen, admin_key) = (server_config.listen.clone(), server_config.admin_key.clone());

    // Bound first, so that a port in use is reported before the model's download and not after it.
    let server = Server::bind(server_config).await.with_context(|| format!("cannot listen on {listen}"))?;
    let address = server.address()?;
    let start = async {
        // It lives as long as the process: the pools keep connections that were opened on it.
        let background = Some(ManuallyDrop::new(runtime::named("background")?).handle().clone());
        let engine =
            Engine::start(engine_config, StandIns { embedder, background, ..StandIns::default() }).await?;
        let new_key = engine.access().claim_admin_key(admin_key.as_ref()).await?;
        if let Some(key) = &new_key {
            announce(&format!("admin key: {}\nIt is shown only this once.\n", key.expose_secret()));
        }
        let Prepared { welcome, console, remainder } =
            prepare(Started { engine: &engine, address, new_key: new_key.as_ref() }).await?;
        // Loading the embedder leaves tens of megabytes behind, which an idle allocator would keep.
        mimalloc::collect(true);
        announce(&format!("listening on http://{address}\n{welcome}"));
        anyhow::Ok((engine, console, remainder))
    };
    let (engine, console, remainder) = tokio::select! {
        started = start => started?,
        () = signals.next() => bail!("stopped before the gateway had started"),
    };

    let pages = askonce_console::router(engine.clone(), console);
    let channels = Channels::attach(&engine, channels)?;
    let extras = Extras { pages, channels, exports_spans: spans.is_some(), config_source };
    let stop = CancellationToken::new();
    let two_signals = async {
        signals.next().await;
        tracing::info!("finishing the requests under way; a second signal stops at once");
        stop.cancel();
        signals.next().await;
    };
    let remainder = async {
        if let Some(remainder) = remainder {
            announce(remainder.await?);
        }
        anyhow::Ok(())
    };
    let is_finished = tokio::select! {
        Err(error) = remainder => return Err(error),
        () = server.run(engine.clone(), extras, stop.clone()) => true,
        () = two_signals => false,
        never = keep_reloading(&engine, reloads) => match never {},
    };
    if let Some(unsaved) = engine.unsaved_calls() {
        announce(&(unsaved.lines.join("\n") + "\n"));
        bail!(
            "{} ledger rows are neither in the database nor on the disk of {} ({}); they were printed on stdout, \
             and are taken up from any file in that folder",
            unsaved.lines.len(),
            unsaved.folder.display(),
            unsaved.cause
        );
    }
    ensure!(is_finished, "stopped without finishing the requests under way");
    Ok(())
}

async fn keep_reloading(engine: &Engine, reloads: Option<(ReloadSignal, ConfigSource)>) -> Infallible {
    let admin = engine.admin().gateway::<may::Administer>(&engine.access().gateway());
    let (Some((mut signal, source)), Ok(admin)) = (reloads, admin) else { return pending().await };
    loop {
        signal.next().await;
        // It logs how it went.
        let _ = admin.reload(&source).await;
    }
}

/// A closed stdout is no reason to stop serving.
fn announce(text: &str) {
    let _ = io::stdout().write_all(text.as_bytes());
}
