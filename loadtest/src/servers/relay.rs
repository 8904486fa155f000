//! Stands between one gateway and PostgreSQL, and silently loses what a bad network or a pooler would.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader, copy},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
};
use url::Url;

/// The first byte of PostgreSQL's `NotificationResponse`.
const NOTIFICATION: u8 = b'A';

/// It never passes a notification on.
pub struct PostgresRelay {
    url: Url,
    shared: Arc<Shared>,
    _accepting: JoinSet<()>,
}

#[derive(Default)]
struct Shared {
    dropped: AtomicUsize,
    is_silent: watch::Sender<bool>,
}

impl PostgresRelay {
    pub async fn to(database: &str) -> Self {
        let (mut url, shared) = (Url::parse(database).unwrap(), Arc::<Shared>::default());
        let server = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap_or(5432));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        url.set_query(Some("sslmode=disable"));
        let (mut accepting, theirs) = (JoinSet::new(), Arc::clone(&shared));
        accepting.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                connections.spawn(relay(client, server.clone(), Arc::clone(&theirs)));
            }
        });
        Self { url, shared, _accepting: accepting }
    }

    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    pub fn dropped_notifications(&self) -> usize {
        self.shared.dropped.load(Relaxed)
    }

    /// Holds back all that the server says, and keeps the connections open.
    pub fn silence(&self, is_silent: bool) {
        self.shared.is_silent.send_replace(is_silent);
    }
}

async fn relay(mut client: TcpStream, server: String, shared: Arc<Shared>) -> io::Result<u64> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((mut from_client, mut to_client), (from_server, mut to_server)) = (client.split(), server.split());
    let (mut from_server, mut silence) = (BufReader::new(from_server), shared.is_silent.subscribe());
    let replies = async {
        loop {
            let (kind, length) = (from_server.read_u8().await?, from_server.read_u32().await?);
            let mut message = [&[kind][..], &length.to_be_bytes()].concat();
            message.resize(1 + length as usize, 0);
            from_server.read_exact(&mut message[5..]).await?;
            drop(silence.wait_for(|is_silent| !is_silent).await);
            if kind == NOTIFICATION {
                shared.dropped.fetch_add(1, Relaxed);
            } else {
                to_client.write_all(&message).await?;
            }
        }
    };
    tokio::select! {
        ended = replies => ended,
        ended = copy(&mut from_client, &mut to_server) => ended,
    }
}
