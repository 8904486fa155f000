//! Splits a document into passages that fit the embedder's window.
//!
//! No passage crosses a heading, so an edit changes only its own section's passages.

use std::{collections::HashSet, ops::Range, rc::Rc};

use askonce_core::knowledge::Document;
use pulldown_cmark::{Event, HeadingLevel, OffsetIter, Parser, Tag, TagEnd};
use text_splitter::{ChunkConfig, ChunkSizer, MarkdownSplitter};

/// Even where the window is wider: a short passage matches a short question better.
const LONGEST_PASSAGE: usize = 256;
/// Prose has four or five. Text with more bytes than this for each token of a passage is not even counted.
const MOST_BYTES_PER_TOKEN: usize = 12;
/// In bytes. A longer one is text, and is not repeated for every section under it.
const LONGEST_HEADING: usize = 1_000;
/// A shorter payload is an example that the text speaks of.
const SHORTEST_EMBEDDED_FILE: usize = 100;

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
pub(super) fn split(document: &Document, window: usize, count_tokens: impl Fn(&str) -> usize) -> Vec<String> {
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
        let config = ChunkConfig::new((room - tokens.size(&heading)).max(1)).with_sizer(tokens);
        let chunks = chunks(&MarkdownSplitter::new(config), &body, tokens.longest_bytes);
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

/// Of an image or a link that holds its file in a `data:` address, only the words are kept.
fn without_data_links(text: &str) -> String {
    let is_data = |address: &str| address.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"));
    let mut events = Parser::new(text).into_offset_iter();
    let definitions = events.reference_definitions().iter().filter(|(_, it)| is_data(&it.dest));
    let mut cuts: Vec<(Range<usize>, String)> =
        definitions.map(|(_, it)| (it.span.clone(), String::new())).collect();
    while let Some((event, range)) = events.next() {
        if let Event::Start(tag @ (Tag::Image { dest_url, .. } | Tag::Link { dest_url, .. })) = &event
            && is_data(dest_url)
        {
            cuts.push((range, words_until(tag.to_end(), &mut events)));
        }
    }
    cuts.sort_by_key(|(range, _)| range.start);
    let (mut kept, mut at) = (String::new(), 0);
    for (range, words) in cuts {
        if range.start >= at {
            kept.extend([&text[at..range.start], &words]);
            at = range.end;
        }
    }
    kept + &text[at..]
}

/// Drops the files that are embedded anywhere else, as in HTML or CSS.
fn without_base64(text: &str) -> String {
    const MARK: &str = ";base64,";
    let run = |text: &str| {
        text.bytes().take_while(|it| it.is_ascii_alphanumeric() || b"+/=%-_".contains(it)).count()
    };
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, payload)) = rest.split_once(MARK) {
        let mut end = run(payload);
        // One that is wrapped goes on for as long as its lines are longer than any word.
        while let Some(more @ 40..) = payload[end..].strip_prefix('\n').map(run) {
            end += 1 + more;
        }
        kept.extend([before, MARK]);
        rest = if end < SHORTEST_EMBEDDED_FILE { payload } else { &payload[end..] };
    }
    kept + rest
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

fn words_until(end: TagEnd, events: &mut OffsetIter) -> String {
    let inside = events.map(|(event, _)| event).take_while(|event| *event != Event::End(end));
    let words = inside.filter_map(|event| match event {
        Event::Text(words) | Event::Code(words) => Some(words.into_string()),
        Event::SoftBreak | Event::HardBreak => Some(" ".into()),
        _ => None,
    });
    words.collect()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    fn passages(title: &str, text: &str) -> Vec<String> {
        split(&Document { title: title.into(), text: text.into() }, 60, |text| text.chars().count())
    }

    #[test]
    fn each_passage_carries_its_headings_and_none_crosses_one() {
        let text = "# Tea\n\n## Green\n\n80 degrees.\n\n```\n# not a heading\n```\n\n## Black\n\nBoiling.\n\n## Sold out";
        let expected = [
            "Tea > Green\n80 degrees.\n\n```\n# not a heading\n```",
            "Tea > Black\nBoiling.",
            "Tea\n## Sold out",
        ];
        assert_eq!(passages("Tea", text), expected);
        assert_eq!(passages("Tea", &format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
    }

    #[test]
    fn ten_times_the_line_is_ten_times_the_work_and_none_of_it_is_lost() {
        for between in ["", " ", ". ", "。", " *a* "] {
            let work = |words: usize| {
                let text: String = (0..words).map(|number| format!("w{number:05}{between}")).collect();
                let counted = Cell::new(0);
                let passages = split(&Document { title: String::new(), text: text.clone() }, 60, |text| {
                    counted.set(counted.get() + text.len());
                    text.chars().count()
                });
                assert!(passages.iter().all(|it| it.chars().count() <= 60));
                assert!(passages.concat().replace(' ', "") == text.replace(' ', ""), "{between:?}");
                counted.get()
            };
            let (short, long) = (work(1_000), work(10_000));
            assert!(long <= 12 * short, "{between:?}: {short} bytes were counted, then {long}");
        }
    }

    #[test]
    fn a_long_section_is_cut_where_it_would_be_in_one_piece() {
        let text: String = (0..600)
            .map(|number| format!("Tea {number} is sold{}", [". ", " out.\n\n", ".\n"][number % 3]))
            .collect();
        assert_eq!(passages("", &text), MarkdownSplitter::new(60).chunks(&text).collect::<Vec<_>>());
    }

    #[test]
    fn a_very_long_heading_is_text_and_is_split_once() {
        let heading: String = (0..500).map(|number| format!("w{number} ")).collect();
        let passages = passages("", &format!("# {heading}\n## Green\nMild.\n## Black\nStrong."));
        assert!(passages.concat().contains("w499"));
        assert_eq!(passages[passages.len() - 2..], ["Green\nMild.", "Black\nStrong."]);
    }

    #[test]
    fn an_embedded_file_is_no_text() {
        let data: String = (0..8_000).map(|number| format!("{number:04}+")).collect();
        let wrapped = data.replace("0+", "0+\n").replacen('\n', "", 1);
        for (text, expected) in [
            (format!("Pour. ![The pot](data:image/png;base64,{data}) Wait."), "Pour. The pot Wait."),
            (format!("Pour.\n\n![](data:image/png;base64,{data})"), "Pour."),
            (format!("Pour. ![][pot]\n\n[pot]: <data:image/png;base64,{data}>"), "Pour."),
            (format!("[![Pot](DATA:image/svg+xml,%3Csvg{data})](/pot)"), "[Pot](/pot)"),
            (format!("The [menu](data:application/pdf;base64,{data})."), "The menu."),
            (format!("<img src='data:image/png;base64,{data}'>"), "<img src='data:image/png;base64,'>"),
            (
                format!("url(data:font/ttf;base64,{})", wrapped.replace("7990+\n", "7990+")),
                "url(data:font/ttf;base64,)",
            ),
            ("Send `data:text/plain;base64,SGk=`.".into(), "Send `data:text/plain;base64,SGk=`."),
        ] {
            assert_eq!(passages("", &text), [expected]);
        }
    }

    #[test]
    fn long_chinese_text_is_cut_at_sentences_and_none_of_it_is_lost() {
        let text: String = (0..30).map(|number| format!("第{number}种茶满九十九元包邮。")).collect();
        let passages = passages("", &text);
        assert!(
            passages.len() > 5 && passages.iter().all(|it| it.chars().count() <= 60 && it.ends_with('。'))
        );
        assert_eq!(passages.concat(), text);
    }
}
