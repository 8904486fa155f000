//! The console's cookies. No script can read one, and another site's form sends none.

use axum::http::{HeaderMap, HeaderName, header};

#[derive(Clone, Copy)]
pub struct Cookie {
    name: &'static str,
    /// Empty for one that ends with the browser.
    life: &'static str,
}

const A_YEAR: &str = "; Max-Age=31536000";

pub const SESSION: Cookie = Cookie { name: "askonce_session", life: "" };
/// Stands in for the form secret until there is a session.
pub const SIGN_IN: Cookie = Cookie { name: "askonce_sign_in", life: "" };
pub const LANGUAGE: Cookie = Cookie { name: "askonce_language", life: A_YEAR };
pub const THEME: Cookie = Cookie { name: "askonce_theme", life: A_YEAR };

impl Cookie {
    pub fn read(self, request: &HeaderMap) -> Option<&str> {
        // As bytes, since another application on this host may have set a cookie that is not ASCII.
        let pairs =
            request.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|&b| b == b';'));
        pairs
            .filter_map(|pair| str::from_utf8(pair).ok())
            .find_map(|pair| pair.trim().strip_prefix(self.name)?.strip_prefix('='))
    }

    pub fn set(self, value: &str, request: &HeaderMap) -> (HeaderName, String) {
        // The gateway speaks plain HTTP, so only the browser or a proxy knows of TLS.
        let says_https = |name| request.get(name).is_some_and(|value| value.as_bytes().starts_with(b"https"));
        let secure = if says_https("origin") || says_https("x-forwarded-proto") { "; Secure" } else { "" };
        let Self { name, life } = self;
        (header::SET_COOKIE, format!("{name}={value}; Path=/console; HttpOnly; SameSite=Lax{life}{secure}"))
    }

    pub fn clear(self, request: &HeaderMap) -> (HeaderName, String) {
        Self { life: "; Max-Age=0", ..self }.set("", request)
    }
}
