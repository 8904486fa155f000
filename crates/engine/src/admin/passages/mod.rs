//! Splits a document into passages that fit the embedder's window.
//!
//! No passage crosses a heading, so an edit changes only its own section's passages.

mod embedded_files;
mod tables;
#[cfg(test)]
mod tests;

use std::{collections::HashSet, rc::Rc};

use askonce_core::knowledge::Document;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use text_splitter::{ChunkConfig, ChunkSizer, MarkdownSplitter};

use self::embedded_files::{without_base64, without_data_links, words_until};

/// Even where the window is wider: a short passage matches a short question better.
const LONGEST_PASSAGE: usize = 256;
/// Prose has four or five. Text with more bytes than this for each token of a passage is not even counted.
const MOST_BYTES_PER_TOKEN: usize = 12;
/// In bytes. A longer one is text, and is not repeated for every section under it.
const LONGEST_HEADING: usize = 1_000;

struct Tokens<F> {
    count: F,
    longest_bytes: usize,
}

impl<F: Fn(&str) -> usize> ChunkSizer for &Tokens<F> {
    fn size(&self, chunk: &str) -> usize {
        if chunk.len() > self.longest_bytes { chunk.len() } else { (self.count)(chunk) }
    }
}

/// Each passage begins with the title and the headings above it, which often name its subject.
pub(super) fn split(document: &Document, window: usize, count_tokens: &dyn Fn(&str) -> usize) -> Vec<String> {
    let room = window.min(LONGEST_PASSAGE);
    let tokens = &Tokens { count: count_tokens, longest_bytes: room * MOST_BYTES_PER_TOKEN };
    let text = document.text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let text = without_base64(&without_data_links(&text));
    let mut passages = vec![];
    for (mut path, body) in sections(&text) {
        path.insert(0, document.title.trim().into());
        path.retain(|heading| !heading.is_empty());
        path.dedup();
        // The outer headings give way first. One that is too long even alone is split like any text.
        let mut body = body.to_owned();
        while tokens.size(&path.join(" > ")) > room / 3 {
            let outermost = path.remove(0);
            if path.is_empty() {
                body = format!("{outermost}\n\n{body}");
            }
        }
        let heading = if path.is_empty() { String::new() } else { path.join(" > ") + "\n" };
        let (room, size) = (room - tokens.size(&heading), |text: &str| tokens.size(text));
        let prose = |text: &str, room: usize| {
            let splitter = MarkdownSplitter::new(ChunkConfig::new(room.max(1)).with_sizer(tokens));
            chunks(&splitter, text, tokens.longest_bytes).into_iter().map(str::to_owned).collect()
        };
        let chunks = tables::Cutter { room, size: &size, prose: &prose }.cut(&body);
        passages.extend(chunks.into_iter().map(|chunk| format!("{heading}{chunk}")));
    }
    let mut seen = HashSet::new();
    passages.retain(|passage| seen.insert(passage.clone()));
    passages
}

/// For each chunk the splitter may search all the text that is left, so it is shown only a stretch at a time.
/// Chunks are taken from a stretch's first half, where its end has no bearing on them.
fn chunks<'a>(
    splitter: &MarkdownSplitter<impl ChunkSizer>,
    mut text: &'a str,
    longest: usize,
) -> Vec<&'a str> {
    let (mut chunks, half) = (vec![], 3 * longest);
    while text.len() > 2 * half {
        let stretch = &text[..text.floor_char_boundary(2 * half)];
        let mut taken = text.ceil_char_boundary(half);
        for (start, chunk) in splitter.chunk_indices(stretch).take_while(|(start, _)| *start < half) {
            chunks.push(chunk);
            taken = taken.max(start + chunk.len());
        }
        text = &text[taken..];
    }
    chunks.extend(splitter.chunks(text));
    chunks
}

/// The text under each heading, with the headings that lead to it.
fn sections(text: &str) -> Vec<(Vec<Rc<str>>, &str)> {
    let mut sections = vec![];
    let mut path: Vec<(HeadingLevel, Rc<str>)> = vec![];
    let (mut start, mut heading_start) = (0, 0);
    let mut close = |path: &[(HeadingLevel, Rc<str>)], body, heading, is_leaf: bool| {
        let names = |path: &[(HeadingLevel, Rc<str>)]| path.iter().map(|(_, name)| name.clone()).collect();
        match (str::trim(body), path.split_last()) {
            // A heading with nothing under it is itself the content.
            ("", Some((_, outer))) if is_leaf => sections.push((names(outer), str::trim(heading))),
            ("", _) => {}
            (body, _) => sections.push((names(path), body)),
        }
    };
    let mut events = Parser::new(text).into_offset_iter();
    while let Some((event, range)) = events.next() {
        if let Event::Start(Tag::Heading { level, .. }) = event
            && range.len() <= LONGEST_HEADING
        {
            let is_leaf = path.last().is_some_and(|(open, _)| *open >= level);
            close(&path, &text[start..range.start], &text[heading_start..start], is_leaf);
            path.retain(|(outer, _)| *outer < level);
            path.push((level, words_until(TagEnd::Heading(level), &mut events).into()));
            (heading_start, start) = (range.start, range.end);
        }
    }
    close(&path, &text[start..], &text[heading_start..start], true);
    sections
}
