//! Reads `redis_url`, and connects to the one server, the Sentinels' master or the Cluster that it names.

use std::time::Duration;

use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionInfo, FromRedisValue, IntoConnectionInfo, RedisResult,
    TlsMode,
    aio::MultiplexedConnection,
    cluster::ClusterClient,
    cluster_async::ClusterConnection,
    sentinel::{Sentinel, SentinelNodeConnectionInfo},
};

use crate::{Result, StoreError};

const CONNECT_DEADLINE: Duration = Duration::from_secs(2);

pub(super) enum Address {
    Single(Client),
    Sentinel { sentinels: Vec<ConnectionInfo>, master: String, node: SentinelNodeConnectionInfo },
    Cluster(Vec<ConnectionInfo>),
}

#[derive(Clone)]
pub(super) enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl Address {
    /// Beside Redis's own URLs: `redis[s]+sentinel://[user:password@]host,host/master[/db][?sentinel_password=…]`
    /// and `redis[s]+cluster://[user:password@]host,host`.
    pub fn parse(url: &str) -> Result<Self> {
        let kind = url.split_once("://").and_then(|(scheme, rest)| Some((scheme.split_once('+')?, rest)));
        let Some(((scheme, kind @ ("sentinel" | "cluster")), rest)) = kind else {
            return Ok(Self::Single(Client::open(url)?));
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (login, rest) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
        let mut path = rest.split('/');
        let hosts = path.next().unwrap_or_default().split(',');
        let node = |login: &str, host: &str, db: &str| {
            format!("{scheme}://{login}{host}/{db}").into_connection_info()
        };
        if kind == "cluster" {
            return Ok(Self::Cluster(hosts.map(|host| node(login, host, "")).collect::<RedisResult<_>>()?));
        }

        let master = path.next().filter(|name| !name.is_empty());
        let master = master.ok_or(StoreError::RedisUrl(
            "must name the master after the Sentinels, as in host:26379/mymaster",
        ))?;
        let sentinel_login = match query.strip_prefix("sentinel_password=") {
            Some(password) => format!(":{password}@"),
            None if query.is_empty() => String::new(),
            None => return Err(StoreError::RedisUrl("takes no parameter but `sentinel_password`")),
        };
        let settings = node(login, "master", path.next().unwrap_or_default())?.redis_settings().clone();
        let plain = SentinelNodeConnectionInfo::default().set_redis_connection_info(settings);
        Ok(Self::Sentinel {
            sentinels: hosts.map(|host| node(&sentinel_login, host, "")).collect::<RedisResult<_>>()?,
            master: master.to_owned(),
            node: if scheme == "rediss" { plain.set_tls_mode(TlsMode::Secure) } else { plain },
        })
    }

    /// `attempt` chooses the Sentinel to ask first, so that a frozen one cannot hold up every try.
    pub async fn connect(&self, attempt: usize, deadline: Duration) -> Result<Connection> {
        let to = async |client: &Client| {
            let config = AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
            client.get_multiplexed_async_connection_with_config(&config).await.map(Connection::Single)
        };
        let connected = async {
            let mut connection = match self {
                Self::Single(client) => to(client).await?,
                Self::Sentinel { sentinels, master, node } => {
                    let mut sentinels = sentinels.clone();
                    let first = attempt % sentinels.len();
                    sentinels.rotate_left(first);
                    to(&Sentinel::build(sentinels)?.async_master_for(master, Some(node)).await?).await?
                }
                Self::Cluster(nodes) => {
                    let client =
                        ClusterClient::builder(nodes.clone()).retries(1).min_retry_wait(1).max_retry_wait(20);
                    let client =
                        client.connection_timeout(CONNECT_DEADLINE / 4).response_timeout(deadline).build()?;
                    return client.get_async_connection().await.map(Connection::Cluster);
                }
            };
            connection.send::<()>(&redis::cmd("PING")).await.map(|()| connection)
        };
        Ok(tokio::time::timeout(CONNECT_DEADLINE, connected).await??)
    }
}

impl Connection {
    pub async fn send<T: FromRedisValue>(&mut self, command: &Cmd) -> RedisResult<T> {
        match self {
            Self::Single(connection) => command.query_async(connection).await,
            Self::Cluster(connection) => command.query_async(connection).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentinels_have_a_password_of_their_own() {
        let url = "redis+sentinel://:p%40ss@a:1,b:2/main/3?sentinel_password=s";
        let Ok(Address::Sentinel { sentinels, master, .. }) = Address::parse(url) else {
            panic!("not Sentinel")
        };
        let seen = sentinels.iter().map(|it| (it.addr().to_string(), it.redis_settings().password()));
        assert_eq!(seen.collect::<Vec<_>>(), [("a:1".into(), Some("s")), ("b:2".into(), Some("s"))]);
        assert_eq!(master, "main");
    }

    #[test]
    fn a_fault_is_named_without_the_password() {
        for url in
            ["redis+sentinel://:secret@a:1", "redis+sentinel://a:1/m?password=secret", "http://:secret@a"]
        {
            assert!(!Address::parse(url).err().unwrap().to_string().contains("secret"));
        }
    }
}
