//! Accepts connections, keeps them within their limits, and lets them finish at shutdown.

use std::{convert::Infallible, io, net::SocketAddr, pin::Pin, sync::Arc, time::Duration};

use askonce_engine::Engine;
use axum::{
    Router,
    body::{Body, HttpBody},
    serve::Listener,
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::AsyncRead,
    net::{TcpListener, TcpSocket, TcpStream, lookup_host},
    task::JoinSet,
    time::{Instant, timeout, timeout_at},
};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

use crate::{
    ServerConfig,
    gateway::{Extras, Gateway},
    middleware,
    repeats::Repeats,
    routes,
};

const BACKLOG: u32 = 4096;
const MAX_HEADER_BYTES: usize = 64 * 1024;
const LINGER: Duration = Duration::from_secs(5);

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
        // An `async fn` would be compiled in its caller's crate, which is not optimised for speed.
        Box::pin(self.serve(engine, extras, stop))
    }

    async fn serve(self, engine: Engine, extras: Extras, stop: CancellationToken) {
        let Self { mut listener, config } = self;
        let gateway = Arc::new(Gateway { engine, config, extras, repeats: Repeats::default() });
        let router = routes::router(gateway.clone());
        let closing = CancellationToken::new();
        let mut connections = JoinSet::new();
        loop {
            let has_room = connections.len() < gateway.config.max_connections.get() as usize;
            tokio::select! {
                () = stop.cancelled() => break,
                Some(_) = connections.join_next() => {}
                // axum's `accept` waits out errors such as a lack of file descriptors.
                (stream, _) = Listener::accept(&mut listener), if has_room => {
                    connections.spawn(converse(stream, gateway.clone(), router.clone(), closing.child_token()));
                }
            }
        }

        drop(listener);
        closing.cancel();
        let deadline = Instant::now() + gateway.config.shutdown_grace;
        let finished = async { while connections.join_next().await.is_some() {} };
        if timeout_at(deadline, finished).await.is_err() {
            tracing::warn!(
                connections = connections.len(),
                "shutdown_grace is over; closing busy connections"
            );
            connections.shutdown().await;
        }
        gateway.engine.shutdown(deadline.saturating_duration_since(Instant::now())).await;
    }
}

async fn converse(stream: TcpStream, gateway: Arc<Gateway>, router: Router, closing: CancellationToken) {
    // Fails only on a connection that is already dead, which the first read reports.
    let _ = stream.set_nodelay(true);
    let patience = gateway.config.body_timeout;
    // Runs only while a write is blocked, so a slow model or a long download is not cut off.
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(patience));
    let service = service_fn(|request: Request<Incoming>| {
        let mut request = request.map(Body::new);
        // The other routes keep the deadline as they read, and answer 408.
        if request.uri().path().starts_with("/console") && !request.body().is_end_stream() {
            request = request.map(|body| cut_off_at(Instant::now() + patience, body));
        }
        middleware::respond(&gateway, &router, request).map(Ok::<_, Infallible>)
    });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(gateway.config.header_timeout)
        .max_header_size(MAX_HEADER_BYTES)
        // One plain write is cheaper than a vectored one for responses as small as ours.
        .writev(false)
        .serve_connection(TokioIo::new(Box::pin(stream)), service);
    let ended = match closing.run_until_cancelled(&mut connection).await {
        Some(ended) => ended,
        None => {
            Pin::new(&mut connection).graceful_shutdown();
            (&mut connection).await
        }
    };
    match ended {
        Ok(()) => {
            let stream = connection.into_parts().io.into_inner();
            closing.run_until_cancelled(linger(stream)).await;
        }
        Err(error) => tracing::debug!(%error, "a connection ended early"),
    }
}

fn cut_off_at(deadline: Instant, body: Body) -> Body {
    Body::from_stream(stream::try_unfold(body.into_data_stream(), move |mut pieces| async move {
        let piece = timeout_at(deadline, pieces.next()).await.map_err(axum::Error::new)?.transpose()?;
        Ok::<_, axum::Error>(piece.map(|piece| (piece, pieces)))
    }))
}

/// Closing with unread input resets the connection, and a client that is still sending the body of a
/// refused request would see that reset instead of our 401 or 413.
async fn linger(mut stream: impl AsyncRead + Unpin) {
    let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
