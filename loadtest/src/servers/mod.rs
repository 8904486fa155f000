//! Servers that one scenario has to itself, so that it can kill, freeze and cut them off.

mod pgbouncer;
mod postgres;
mod redis;
mod relay;
mod session;

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

pub use self::{
    pgbouncer::PgBouncer,
    postgres::PostgresServer,
    redis::{REDIS_PASSWORD, RedisServer},
    relay::PostgresRelay,
    session::PostgresSession,
};
use crate::load::until;

/// Below the range that systems use for outgoing connections.
fn any_port() -> u16 {
    rand::random_range(20_000..32_000)
}

/// A process in a folder of its own. Dropping it kills it.
struct Server {
    folder: TempDir,
    port: u16,
    child: Option<Child>,
}

impl Server {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), port: 0, child: None }
    }

    /// Reads the server's own log and never connects, so that another program's port is not taken for ours.
    async fn start(&mut self, ready: &str, command: impl Fn(u16) -> Command) {
        let (log, is_first) = (self.folder.path().join("log"), self.port == 0);
        let read = || fs::read_to_string(&log).unwrap();
        for _ in 0..20 {
            self.port = if is_first { any_port() } else { self.port };
            let (file, mut command) = (fs::File::create(&log).unwrap(), command(self.port));
            command.current_dir(&self.folder).env("LC_ALL", "C").stdin(Stdio::null());
            let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
            let child = self.child.insert(child);
            until("a server is ready", async || {
                read().contains(ready) || child.try_wait().unwrap().is_some()
            })
            .await;
            if child.try_wait().unwrap().is_none() {
                return;
            }
            // The children of a killed PostgreSQL may not all have ended yet.
            tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        }
        panic!("a server did not start:\n{}", read());
    }

    fn id(&self) -> u32 {
        self.child.as_ref().expect("the server is running").id()
    }

    fn kill(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
