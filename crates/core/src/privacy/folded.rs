//! Text with width and Chinese script folded a character at a time, so that places in it can be traced back.

use std::{borrow::Cow, ops::Deref, sync::LazyLock};

use super::Detail;
use crate::{normalise::narrow, text::fold_script};

const FIRST_HAN: char = '\u{4e00}';
const LAST_HAN: char = '\u{9fff}';

/// A table, because this runs on every request and `fold_script` is many times slower.
static SIMPLIFIED: LazyLock<Vec<char>> = LazyLock::new(|| (FIRST_HAN..=LAST_HAN).map(fold_slowly).collect());

pub(super) struct Folded<'a> {
    original: &'a str,
    text: Cow<'a, str>,
}

impl<'a> Folded<'a> {
    pub fn of(original: &'a str) -> Self {
        if original.is_ascii() {
            return Self { original, text: original.into() };
        }
        let mut text = String::with_capacity(original.len());
        text.extend(original.chars().filter_map(fold));
        Self { original, text: text.into() }
    }

    /// Moves ranges in the folded text to the original. They are in order and do not overlap.
    pub fn restore_offsets(&self, details: &mut [Detail]) {
        let mut characters = self.original.chars();
        let (mut in_folded, mut in_original) = (0, 0);
        for offset in details.iter_mut().flat_map(|detail| [&mut detail.range.start, &mut detail.range.end]) {
            while in_folded < *offset
                && let Some(c) = characters.next()
            {
                in_folded += fold(c).map_or(0, char::len_utf8);
                in_original += c.len_utf8();
            }
            *offset = in_original;
        }
    }
}

impl Deref for Folded<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// Nothing for the invisible marks that come along when a number is copied from an address book.
fn fold(c: char) -> Option<char> {
    Some(match c {
        '\0'..='\x7f' | '。' | '、' | '…' => c,
        FIRST_HAN..=LAST_HAN => SIMPLIFIED[c as usize - FIRST_HAN as usize],
        '！'..='～' | '‘' | '’' | '“' | '”' => narrow(c),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => {
            return None;
        }
        _ => fold_slowly(c),
    })
}

fn fold_slowly(c: char) -> char {
    let folded = fold_script(c.encode_utf8(&mut [0; 4]));
    folded.parse().unwrap_or(c)
}
