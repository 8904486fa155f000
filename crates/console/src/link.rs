//! Addresses within the console.

use std::fmt::{self, Display};

use axum::response::{IntoResponse, Redirect, Response};
use maud::Render;

use crate::{fields::Fields, paths::HOME};

/// The parameter that says what was just done.
pub const NOTICE: &str = "done";

#[derive(Clone)]
pub struct Link {
    path: String,
    query: Fields,
}

impl Link {
    pub fn to(path: &str) -> Self {
        Self { path: path.to_owned(), query: Fields::default() }
    }

    /// For an address that came with a request. One outside the console becomes the console's own.
    pub fn within_console(address: &str) -> Self {
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let is_plain = |rest: &str| rest.chars().all(|c| c.is_ascii_lowercase() || "/-".contains(c));
        if path.strip_prefix(HOME).is_some_and(is_plain) {
            Self { path: path.to_owned(), query: Fields::decode(query.as_bytes()) }.without(NOTICE)
        } else {
            Self::to(HOME)
        }
    }

    pub fn with(self, name: &str, value: impl Display) -> Self {
        let Self { path, query } = self.without(name);
        Self { path, query: query.with(name, value) }
    }

    pub fn with_some(self, name: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |link, value| link.with(name, value))
    }

    pub fn without(self, name: &str) -> Self {
        let kept = self.query.pairs().filter(|(own, _)| *own != name);
        Self { query: kept.fold(Fields::default(), |query, (name, value)| query.with(name, value)), ..self }
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(self.query.pairs()).finish();
        write!(f, "{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }
}

impl Render for Link {
    fn render_to(&self, buffer: &mut String) {
        self.to_string().render_to(buffer);
    }
}

impl IntoResponse for Link {
    fn into_response(self) -> Response {
        Redirect::to(&self.to_string()).into_response()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_way_back_never_leaves_the_console() {
        for outside in
            ["https://example.com/console", "//example.com", "/console/../shop", "/console\r\nx: y", ""]
        {
            assert_eq!(Link::within_console(outside).to_string(), HOME);
        }
        let search = Link::within_console("/console/faqs?kb=茶&done=saved&q=a%26b");
        assert_eq!(search.to_string(), "/console/faqs?kb=%E8%8C%B6&q=a%26b");
    }
}
