//! A knowledge base's own answering service, which stands behind the cache in place of a model.

use std::time::Duration;

use askonce_core::money::Tokens;
use humantime_serde::re::humantime::parse_duration;
use serde_json::{Value, json};
use url::Url;

use crate::{
    Failure, JsonObject,
    failure::object_or_failure,
    http, limits,
    usage::{Usage, estimate},
};

#[derive(Clone, Debug)]
pub struct AnsweringService {
    http: reqwest::Client,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceReply {
    /// Blank only with `no_answer`.
    pub answer: String,
    pub sources: Vec<Value>,
    pub no_answer: bool,
    /// True unless the service says otherwise.
    pub cacheable: bool,
    pub ttl: Option<Duration>,
    pub model: Option<String>,
    /// `None` if the service reported no usage.
    pub tokens: Option<Tokens>,
}

impl AnsweringService {
    pub fn new(http: reqwest::Client) -> Self {
        Self { http }
    }

    /// A user and password in `url` are sent as basic authentication.
    pub async fn ask(
        &self,
        url: &Url,
        question: &str,
        context: &JsonObject,
        purpose: &str,
        deadline: Duration,
    ) -> Result<ServiceReply, Failure> {
        let request = json!({ "question": question, "context": context, "purpose": purpose });
        let post = self.http.post(url.clone()).json(&request);
        let body = http::fetch(post, limits::SERVICE_REPLY_BYTES, deadline).await?;
        ServiceReply::read(&object_or_failure(&body)?, question)
    }
}

impl ServiceReply {
    /// A field of the wrong type fails the reply: to read `"cacheable": "false"` as absent would share
    /// an answer that was meant for one customer.
    fn read(reply: &JsonObject, question: &str) -> Result<Self, Failure> {
        let answer = field(reply, "answer", "a string", Value::as_str)?.unwrap_or_default();
        let no_answer = field(reply, "no_answer", "true or false", Value::as_bool)?.unwrap_or(false);
        if answer.trim().is_empty() && !no_answer {
            return Err(Failure::malformed("it has neither an `answer` nor `\"no_answer\": true`"));
        }
        let usage = reply.get("usage").and_then(Usage::read);
        Ok(Self {
            answer: answer.to_owned(),
            sources: field(reply, "sources", "a list", Value::as_array)?.cloned().unwrap_or_default(),
            no_answer,
            cacheable: field(reply, "cacheable", "true or false", Value::as_bool)?.unwrap_or(true),
            ttl: field(reply, "ttl", "a number of seconds or a duration such as \"5m\"", read_ttl)?,
            model: field(reply, "model", "a string", Value::as_str)?.map(str::to_owned),
            tokens: usage.map(|usage| usage.or_estimates(estimate(question), || (estimate(answer), 0))),
        })
    }
}

fn field<'a, T>(
    reply: &'a JsonObject,
    name: &str,
    expected: &str,
    read: impl FnOnce(&'a Value) -> Option<T>,
) -> Result<Option<T>, Failure> {
    let value = reply.get(name).filter(|value| !value.is_null());
    let wrong_type = || Failure::Malformed(format!("its `{name}` must be {expected}"));
    value.map(|value| read(value).ok_or_else(wrong_type)).transpose()
}

fn read_ttl(ttl: &Value) -> Option<Duration> {
    match ttl {
        Value::String(text) => parse_duration(text).ok(),
        seconds => Duration::try_from_secs_f64(seconds.as_f64()?).ok(),
    }
}
