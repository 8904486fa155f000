//! Takes the markers that our prompt asks for out of a model's reply, while the reply streams.
//!
//! The result does not depend on where the chunks break, so streamed and whole replies give the same text.

/// Longer than this, `[[…` is ordinary text.
const LONGEST_MARKER: usize = 64;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum ReplyKind {
    #[default]
    Answer,
    Faq(usize),
    SmallTalk,
    NoAnswer,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Reading {
    pub kind: ReplyKind,
    pub cited: Vec<usize>,
    pub text: String,
    /// Whether `text` was given out piece by piece. An FAQ or a no-answer is sent whole instead.
    pub is_shown: bool,
}

#[derive(Default)]
pub(super) struct MarkerReader {
    reading: Reading,
    /// What may yet turn out to be a marker, or white space at the end.
    held: String,
}

impl MarkerReader {
    /// Returns the text that can be shown now.
    pub fn push(&mut self, piece: &str) -> &str {
        let before = self.reading.text.len();
        for character in piece.chars() {
            self.held.push(character);
            self.settle();
        }
        self.shown_since(before)
    }

    /// Returns the last text to show, and all that was read.
    pub fn finish(mut self) -> (String, Reading) {
        let before = self.reading.text.len();
        self.release(self.held.trim_end().len());
        (self.shown_since(before).to_owned(), self.reading)
    }

    fn shown_since(&self, before: usize) -> &str {
        if self.reading.is_shown { &self.reading.text[before..] } else { "" }
    }

    fn settle(&mut self) {
        let candidate = self.held.trim_start();
        let start = self.held.len() - candidate.len();
        if let Some(inside) = candidate.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")) {
            if self.reading.note(&inside.to_lowercase()) {
                self.held.truncate(start);
                return;
            }
        } else if "[".starts_with(candidate)
            || (candidate.starts_with("[[") && candidate.len() < LONGEST_MARKER)
        {
            return;
        }
        self.release(self.held.trim_end().len());
    }

    fn release(&mut self, length: usize) {
        let Reading { kind, text, is_shown, .. } = &mut self.reading;
        let released = &self.held[..length];
        if text.is_empty() && !released.is_empty() {
            *is_shown = matches!(kind, ReplyKind::Answer | ReplyKind::SmallTalk);
        }
        text.push_str(if text.is_empty() { released.trim_start() } else { released });
        self.held.drain(..length);
    }
}

impl Reading {
    /// Returns whether `marker` is one of ours.
    fn note(&mut self, marker: &str) -> bool {
        let (name, numbers) = marker.split_once([':', '：']).unwrap_or((marker, ""));
        let mut numbers =
            numbers.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok());
        match name.trim() {
            // Once its own words are on their way, the model can only cite the FAQ.
            "faq" if !self.is_shown => self.kind = ReplyKind::Faq(numbers.next().unwrap_or(0)),
            "faq" | "source" | "sources" => self.cited.extend(numbers),
            "chat" if self.kind == ReplyKind::Answer => self.kind = ReplyKind::SmallTalk,
            "chat" => {}
            "no_answer" | "no answer" => self.kind = ReplyKind::NoAnswer,
            _ => return false,
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads `reply` whole and a character at a time, which must agree.
    fn read(reply: &str) -> (ReplyKind, Vec<usize>, String) {
        let by = |pieces: Vec<String>| {
            let mut reader = MarkerReader::default();
            let mut shown: String = pieces.iter().map(|piece| reader.push(piece).to_owned()).collect();
            let (last, reading) = reader.finish();
            shown += &last;
            assert_eq!(shown, if reading.is_shown { reading.text.as_str() } else { "" });
            reading
        };
        let whole = by(vec![reply.to_owned()]);
        assert_eq!(whole, by(reply.chars().map(String::from).collect()));
        (whole.kind, whole.cited, whole.text)
    }

    #[test]
    fn markers_are_read_and_never_shown() {
        assert_eq!(read(" [[FAQ: 2]]"), (ReplyKind::Faq(2), vec![], String::new()));
        assert_eq!(
            read("[[sources:5，6]]\n满 99 元包邮。\n"),
            (ReplyKind::Answer, vec![5, 6], "满 99 元包邮。".into())
        );
        assert_eq!(read("[[chat]] Hello!"), (ReplyKind::SmallTalk, vec![], "Hello!".into()));
        assert_eq!(read("[[no_answer]] No idea."), (ReplyKind::NoAnswer, vec![], "No idea.".into()));
    }

    #[test]
    fn a_late_marker_still_counts() {
        assert_eq!(
            read("I do not know. [[no_answer]]"),
            (ReplyKind::NoAnswer, vec![], "I do not know.".into())
        );
        assert_eq!(read("Three days [[faq:1]]."), (ReplyKind::Answer, vec![1], "Three days .".into()));
    }

    #[test]
    fn other_brackets_are_text() {
        let long = format!("[[{} end", "x".repeat(80));
        for reply in
            ["[1] See [the form](a).", "Type [[name]] here", "a[ b [[", "Line one\n\n  line two", &long]
        {
            assert_eq!(read(reply), (ReplyKind::Answer, vec![], reply.to_owned()));
        }
    }
}
