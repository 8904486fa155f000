//! A PgBouncer in front of one database, with its default settings but for the mode.

use std::{fs, os::unix::fs::PermissionsExt};

use url::Url;

use super::server::{Server, unprivileged};
use crate::services::required;

pub struct PgBouncer {
    _server: Server,
    url: Url,
}

impl PgBouncer {
    /// `pool_mode` is `session` by default, or `transaction`.
    pub async fn to(database: &str, pool_mode: &str) -> Self {
        let (program, mut server) = (required("ASKONCE_TEST_PGBOUNCER"), Server::new());
        let (mut url, folder) = (Url::parse(database).unwrap(), server.folder.path().to_owned());
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        fs::write(folder.join("users"), format!("{:?} {:?}\n", url.username(), url.password().unwrap()))
            .unwrap();
        let target = format!("host={} port={}", url.host_str().unwrap(), url.port().unwrap_or(5432));
        let command = |port: u16| {
            let config = format!(
                "[databases]\n* = {target}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
                 unix_socket_dir =\nauth_file = users\npool_mode = {pool_mode}\n"
            );
            fs::write(folder.join("config"), config).unwrap();
            let mut command = unprivileged(program.clone().into());
            command.arg("config");
            command
        };
        server.start("process up", command).await;
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(server.port)).unwrap();
        Self { _server: server, url }
    }

    pub fn url(&self) -> &str {
        self.url.as_str()
    }
}
