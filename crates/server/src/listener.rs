//! Accepts connections, keeps them within their limits, and lets them finish at shutdown.

use std::{io, net::SocketAddr, sync::Arc};

use askonce_engine::Engine;
use axum::serve::Listener;
use futures_util::future::BoxFuture;
use tokio::{
    net::{TcpListener, TcpSocket, lookup_host},
    task::JoinSet,
    time::{Instant, timeout_at},
};
use tokio_util::sync::CancellationToken;

use crate::{
    ServerConfig,
    connection::Connection,
    gateway::{Extras, Gateway},
    repeats::Repeats,
    routes,
};

const BACKLOG: u32 = 4096;

/// A bound address. Connections to it wait until [`Server::run`] is called.
pub struct Server {
    listener: TcpListener,
    config: ServerConfig,
}

impl Server {
    pub async fn bind(config: ServerConfig) -> io::Result<Self> {
        let address = lookup_host(&config.listen).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this option would let two servers share the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        Ok(Self { listener: socket.listen(BACKLOG)?, config })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves until `stop`. Then requests under way, and after them the engine, share `shutdown_grace`.
    pub fn run(self, engine: Engine, extras: Extras, stop: CancellationToken) -> BoxFuture<'static, ()> {
        let Self { listener, config } = self;
        let gateway = Arc::new(Gateway { engine, config, extras, repeats: Repeats::default() });
        // An `async fn` would be compiled again in its caller's crate.
        Box::pin(async move {
            let deadline = serve(listener, Arc::clone(&gateway), stop).await;
            gateway.engine.shutdown(deadline.saturating_duration_since(Instant::now())).await;
        })
    }
}

/// Returns the end of the grace.
async fn serve(mut listener: TcpListener, gateway: Arc<Gateway>, stop: CancellationToken) -> Instant {
    let (router, mut connections) = (routes::router(gateway.clone()), JoinSet::new());
    loop {
        let has_room = connections.len() < gateway.config.max_connections.get() as usize;
        tokio::select! {
            () = stop.cancelled() => break,
            Some(_) = connections.join_next() => {}
            // axum's `accept` waits out errors such as a lack of file descriptors.
            (stream, _) = Listener::accept(&mut listener), if has_room => {
                let (gateway, router, closing) = (gateway.clone(), router.clone(), stop.child_token());
                connections.spawn(Connection { gateway, router, closing }.serve(stream));
            }
        }
    }

    drop(listener);
    let deadline = Instant::now() + gateway.config.shutdown_grace;
    let finished = async { while connections.join_next().await.is_some() {} };
    if timeout_at(deadline, finished).await.is_err() {
        tracing::warn!(connections = connections.len(), "shutdown_grace is over; closing busy connections");
        connections.shutdown().await;
    }
    deadline
}
