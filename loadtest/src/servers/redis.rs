//! A Redis of one scenario's own, alone, behind a Sentinel or in a Cluster. All of them need a password.

use std::{fs, process::Command, time::Duration};

use redis::FromRedisValue;

use super::server::{Server, any_port};
use crate::{load::until, process::signal, services::required};

pub const REDIS_PASSWORD: &str = "the-redis-password";
const SLOTS: usize = 16_384;

pub struct RedisServer {
    server: Server,
    program: String,
    /// `PORT` stands for its port.
    config: String,
}

impl RedisServer {
    pub async fn start() -> Self {
        Self::configured("").await
    }

    pub async fn configured(config: &str) -> Self {
        let (server, program) = (Server::new(), required("ASKONCE_TEST_REDIS_SERVER"));
        let mut redis = Self { server, program, config: config.to_owned() };
        redis.restart().await;
        redis
    }

    /// A master, its replica, and one Sentinel that knows the master as `main`.
    pub async fn with_sentinel() -> [Self; 3] {
        let master = Self::configured("repl-diskless-sync-delay 0").await;
        let address = master.address().replace(':', " ");
        let replica = Self::configured(&format!("replicaof {address}\nmasterauth {REDIS_PASSWORD}")).await;
        until("the replica follows", async || {
            replica.says::<String>("INFO replication").contains("link_status:up")
        })
        .await;
        let watching = format!(
            "sentinel monitor main {address} 1\nsentinel auth-pass main {REDIS_PASSWORD}\n\
             sentinel down-after-milliseconds main 3000\nsentinel failover-timeout main 5000"
        );
        let sentinel = Self::configured(&watching).await;
        let replicas = || sentinel.says::<Vec<Vec<String>>>("SENTINEL REPLICAS main").concat();
        until("the Sentinel knows the replica", async || replicas().iter().any(|word| word == "ok")).await;
        [master, replica, sentinel]
    }

    pub async fn cluster(size: usize) -> Vec<Self> {
        let mut nodes: Vec<Self> = vec![];
        for number in 0..size {
            let config = "cluster-enabled yes\ncluster-port BUS\ncluster-require-full-coverage no";
            let node = Self::configured(config).await;
            let (first, last) = (number * SLOTS / size, (number + 1) * SLOTS / size - 1);
            node.run(&format!("CLUSTER ADDSLOTSRANGE {first} {last}"));
            node.run(&format!("CLUSTER SET-CONFIG-EPOCH {}", number + 1));
            let bus = &node.says::<Vec<String>>("CONFIG GET cluster-port")[1];
            for other in &nodes {
                other.run(&format!("CLUSTER MEET 127.0.0.1 {} {bus}", node.server.port));
            }
            nodes.push(node);
        }
        let is_whole =
            |info: String| info.contains("state:ok") && info.contains(&format!("slots_ok:{SLOTS}"));
        until("the Cluster is whole", async || nodes.iter().all(|it| is_whole(it.says("CLUSTER INFO"))))
            .await;
        nodes
    }

    pub async fn restart(&mut self) {
        let (file, is_sentinel) =
            (self.server.folder.path().join("conf"), self.config.starts_with("sentinel"));
        let command = |port: u16| {
            let own = self.config.replace("PORT", &port.to_string()).replace("BUS", &any_port().to_string());
            let save = if is_sentinel { "" } else { "save \"\"" };
            let config = format!("bind 127.0.0.1\nport {port}\nrequirepass {REDIS_PASSWORD}\n{save}\n{own}");
            fs::write(&file, config).unwrap();
            let mut command = Command::new(&self.program);
            command.arg(&file).args(is_sentinel.then_some("--sentinel"));
            command
        };
        self.server.start(if is_sentinel { "+monitor master" } else { "Ready to accept" }, command).await;
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.server.port)
    }

    pub fn url(&self) -> String {
        format!("redis://:{REDIS_PASSWORD}@{}", self.address())
    }

    pub fn run(&self, command: &str) {
        self.says::<redis::Value>(command);
    }

    pub fn says<T: FromRedisValue>(&self, command: &str) -> T {
        let (client, words) =
            (redis::Client::open(self.url()).unwrap(), command.split(' ').collect::<Vec<_>>());
        let send = || {
            redis::Cmd::new()
                .arg(&words)
                .query(&mut client.get_connection_with_timeout(Duration::from_secs(30))?)
        };
        // A promotion cuts every client off once.
        send().or_else(|_| send()).unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    pub fn freeze(&self) {
        signal("STOP", &[self.server.id()]);
    }

    pub fn thaw(&self) {
        signal("CONT", &[self.server.id()]);
    }

    pub fn kill(&mut self) {
        self.server.kill();
    }
}
