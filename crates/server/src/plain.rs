//! Recognises a plain request: one whose end is beyond doubt, and that leaves its connection as it is.

use std::mem::MaybeUninit;

use httparse::{Header, Status};

/// With its head.
pub const LARGEST: usize = 64 * 1024;
const MOST_HEADERS: usize = 64;

pub type HeaderRoom<'a> = [MaybeUninit<Header<'a>>; MOST_HEADERS];

pub fn header_room<'a>() -> HeaderRoom<'a> {
    [const { MaybeUninit::uninit() }; MOST_HEADERS]
}

pub struct Plain<'a> {
    pub method: &'a str,
    /// With its query.
    pub target: &'a str,
    pub headers: &'a [Header<'a>],
    pub body: &'a [u8],
    /// Of the head and the body.
    pub length: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotPlain {
    HeadToCome,
    BodyToCome,
    /// Also one that is malformed, which is for hyper to say.
    Other,
}

impl<'a> Plain<'a> {
    /// The request that `bytes` begin with.
    pub fn read<'b: 'a>(bytes: &'b [u8], room: &'a mut HeaderRoom<'b>) -> Result<Self, NotPlain> {
        let mut head = httparse::Request::new(&mut []);
        let start = match head.parse_with_uninit_headers(bytes, room) {
            Ok(Status::Complete(start)) => start,
            Ok(Status::Partial) if bytes.len() < LARGEST => return Err(NotPlain::HeadToCome),
            _ => return Err(NotPlain::Other),
        };
        let (Some(method), Some(target), Some(1)) = (head.method, head.path, head.version) else {
            return Err(NotPlain::Other);
        };
        let length = body_length(head.headers).and_then(|length| length.checked_add(start));
        let length =
            length.filter(|length| *length <= LARGEST && method != "CONNECT").ok_or(NotPlain::Other)?;
        let body = bytes.get(start..length).ok_or(NotPlain::BodyToCome)?;
        Ok(Self { method, target, headers: head.headers, body, length })
    }

    /// The first of that name.
    pub fn header(&self, name: &str) -> Option<&'a [u8]> {
        self.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.value)
    }
}

fn body_length(headers: &[Header]) -> Option<usize> {
    let mut length = None;
    for Header { name, value } in headers {
        let is = |other: &str| name.eq_ignore_ascii_case(other);
        if is("content-length") {
            (length.is_none() && value.iter().all(u8::is_ascii_digit)).then_some(())?;
            length = Some(str::from_utf8(value).ok()?.parse().ok()?);
        } else if is("transfer-encoding")
            || is("expect")
            || is("upgrade")
            || is("connection") && !value.eq_ignore_ascii_case(b"keep-alive")
        {
            return None;
        }
    }
    Some(length.unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(text: &str) -> Result<String, NotPlain> {
        Plain::read(text.as_bytes(), &mut header_room())
            .map(|it| String::from_utf8_lossy(it.body).into_owned())
    }

    #[test]
    fn it_ends_where_its_length_says() {
        let whole = "POST /v1/ask HTTP/1.1\r\nConnection: Keep-Alive\r\nCONTENT-length: 2\r\n\r\n{}";
        assert_eq!(body(&whole.repeat(2)).unwrap(), "{}");
        for end in 0..whole.len() {
            let awaited = if end < whole.len() - 2 { NotPlain::HeadToCome } else { NotPlain::BodyToCome };
            assert_eq!(body(&whole[..end]), Err(awaited), "{end}");
        }
        assert_eq!(body("GET /v1/models HTTP/1.1\r\n\r\n{}").unwrap(), "");
    }

    #[test]
    fn any_doubt_is_left_to_hyper() {
        let headers = [
            "Content-Length: 2\r\nContent-Length: 2",
            "Content-Length: 2\r\nTransfer-Encoding: chunked",
            "Content-Length: +2",
            "Content-Length: 2, 2",
            "Content-Length: ",
            "Content-Length : 2",
            "Content-Length: 18446744073709551615",
            "Content-Length: 65536",
            "Connection: keep-alive, close",
            "Expect: 100-continue",
            "Upgrade: h2c",
        ];
        for header in headers {
            assert_eq!(
                body(&format!("POST /v1/ask HTTP/1.1\r\n{header}\r\n\r\n{{}}")),
                Err(NotPlain::Other),
                "{header}"
            );
        }
        for line in ["POST /v1/ask HTTP/1.0", "CONNECT /v1/ask HTTP/1.1"] {
            assert_eq!(body(&format!("{line}\r\n\r\n")), Err(NotPlain::Other), "{line}");
        }
    }
}
