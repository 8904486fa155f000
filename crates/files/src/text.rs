//! Bytes as text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use crate::{Encoding, ReadError};

pub(crate) fn decode(bytes: &[u8], given: Option<Encoding>) -> Result<(Cow<'_, str>, Encoding), ReadError> {
    let recognised = || {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        // Without the hint of an English-speaking country, a short Windows file's £ is read as Ł.
        detector.guess(Some(b"uk"), Utf8Detection::Allow)
    };
    let (text, used, malformed) = given.map_or_else(recognised, |given| given.0).decode(bytes);
    if let Some(at) = text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        return Err(ReadError::NotText {
            line: 1 + text[..at].matches('\n').count(),
            encoding: Encoding(used),
        });
    }
    Ok((text, Encoding(used)))
}

pub(crate) fn with_unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Without the spaces around it, seen or unseen.
pub(crate) fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}
