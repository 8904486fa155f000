//! The `[server]` section of the config file.

use std::{
    num::{NonZeroU32, NonZeroUsize},
    time::Duration,
};

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, de::Error};

const MIB: usize = 1 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    /// `host:port`. Port 0 takes a free one.
    pub listen: String,
    #[serde(deserialize_with = "key")]
    pub admin_key: Option<SecretString>,
    /// The largest request body under `/v1`.
    pub max_body_bytes: NonZeroUsize,
    /// The largest request body under `/admin`.
    pub max_admin_body_bytes: NonZeroUsize,
    /// Further connections wait in the kernel's queue.
    pub max_connections: NonZeroU32,
    /// How long a connection may take to send its next request's headers, idle time included.
    #[serde(deserialize_with = "wait")]
    pub header_timeout: Duration,
    /// How long a request's body may take to arrive, and how long a reply may wait for its client to read on.
    #[serde(deserialize_with = "wait")]
    pub body_timeout: Duration,
    /// How long requests, streams and fills may go on after the signal to stop.
    #[serde(deserialize_with = "wait")]
    pub shutdown_grace: Duration,
    /// The sites whose pages may call `/v1`, such as `https://shop.example`. `*` is any.
    #[serde(deserialize_with = "origins")]
    pub cors_origins: Vec<String>,
    /// Put each question in its request's log line, with its customer's details masked.
    pub log_questions: bool,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8080".to_owned(),
            admin_key: None,
            max_body_bytes: const { NonZeroUsize::new(8 * MIB).unwrap() },
            max_admin_body_bytes: const { NonZeroUsize::new(32 * MIB).unwrap() },
            max_connections: const { NonZeroU32::new(10_000).unwrap() },
            // Longer than the 60 s for which load balancers commonly reuse an idle connection.
            header_timeout: Duration::from_secs(75),
            body_timeout: Duration::from_secs(60),
            // Shorter than the 30 s after which Kubernetes kills.
            shutdown_grace: Duration::from_secs(20),
            cors_origins: vec![],
            log_questions: false,
        }
    }
}

/// Trimmed, as a header's value is. A blank key, as from an empty environment variable, is no key.
fn key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SecretString>, D::Error> {
    let key = SecretString::deserialize(deserializer)?;
    match key.expose_secret().trim() {
        "" => Ok(None),
        key if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Some(key.into())),
        _ => Err(D::Error::custom("must hold only ASCII letters, digits and punctuation")),
    }
}

/// In the form in which a browser sends them.
fn origins<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let origin = |text: String| match url::Url::parse(&text).map(|url| url.origin()) {
        _ if text == "*" => Ok(text),
        Ok(origin) if origin.is_tuple() => Ok(origin.ascii_serialization()),
        _ => Err(D::Error::custom("each must be `*` or an origin such as https://shop.example")),
    };
    Vec::deserialize(deserializer)?.into_iter().map(origin).collect()
}

fn wait<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let wait: Duration = humantime_serde::deserialize(deserializer)?;
    if wait.is_zero() || wait > LONGEST_WAIT {
        return Err(D::Error::custom("must be longer than zero and at most 24h"));
    }
    Ok(wait)
}
