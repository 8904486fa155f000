//! A request, which is sent by awaiting it, and its response while that is still arriving.

use std::time::{Duration, Instant};

use futures_util::{FutureExt, future::LocalBoxFuture};
use reqwest::{Client, Method, Response};
use serde_json::Value;

use super::{Reply, reply};
use crate::ScriptedProvider;

const PATIENCE: Duration = Duration::from_secs(90);

#[derive(Clone)]
#[must_use = "a request is sent by awaiting it"]
pub struct Request<'a> {
    http: &'a Client,
    provider: &'a ScriptedProvider,
    method: Method,
    base_url: String,
    path: String,
    key: Option<String>,
    headers: Vec<(&'static str, String)>,
    json: Option<Value>,
    body: String,
    patience: Duration,
}

impl<'a> Request<'a> {
    pub(super) fn new(
        http: &'a Client,
        provider: &'a ScriptedProvider,
        method: Method,
        base_url: String,
        path: &str,
    ) -> Self {
        Self {
            http,
            provider,
            method,
            base_url,
            path: path.to_owned(),
            key: None,
            headers: vec![],
            json: None,
            body: String::new(),
            patience: PATIENCE,
        }
    }

    pub fn json(self, body: Value) -> Self {
        Self { json: Some(body), ..self }.header("content-type", "application/json")
    }

    pub fn body(self, body: &str) -> Self {
        Self { body: body.to_owned(), ..self }
    }

    /// Sets a field of the JSON body.
    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.json.as_mut().expect("a JSON body")[field] = value.into();
        self
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    pub fn key(self, key: Option<&str>) -> Self {
        Self { key: key.map(str::to_owned), ..self }
    }

    /// Names the knowledge base in the way of this request's endpoint.
    pub fn kb(self, kb: &str) -> Self {
        if self.path == "/v1/ask" { self.with("kb", kb) } else { self.header("x-askonce-kb", kb) }
    }

    /// Names the customer in the way of this request's endpoint.
    pub fn customer(self, id: &str) -> Self {
        let field = if self.path == "/v1/ask" { "customer_id" } else { "user" };
        self.with(field, id)
    }

    /// For what takes minutes.
    pub fn patiently(self) -> Self {
        Self { patience: 20 * PATIENCE, ..self }
    }

    pub fn streamed(self) -> Self {
        self.with("stream", true)
    }

    pub fn cache_control(self, directives: &str) -> Self {
        self.header("cache-control", directives)
    }

    /// Returns once the headers have come. Dropping the result hangs up.
    pub async fn open(self) -> Arriving<'a> {
        self.try_open().await.unwrap_or_else(|failure| panic!("{failure}"))
    }

    /// `None` if the connection fails, as one to a killed gateway does.
    pub async fn attempt(self) -> Option<Reply> {
        let mut arriving = self.try_open().await.ok()?;
        while let Some(chunk) = arriving.response.chunk().await.ok()? {
            arriving.bytes.extend(chunk);
        }
        Some(arriving.into_reply())
    }

    pub async fn try_open(self) -> Result<Arriving<'a>, String> {
        let Self { http, provider, method, base_url, path, key, headers, json, body, patience } = self;
        let body = json.map_or(body, |json| json.to_string());
        let sent = format!("{method} {path} {headers:?} {body:.600}");
        let mut request = http.request(method, base_url + &path).timeout(patience).body(body);
        for (name, value) in
            headers.into_iter().chain(key.map(|key| ("authorization", format!("Bearer {key}"))))
        {
            request = request.header(name, value);
        }
        let (calls_before, began) = (provider.answering_calls(), Instant::now());
        let response = request.send().await.map_err(|error| format!("{sent}\n{error:?}"))?;
        Ok(Arriving { provider, sent, began, calls_before, response, bytes: vec![] })
    }
}

impl<'a> IntoFuture for Request<'a> {
    type Output = Reply;
    type IntoFuture = LocalBoxFuture<'a, Reply>;

    fn into_future(self) -> Self::IntoFuture {
        async { self.open().await.finish().await }.boxed_local()
    }
}

pub struct Arriving<'a> {
    provider: &'a ScriptedProvider,
    sent: String,
    began: Instant,
    calls_before: usize,
    response: Response,
    bytes: Vec<u8>,
}

impl Arriving<'_> {
    /// Reads a stream until its text so far begins with `start`.
    pub async fn read_until(&mut self, start: &str) {
        while !reply::streamed_text(&reply::events(&String::from_utf8_lossy(&self.bytes))).starts_with(start)
        {
            assert!(self.read().await, "{}\nended without {start:?}", self.describe());
        }
    }

    pub async fn finish(mut self) -> Reply {
        while self.read().await {}
        self.into_reply()
    }

    fn into_reply(self) -> Reply {
        let calls = self.provider.answering_calls() - self.calls_before;
        let raw = String::from_utf8(self.bytes).expect("the body is UTF-8");
        Reply::new(self.sent, &self.response, raw, calls, self.began.elapsed())
    }

    async fn read(&mut self) -> bool {
        let chunk =
            self.response.chunk().await.unwrap_or_else(|error| panic!("{}\n{error:?}", self.describe()));
        chunk.map(|chunk| self.bytes.extend(chunk)).is_some()
    }

    fn describe(&self) -> String {
        format!("{}\n-> {} {}", self.sent, self.response.status(), String::from_utf8_lossy(&self.bytes))
    }
}
