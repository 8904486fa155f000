//! The `askonce` program: it runs a gateway, backs up its database, or is a client of one.
//!
//! Results go to stdout, and logs, warnings and errors to stderr. Clients use only the HTTP routes.

mod backup;
mod check;
mod client;
mod config;
mod demo;
mod eval;
mod runtime;
mod serve;
mod signals;
mod telemetry;

use std::{io, process::ExitCode, time::Duration};

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A semantic cache gateway for AI customer service.
#[derive(Parser)]
#[command(name = "askonce", version)]
enum Command {
    /// Serve a sample shop in Chinese and English, with nothing to set up
    Demo(demo::Args),
    /// Migrate the database and serve
    Serve(serve::Args),
    /// Try the config, the database, Redis, the embedder and each model
    Check(check::Args),
    /// Write all that the database holds to one file, while gateways run
    Backup(backup::BackupArgs),
    /// Load a backup into the database, whether SQLite or PostgreSQL
    Restore(backup::RestoreArgs),
    /// Ask a running gateway a question
    Ask(client::ask::Args),
    /// Load FAQs or documents into a knowledge base
    Import(client::import::Args),
    /// Write out a knowledge base's FAQs
    Export(client::export::Args),
    /// Void a knowledge base's generated answers by raising its version
    Bump(client::bump::Args),
    /// Report what was spent and saved
    Usage(client::usage::Args),
    /// List, make and revoke keys
    Keys(client::keys::Args),
    /// Have a running gateway read its config again
    Reload(client::reload::Args),
    /// Replay a file of questions offline, and report hits and wrong answers
    Eval(eval::Args),
    /// What the gateway starts to read an imported file
    #[command(name = askonce_files::READER_COMMAND, hide = true)]
    ReadFile,
}

impl Command {
    async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Demo(args) => demo::run(args).await,
            Self::Serve(args) => serve::run(args).await,
            Self::Ask(args) => client::ask::run(args).await,
            Self::Import(args) => client::import::run(args).await,
            Self::Export(args) => client::export::run(args).await,
            Self::Bump(args) => client::bump::run(args).await,
            Self::Check(args) => check::run(args).await,
            Self::Backup(args) => backup::back_up(args).await,
            Self::Restore(args) => backup::restore(args).await,
            Self::Usage(args) => client::usage::run(args).await,
            Self::Keys(args) => client::keys::run(args).await,
            Self::Reload(args) => client::reload::run(args).await,
            Self::Eval(args) => eval::run(args).await,
            Self::ReadFile => Ok(askonce_files::serve_reader()?),
        }
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    // The usual soft limit of 1,024 files is less than one busy gateway's connections.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let ended = runtime::named("requests").map_err(anyhow::Error::from).and_then(|runtime| {
        let ended = runtime.block_on(command.run());
        // Dropping the runtime would wait for a model that an interrupted start is still loading.
        runtime.shutdown_timeout(Duration::from_secs(1));
        ended
    });
    match ended {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.downcast_ref().is_some_and(is_broken_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", explain(&error));
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// The error and its causes, less those that an outer message has quoted already.
fn explain(error: &anyhow::Error) -> String {
    let causes = error.chain().skip(1).map(ToString::to_string);
    causes.fold(error.to_string(), |all, cause| if all.contains(&cause) { all } else { all + ": " + &cause })
}
