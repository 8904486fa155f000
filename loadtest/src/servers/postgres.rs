//! A PostgreSQL of one scenario's own.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use sqlx::{Connection, PgConnection};

use super::server::{Server, unprivileged};
use crate::{process::signal, services::required};

pub struct PostgresServer {
    server: Server,
    bin: PathBuf,
    password: u64,
    /// Its backends and workers, while they are frozen.
    frozen: Vec<u32>,
}

impl PostgresServer {
    pub async fn start() -> Self {
        let bin = PathBuf::from(required("ASKONCE_TEST_POSTGRES_BIN"));
        let (server, password) = (Server::new(), rand::random::<u64>());
        fs::set_permissions(&server.folder, fs::Permissions::from_mode(0o777)).unwrap();
        fs::write(server.folder.path().join("password"), password.to_string()).unwrap();
        let mut initdb = tokio::process::Command::from(unprivileged(bin.join("initdb")));
        initdb.args(["--pgdata=data", "--username=postgres", "--pwfile=password", "--auth=password"]);
        initdb.args(["--encoding=UTF8", "--no-locale", "--no-sync"]).current_dir(&server.folder);
        let made = initdb.output().await.unwrap();
        assert!(made.status.success(), "{made:?}");
        let mut postgres = Self { server, bin, password, frozen: vec![] };
        postgres.restart().await;
        postgres
    }

    pub async fn restart(&mut self) {
        let command = |port: u16| {
            let mut command = unprivileged(self.bin.join("postgres"));
            command.args([
                "-D",
                "data",
                "-p",
                &port.to_string(),
                "-h",
                "127.0.0.1",
                "-k",
                "",
                "-c",
                "fsync=off",
            ]);
            command
        };
        self.server.start("ready to accept connections", command).await;
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres:{}@127.0.0.1:{}/postgres", self.password, self.server.port)
    }

    /// Stops every one of its processes with SIGSTOP.
    pub async fn freeze(&mut self) {
        let mut connection = PgConnection::connect(&self.url()).await.unwrap();
        signal("STOP", &[self.server.id()]);
        let select = sqlx::query_scalar("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
        let children: Vec<i32> = select.fetch_all(&mut connection).await.unwrap();
        self.frozen = children.into_iter().map(i32::unsigned_abs).collect();
        signal("STOP", &self.frozen);
    }

    pub fn thaw(&mut self) {
        signal("CONT", &std::mem::take(&mut self.frozen));
        signal("CONT", &[self.server.id()]);
    }

    pub async fn kill(&mut self) {
        self.freeze().await;
        signal("KILL", &std::mem::take(&mut self.frozen));
        self.server.kill();
    }
}

impl Drop for PostgresServer {
    fn drop(&mut self) {
        // An immediate shutdown takes its children and its shared memory with it.
        if self.server.child.is_some() {
            self.thaw();
            signal("QUIT", &[self.server.id()]);
            let _ = self.server.child.take().map(|mut child| child.wait());
        }
    }
}
