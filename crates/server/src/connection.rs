//! One connection's requests. A plain one that repeats an earlier one is answered here, at a fraction of what hyper
//! would cost. Any other plain one is given to hyper alone, and the first that is not plain gives it the rest.

use std::{
    convert::Infallible,
    io,
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll},
    time::Duration,
};

use axum::{
    Router,
    body::{Body, HttpBody},
    http::header,
};
use bytes::{Buf, BytesMut};
use futures_util::{StreamExt, stream};
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, join},
    net::{TcpStream, tcp::ReadHalf},
    time::{Instant, sleep, timeout, timeout_at},
};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

use crate::{
    fingerprint::Fingerprint,
    gateway::Gateway,
    middleware,
    plain::{NotPlain, Plain, header_room},
    repeats::Seen,
};

const MAX_HEADER_BYTES: usize = 64 * 1024;
const READ_BYTES: usize = 4 * 1024;
/// Many clients write a head and its body apart. A slower body is not waited for before its key is checked.
const BODY_FOLLOWS_WITHIN: Duration = Duration::from_millis(20);
const LINGER: Duration = Duration::from_secs(5);

type Writer<'a> = &'a mut (dyn AsyncWrite + Send + Unpin);

pub struct Connection {
    pub gateway: Arc<Gateway>,
    pub router: Router,
    pub closing: CancellationToken,
}

impl Connection {
    pub async fn serve(self, mut stream: TcpStream) {
        // Fails only on a connection that is already dead, which the first read reports.
        let _ = stream.set_nodelay(true);
        let (mut reader, writer) = stream.split();
        // Runs only while a write is blocked, so a slow model or a long download is not cut off.
        let mut writer = TimeoutWriter::new(writer);
        writer.set_timeout(Some(self.gateway.config.body_timeout));
        let mut writer = pin!(writer);
        match self.converse(&mut reader, &mut writer).await {
            // Closing with unread input resets the connection, and a client that is still sending the body of a
            // refused request would see that reset instead of our 401 or 413.
            Ok(()) => {
                let _ = writer.shutdown().await;
                let linger =
                    async { timeout(LINGER, tokio::io::copy(&mut reader, &mut tokio::io::sink())).await };
                self.closing.run_until_cancelled(linger).await;
            }
            Err(error) => tracing::debug!(%error, "a connection ended early"),
        }
    }

    async fn converse(&self, reader: &mut ReadHalf<'_>, writer: Writer<'_>) -> io::Result<()> {
        let patience = self.gateway.config.header_timeout;
        let (mut closing, mut timer) = (pin!(self.closing.cancelled()), pin!(sleep(patience)));
        let (mut input, mut output, mut awaited) = (BytesMut::new(), vec![], NotPlain::HeadToCome);
        loop {
            let received = Instant::now();
            let read = {
                let mut room = header_room();
                Plain::read(&input, &mut room)
                    .map(|it| (it.length, middleware::recognise(&self.gateway, &it)))
            };
            match read {
                Ok((length, known)) => {
                    let Gateway { repeats, engine, .. } = &*self.gateway;
                    let seen = match &known {
                        Some((caller, it)) => {
                            repeats.answer(it, engine, caller, received.into(), &mut output).await
                        }
                        None => Seen::Never,
                    };
                    if seen == Seen::Answered {
                        input.advance(length);
                        writer.write_all(&output).await?;
                    } else {
                        let (request, again) =
                            (input.split_to(length), known.filter(|_| seen == Seen::Before));
                        let mut request = &request[..];
                        let goes_on = tokio::select! {
                            biased;
                            ended = Box::pin(self.run_hyper(&mut request, writer, again.map(|it| it.1), true)) => ended?,
                            error = hang_up(reader), if input.is_empty() => return Err(error),
                        };
                        if !goes_on {
                            return Ok(());
                        }
                    }
                    awaited = NotPlain::HeadToCome;
                    timer.as_mut().reset(Instant::now() + patience);
                    if !input.is_empty() {
                        continue;
                    }
                }
                Err(NotPlain::Other) => break,
                Err(part) if part == awaited => {}
                Err(part) => {
                    awaited = part;
                    timer.as_mut().reset(received + BODY_FOLLOWS_WITHIN);
                }
            }
            input.reserve(READ_BYTES);
            tokio::select! {
                biased;
                () = &mut closing, if awaited == NotPlain::HeadToCome => return Ok(()),
                read = reader.read_buf(&mut input) => match read? {
                    0 if input.is_empty() => return Ok(()),
                    0 => break,
                    _ => {}
                },
                () = &mut timer => match awaited {
                    NotPlain::BodyToCome => break,
                    _ => return Err(io::ErrorKind::TimedOut.into()),
                },
            }
        }
        Box::pin(self.run_hyper(&mut AsyncReadExt::chain(&input[..], reader), writer, None, false))
            .await
            .map(drop)
    }

    /// Until `reader` ends. Returns whether the connection may be used further.
    async fn run_hyper(
        &self,
        reader: &mut (dyn AsyncRead + Send + Unpin),
        writer: Writer<'_>,
        to_remember: Option<Fingerprint>,
        is_one_request: bool,
    ) -> io::Result<bool> {
        let Self { gateway, router, closing } = self;
        let (to_remember, goes_on) = (Mutex::new(to_remember), &AtomicBool::new(false));
        let service = service_fn(|request: Request<Incoming>| {
            let (mut request, fingerprint) = (request.map(Body::new), to_remember.lock().take());
            // The other routes keep the deadline as they read, and answer 408.
            if request.uri().path().starts_with("/console") && !request.body().is_end_stream() {
                request = request.map(|body| cut_off_at(Instant::now() + gateway.config.body_timeout, body));
            }
            async move {
                let mut response = middleware::respond(gateway, router, request, fingerprint.is_some()).await;
                goes_on.store(!response.headers().contains_key(header::CONNECTION), Relaxed);
                if let Some(fingerprint) = fingerprint {
                    response = gateway.repeats.remember(fingerprint, response).await;
                }
                Ok::<_, Infallible>(response)
            }
        });
        let mut builder = http1::Builder::new();
        if !is_one_request {
            builder.timer(TokioTimer::new()).header_read_timeout(gateway.config.header_timeout);
        }
        // One plain write is cheaper than a vectored one for responses as small as ours.
        builder.half_close(is_one_request).max_header_size(MAX_HEADER_BYTES).writev(false);
        let mut connection =
            pin!(builder.serve_connection(TokioIo::new(join(reader, KeptOpen(writer))), service));
        let ended = tokio::select! {
            // First, so that hyper has seen a request that is under way before it is told to close.
            biased;
            ended = &mut connection => ended,
            () = closing.cancelled() => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        };
        ended.map(|()| goes_on.load(Relaxed) && !closing.is_cancelled()).map_err(io::Error::other)
    }
}

/// Never returns once the client has begun its next request.
async fn hang_up(reader: &mut ReadHalf<'_>) -> io::Error {
    match reader.peek(&mut [0]).await {
        Ok(0) => io::ErrorKind::UnexpectedEof.into(),
        Ok(_) => std::future::pending().await,
        Err(error) => error,
    }
}

fn cut_off_at(deadline: Instant, body: Body) -> Body {
    Body::from_stream(stream::try_unfold(body.into_data_stream(), move |mut pieces| async move {
        let piece = timeout_at(deadline, pieces.next()).await.map_err(axum::Error::new)?.transpose()?;
        Ok::<_, axum::Error>(piece.map(|piece| (piece, pieces)))
    }))
}

/// hyper ends by shutting its writer down.
struct KeptOpen<'a>(Writer<'a>);

impl AsyncWrite for KeptOpen<'_> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(context)
    }
}
