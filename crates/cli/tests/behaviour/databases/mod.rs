//! Databases and disks as they really are: hosted, pooled, shared with other programs, busy and full.

mod busy;
#[cfg(target_os = "linux")]
mod full_disk;
mod hosted;

use askonce_loadtest::servers::PostgresSession;

use crate::{harness::*, shop::*};

/// Quicker to start than the local encoder. Texts are near as far as they share words.
fn embed_at_the_provider(site: &mut Site) {
    site.set("embedding.base_url", site.provider.base_url().as_str());
    site.set("embedding.model", "scripted-vectors");
}

/// Another program, which runs `statements` on the site's SQLite file and then waits for its input to end.
async fn sqlite_session(site: &Site, statements: &str) -> tokio::process::Child {
    use std::process::Stdio;

    use tokio::io::AsyncReadExt;

    let script = "import sqlite3, sys
database = sqlite3.connect('askonce.db', timeout=60, isolation_level=None)
database.executescript(sys.argv[1])
print(flush=True)
sys.stdin.read()";
    let mut python = tokio::process::Command::new("python3");
    python.args(["-c", script, statements]).current_dir(site.folder()).kill_on_drop(true);
    let mut session = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    session.stdout.as_mut().unwrap().read_u8().await.expect("the statements failed");
    session
}
