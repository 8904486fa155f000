//! Splits a document into passages that fit the embedder's window.
//!
//! No passage crosses a heading, so an edit changes only its own section's passages.

use std::collections::HashSet;

use askonce_core::knowledge::Document;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use text_splitter::{ChunkConfig, ChunkSizer, MarkdownSplitter};

/// Even where the window is wider: a short passage matches a short question better.
const LONGEST_PASSAGE: usize = 256;

struct Tokens<F>(F);

impl<F: Fn(&str) -> usize> ChunkSizer for Tokens<F> {
    fn size(&self, chunk: &str) -> usize {
        self.0(chunk)
    }
}

/// Each passage begins with the title and the headings above it, which often name its subject.
pub(super) fn split(document: &Document, window: usize, count_tokens: impl Fn(&str) -> usize) -> Vec<String> {
    let room = window.min(LONGEST_PASSAGE);
    let text = document.text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut passages = vec![];
    for (mut path, body) in sections(&text) {
        path.insert(0, document.title.trim().to_owned());
        path.retain(|heading| !heading.is_empty());
        path.dedup();
        // The outer headings give way first. One that is too long even alone is split like any text.
        let mut body = body.to_owned();
        while count_tokens(&path.join(" > ")) > room / 3 {
            let outermost = path.remove(0);
            if path.is_empty() {
                body = format!("{outermost}\n\n{body}");
            }
        }
        let heading = if path.is_empty() { String::new() } else { path.join(" > ") + "\n" };
        let config =
            ChunkConfig::new((room - count_tokens(&heading)).max(1)).with_sizer(Tokens(&count_tokens));
        passages.extend(MarkdownSplitter::new(config).chunks(&body).map(|chunk| format!("{heading}{chunk}")));
    }
    let mut seen = HashSet::new();
    passages.retain(|passage| seen.insert(passage.clone()));
    passages
}

/// The text under each heading, with the headings that lead to it.
fn sections(text: &str) -> Vec<(Vec<String>, &str)> {
    let mut sections = vec![];
    let mut path: Vec<(HeadingLevel, String)> = vec![];
    let (mut start, mut heading_start, mut in_heading) = (0, 0, false);
    let mut close = |path: &[(HeadingLevel, String)], body, heading, is_leaf: bool| {
        let names = |path: &[(HeadingLevel, String)]| path.iter().map(|(_, name)| name.clone()).collect();
        match (str::trim(body), path.split_last()) {
            // A heading with nothing under it is itself the content.
            ("", Some((_, outer))) if is_leaf => sections.push((names(outer), str::trim(heading))),
            ("", _) => {}
            (body, _) => sections.push((names(path), body)),
        }
    };
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                let is_leaf = path.last().is_some_and(|(open, _)| *open >= level);
                close(&path, &text[start..range.start], &text[heading_start..start], is_leaf);
                path.retain(|(outer, _)| *outer < level);
                path.push((level, String::new()));
                (heading_start, start, in_heading) = (range.start, range.end, true);
            }
            Event::End(TagEnd::Heading(_)) => in_heading = false,
            Event::Text(words) | Event::Code(words) if in_heading => {
                path.last_mut().into_iter().for_each(|(_, name)| name.push_str(&words));
            }
            _ => {}
        }
    }
    close(&path, &text[start..], &text[heading_start..start], true);
    sections
}

#[cfg(test)]
mod tests {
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
    fn long_chinese_text_is_cut_at_sentences_and_none_of_it_is_lost() {
        let text: String = (0..30).map(|number| format!("第{number}种茶满九十九元包邮。")).collect();
        let passages = passages("", &text);
        assert!(
            passages.len() > 5 && passages.iter().all(|it| it.chars().count() <= 60 && it.ends_with('。'))
        );
        assert_eq!(passages.concat(), text);
    }
}
