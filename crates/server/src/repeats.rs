//! A request that comes again, from whichever customer, gets its last response again under a new id, if the engine
//! finds that nothing has changed. That spares a hot question the parsing, the routing and the rendering.

use std::{collections::HashMap, hash::BuildHasher, sync::Arc, time::Instant};

use askonce_engine::{Caller, Engine, Repeat};
use axum::{
    body::{Body, to_bytes},
    http::{HeaderMap, HeaderValue, Method, header},
    response::Response,
};
use bytes::Bytes;
use foldhash::quality::RandomState;
use parking_lot::Mutex;

use crate::{
    fingerprint::{ENDPOINTS, Fingerprint, Names},
    headers,
};

pub const LARGEST_REQUEST: usize = 64 * 1024;
const LARGEST_RESPONSE: usize = 8 * 1024;
const SHARDS: usize = 16;
/// A full shard is emptied, which costs little: nothing is repeated for longer than a second.
const BYTES_OF_A_SHARD: usize = 1 << 20;
/// What an entry takes beside its request and response.
const BYTES_OF_A_SIGHTING: usize = 256;
const BYTES_OF_A_RESPONSE: usize = 1_536;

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
    headers: HeaderMap,
    body: Bytes,
    /// Where the id stands in the body.
    ids: Vec<usize>,
}

pub enum Seen {
    Never,
    /// So its response is worth remembering.
    Before,
    Answered(Response),
}

pub fn is_endpoint(method: &Method, path: &str) -> bool {
    method == Method::POST && ENDPOINTS.contains(&path)
}

impl Repeats {
    pub async fn look_up(
        &self,
        request: &Fingerprint,
        engine: &Engine,
        caller: &Caller,
        received: Instant,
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
        id.map_or(Seen::Before, |id| Seen::Answered(it.with_id(&id.to_ascii(), received)))
    }

    /// An endpoint leaves a [`Repeat`] in a response that may be repeated.
    pub async fn remember(&self, request: Fingerprint, mut response: Response) -> Response {
        let is_small = axum::body::HttpBody::size_hint(response.body())
            .exact()
            .is_some_and(|it| it <= LARGEST_RESPONSE as u64);
        let Some(repeat) = response.extensions_mut().remove::<Arc<Repeat>>().filter(|_| is_small) else {
            return response;
        };
        let (parts, body) = response.into_parts();
        let body = to_bytes(body, LARGEST_RESPONSE).await.expect("a body of a known size is in memory");
        let id = parts.headers[headers::REQUEST_ID].as_bytes();
        let is_id = |(_, it): &(_, &[u8])| it[0] == id[0] && *it == id;
        let ids = body.windows(id.len()).enumerate().filter(is_id).map(|(at, _)| at).collect();
        let hash = self.hasher.hash_one(&request.bytes);
        let remembered =
            Remembered { request, repeat, headers: parts.headers.clone(), body: body.clone(), ids };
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
                BYTES_OF_A_RESPONSE + it.request.bytes.len() + it.request.names.written.len() + it.body.len()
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

    fn with_id(&self, id: &[u8], received: Instant) -> Response {
        let mut body = self.body.to_vec();
        self.ids.iter().for_each(|&at| body[at..at + id.len()].copy_from_slice(id));
        let mut response = Response::new(Body::from(body));
        let headers = response.headers_mut();
        *headers = self.headers.clone();
        let mut replace = |name: header::HeaderName, value| headers.get_mut(name).map(|it| *it = value);
        replace(headers::REQUEST_ID, HeaderValue::from_bytes(id).expect("an id is ASCII"));
        replace(
            headers::SERVER_TIMING,
            headers::text(headers::server_timing(Default::default(), received.elapsed())),
        );
        response
    }
}
