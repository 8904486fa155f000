//! A request that comes again, from whichever customer, gets its last response again under a new id, if the engine
//! finds that nothing has changed. That spares a hot question the parsing, the routing and the rendering.

use std::{
    collections::HashMap,
    hash::BuildHasher,
    sync::Arc,
    time::{Instant, SystemTime},
};

use askonce_engine::{Caller, Engine, Repeat};
use axum::{
    body::to_bytes,
    http::{StatusCode, header},
    response::Response,
};
use foldhash::quality::RandomState;
use parking_lot::Mutex;

use crate::{
    fingerprint::{Fingerprint, Names},
    headers,
};

const LARGEST_RESPONSE: usize = 8 * 1024;
const SHARDS: usize = 16;
/// A full shard is emptied, which costs little: nothing is repeated for longer than a second.
const BYTES_OF_A_SHARD: usize = 1 << 20;
/// What an entry takes beside its request and response.
const BYTES_OF_A_SIGHTING: usize = 256;
const BYTES_OF_A_RESPONSE: usize = 1_024;

#[derive(Default)]
pub struct Repeats {
    hasher: RandomState,
    shards: [Mutex<Shard>; SHARDS],
}

#[derive(Default)]
struct Shard {
    /// By the hash of each request that was seen.
    responses: HashMap<u64, Option<Arc<Remembered>>, RandomState>,
    bytes: usize,
}

struct Remembered {
    request: Fingerprint,
    repeat: Arc<Repeat>,
    /// As it is sent, but for the value of its last header.
    response: Vec<u8>,
    timing_at: usize,
    ids_at: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seen {
    Never,
    /// So its response is worth remembering.
    Before,
    Answered,
}

impl Repeats {
    /// Leaves the whole response in `output`, if it has one.
    pub async fn answer(
        &self,
        request: &Fingerprint,
        engine: &Engine,
        caller: &Caller,
        received: Instant,
        output: &mut Vec<u8>,
    ) -> Seen {
        let hash = self.hasher.hash_one(&request.bytes);
        let known = self.shard(hash).lock().responses.get(&hash).cloned();
        let Some(known) = known else {
            self.shard(hash).lock().insert(hash, None);
            return Seen::Never;
        };
        let Some(it) = known.filter(|it| it.is_for(request)) else { return Seen::Before };
        let Names { customer, conversation, .. } = &request.names;
        let id = match conversation {
            None => engine.endpoints().repeat(&it.repeat, caller, received),
            Some(id) => {
                engine.endpoints().repeat_in(id.clone(), customer.clone(), &it.repeat, caller, received).await
            }
        };
        id.map(|id| it.write(&id.to_ascii(), received, output)).map_or(Seen::Before, |()| Seen::Answered)
    }

    /// An endpoint leaves a [`Repeat`] in a response that may be repeated.
    pub async fn remember(&self, request: Fingerprint, mut response: Response) -> Response {
        let is_small = axum::body::HttpBody::size_hint(response.body())
            .exact()
            .is_some_and(|it| it <= LARGEST_RESPONSE as u64);
        let Some(repeat) = response
            .extensions_mut()
            .remove::<Arc<Repeat>>()
            .filter(|_| is_small && response.status() == StatusCode::OK)
        else {
            return response;
        };
        let (parts, body) = response.into_parts();
        let body = to_bytes(body, LARGEST_RESPONSE).await.expect("a body of a known size is in memory");
        let date = httpdate::fmt_http_date(SystemTime::now());
        let mut bytes =
            format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\ndate: {date}\r\n", body.len()).into_bytes();
        for (name, value) in parts
            .headers
            .iter()
            .filter(|(name, _)| ![headers::SERVER_TIMING, header::CONTENT_LENGTH].contains(name))
        {
            bytes.extend([name.as_ref(), &b": "[..], value.as_bytes(), b"\r\n"].concat());
        }
        bytes.extend_from_slice(b"server-timing: ");
        let timing_at = bytes.len();
        bytes.extend([&b"\r\n\r\n"[..], &body].concat());
        let id = parts.headers[headers::REQUEST_ID].as_bytes();
        let ids_at = memchr::memmem::find_iter(&bytes, id).collect();
        let hash = self.hasher.hash_one(&request.bytes);
        let remembered = Remembered { request, repeat, response: bytes, timing_at, ids_at };
        self.shard(hash).lock().insert(hash, Some(Arc::new(remembered)));
        Response::from_parts(parts, body.into())
    }

    fn shard(&self, hash: u64) -> &Mutex<Shard> {
        &self.shards[hash as usize % SHARDS]
    }
}

impl Shard {
    fn insert(&mut self, hash: u64, response: Option<Arc<Remembered>>) {
        let bytes = |response: &Option<Arc<Remembered>>| {
            response.as_ref().map_or(BYTES_OF_A_SIGHTING, |it| {
                BYTES_OF_A_RESPONSE
                    + it.request.bytes.len()
                    + it.request.names.written.len()
                    + it.response.len()
            })
        };
        if self.bytes > BYTES_OF_A_SHARD {
            *self = Self::default();
        }
        self.bytes += bytes(&response);
        self.bytes -= self.responses.insert(hash, response).as_ref().map_or(0, bytes);
    }
}

impl Remembered {
    fn is_for(&self, request: &Fingerprint) -> bool {
        self.request.bytes == request.bytes
            && (self.repeat.is_for_anyone() || self.request.names.written == request.names.written)
    }

    fn write(&self, id: &[u8], received: Instant, output: &mut Vec<u8>) {
        self.response.clone_into(output);
        self.ids_at.iter().for_each(|&at| output[at..at + id.len()].copy_from_slice(id));
        let timing = headers::server_timing(Default::default(), received.elapsed());
        output.splice(self.timing_at..self.timing_at, timing.bytes());
    }
}
