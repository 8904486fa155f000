//! Starts and kills a server's process.

use std::{
    env, fs,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use crate::load::until;

/// Below the range that systems use for outgoing connections.
pub fn any_port() -> u16 {
    rand::random_range(20_000..32_000)
}

/// PostgreSQL and PgBouncer will not run as root.
pub fn unprivileged(program: PathBuf) -> Command {
    let mut command = Command::new("env");
    command.args(env::var("ASKONCE_TEST_UNPRIVILEGED").unwrap_or_default().split_whitespace()).arg(program);
    command
}

/// A process in a folder of its own. Dropping it kills it.
pub struct Server {
    pub folder: TempDir,
    pub port: u16,
    pub child: Option<Child>,
}

impl Server {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), port: 0, child: None }
    }

    /// Reads the server's own log and never connects, so that another program's port is not taken for ours.
    pub async fn start(&mut self, ready: &str, command: impl Fn(u16) -> Command) {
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

    pub fn id(&self) -> u32 {
        self.child.as_ref().expect("the server is running").id()
    }

    pub fn kill(&mut self) {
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
