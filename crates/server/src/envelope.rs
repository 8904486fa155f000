//! Reads what a question's headers say: its knowledge base, and how the cache may be used.

use askonce_core::{
    cache_control::CacheControl,
    names::{Actor, KbName},
};
use askonce_engine::Envelope;
use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, header, request::Parts},
};
use percent_encoding::percent_decode;

use crate::{error::ApiError, extract::Caller};

const KB: &str = "x-askonce-kb";

/// A fault in the `x-askonce-kb` header is kept until it is known whether that header is used.
pub struct Sender {
    actor: Actor,
    kb: Result<KbName, ApiError>,
    control: CacheControl,
}

impl<S: Sync + Send> FromRequestParts<S> for Sender {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let Caller(actor) = Caller::from_request_parts(parts, state).await?;
        Ok(Self { actor, kb: kb(&parts.headers), control: control(&parts.headers) })
    }
}

impl Sender {
    /// A knowledge base named in the body or the query goes before the header's.
    pub fn envelope(self, named: Option<KbName>) -> Result<Envelope, ApiError> {
        Ok(Envelope { kb: named.map_or(self.kb, Ok)?, actor: self.actor, control: self.control })
    }
}

fn kb(headers: &HeaderMap) -> Result<KbName, ApiError> {
    let Some(value) = headers.get(KB) else { return Ok(KbName::default()) };
    percent_decode(value.as_bytes()).decode_utf8_lossy().parse().map_err(|fault| ApiError::invalid(KB, fault))
}

fn control(headers: &HeaderMap) -> CacheControl {
    let lines = headers.get_all(header::CACHE_CONTROL).iter();
    lines.fold(CacheControl::default(), |control, line| {
        control.with(&String::from_utf8_lossy(line.as_bytes()))
    })
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderValue;

    use super::*;

    fn kb_of(value: &[u8]) -> Option<String> {
        let mut headers = HeaderMap::new();
        headers.insert(KB, HeaderValue::from_bytes(value).unwrap());
        kb(&headers).ok().map(|kb| kb.to_string())
    }

    #[test]
    fn the_kb_header_is_utf8_or_percent_encoded() {
        assert_eq!(kb_of("茶店".as_bytes()).as_deref(), Some("茶店"));
        assert_eq!(kb_of(b"%E8%8C%B6%E5%BA%97").as_deref(), Some("茶店"));
        assert_eq!(kb(&HeaderMap::new()).unwrap(), KbName::default());
    }

    #[test]
    fn an_unreadable_kb_header_is_not_the_default() {
        for value in [&b""[..], b"\xb2\xe8\xb5\xea", b"%FF", b"a%2Fb"] {
            assert_eq!(kb_of(value), None);
        }
    }

    #[test]
    fn every_cache_control_line_counts() {
        let mut headers = HeaderMap::new();
        headers.append(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        headers.append(header::CACHE_CONTROL, HeaderValue::from_bytes(b"x=\xff, no-store").unwrap());
        assert_eq!(control(&headers), CacheControl { no_cache: true, no_store: true, ..Default::default() });
    }
}
