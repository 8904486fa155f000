//! One running instance, and what clients and operators do with it.

use std::rc::Rc;

use reqwest::Client;
use serde_json::{Value, json};

use super::Request;
use crate::{ScriptedProvider, process::Process};

pub const ADMIN_KEY: &str = "the-admin-key-of-the-tests";

pub fn user(content: impl Into<Value>) -> Value {
    json!({"role": "user", "content": content.into()})
}

pub fn system(content: &str) -> Value {
    json!({"role": "system", "content": content})
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Ask,
    Chat,
}

impl Endpoint {
    pub const BOTH: [Self; 2] = [Self::Ask, Self::Chat];
}

pub struct Gateway {
    pub process: Process,
    /// Sent with every request.
    pub key: String,
    provider: Rc<ScriptedProvider>,
    http: Client,
}

impl Gateway {
    pub(super) fn new(process: Process, provider: Rc<ScriptedProvider>) -> Self {
        #[allow(deprecated, reason = "ring is far quicker to build, and nothing here uses TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
        Self { process, key: ADMIN_KEY.to_owned(), provider, http }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.process.address())
    }

    /// The admin key, if this start made one.
    pub fn shown_key(&self) -> Option<String> {
        self.process.greeting().lines().find_map(|line| line.strip_prefix("admin key: ")).map(str::to_owned)
    }

    pub async fn kill(mut self) {
        self.process.kill();
        self.process.ended().await;
    }

    pub async fn stop(mut self) {
        self.process.terminate();
        assert!(self.process.ended().await.success(), "the gateway did not stop cleanly");
    }

    pub fn ask(&self, question: &str) -> Request<'_> {
        self.post("/v1/ask", json!({"question": question}))
    }

    pub fn chat(&self, question: &str) -> Request<'_> {
        self.post("/v1/chat/completions", json!({"model": "large", "messages": [user(question)]}))
    }

    pub fn through(&self, endpoint: Endpoint, question: &str) -> Request<'_> {
        match endpoint {
            Endpoint::Ask => self.ask(question),
            Endpoint::Chat => self.chat(question),
        }
    }

    pub fn request(&self, method: &str, path: &str) -> Request<'_> {
        Request::new(&self.http, &self.provider, method.parse().unwrap(), self.url(), path)
            .key(Some(&self.key))
    }

    pub fn get(&self, path: &str) -> Request<'_> {
        self.request("GET", path)
    }

    pub fn post(&self, path: &str, body: Value) -> Request<'_> {
        self.request("POST", path).json(body)
    }

    pub fn put(&self, path: &str, body: Value) -> Request<'_> {
        self.request("PUT", path).json(body)
    }

    pub fn delete(&self, path: &str) -> Request<'_> {
        self.request("DELETE", path)
    }

    pub async fn put_kb(&self, kb: &str, settings: Value) {
        self.put(&format!("/admin/kbs/{kb}"), settings).await.ok();
    }

    pub async fn put_document(&self, kb: &str, id: &str, title: &str, text: &str) {
        self.put(&format!("/admin/kbs/{kb}/documents/{id}"), json!({"title": title, "text": text}))
            .await
            .ok();
    }

    /// Gives the report.
    pub async fn import(&self, kb: &str, csv: &str) -> Value {
        self.request("POST", &format!("/admin/kbs/{kb}/faqs/import")).body(csv).await.ok().body.clone()
    }

    pub async fn export(&self, kb: &str) -> Vec<Value> {
        let reply = self.get(&format!("/admin/kbs/{kb}/faqs/export?format=jsonl")).await;
        reply.ok().raw.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Gives the key.
    pub async fn make_key(&self, key: Value) -> String {
        self.post("/admin/keys", key).await.ok()["key"].as_str().unwrap().to_owned()
    }

    pub async fn states(&self) -> Value {
        self.get("/admin/states").await.ok().body.clone()
    }

    /// Gives the new version.
    pub async fn bump(&self, kb: &str) -> i64 {
        self.request("POST", &format!("/admin/kbs/{kb}/version")).await.ok()["version"].as_i64().unwrap()
    }

    /// Waits for this instance's background work.
    pub async fn settle(&self) {
        self.get("/admin/backlog?wait=30s").await.ok();
    }

    /// As [`Self::settle`], and for indexes too, however long they take.
    pub async fn until_idle(&self) {
        let is_busy = |backlog: super::Reply| backlog["indexing"] == true || backlog["pending"] != 0;
        while is_busy(self.get("/admin/backlog").await) {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
    }

    pub async fn usage(&self) -> Value {
        self.settle().await;
        self.get("/admin/usage").await.ok()["total"].clone()
    }
}
