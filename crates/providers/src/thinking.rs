//! Takes a model's `<think>...</think>` out of its content, wherever a stream cuts the tags.

use std::mem;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// Only a block before the answer is thinking: an answer may well speak of the tag.
#[derive(Debug, Default)]
pub(crate) struct ThinkSplitter {
    state: State,
    /// What may yet turn out to be a tag.
    held: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Start,
    /// The server's template has written the opening tag, so the model need not.
    Opened,
    Thinking,
    AfterThinking,
    Answering,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Split {
    pub thought: String,
    pub answer: String,
}

impl ThinkSplitter {
    pub fn new(starts_thinking: bool) -> Self {
        Self { state: if starts_thinking { State::Opened } else { State::Start }, held: String::new() }
    }

    /// Holds nothing back of the last piece.
    pub fn push(&mut self, piece: &str, is_last: bool) -> Split {
        let text = mem::take(&mut self.held) + piece;
        let (mut rest, mut split) = (text.as_str(), Split::default());
        if self.state == State::Start && is_last && closes_unopened(rest) {
            self.state = State::Opened;
        }
        loop {
            match self.state {
                State::Answering => return Split { answer: rest.to_owned(), ..split },
                State::Thinking => {
                    let Some((thought, after)) = rest.split_once(CLOSE) else {
                        let tag = rest.rfind('<').filter(|&at| !is_last && CLOSE.starts_with(&rest[at..]));
                        let (thought, held) = rest.split_at(tag.unwrap_or(rest.len()));
                        split.thought.push_str(thought);
                        self.held = held.to_owned();
                        return split;
                    };
                    split.thought.push_str(thought);
                    (self.state, rest) = (State::AfterThinking, after);
                }
                before => {
                    let trimmed = rest.trim_start();
                    if before == State::AfterThinking {
                        rest = trimmed;
                    }
                    if let Some(after) = trimmed.strip_prefix(OPEN) {
                        (self.state, rest) = (State::Thinking, after);
                    } else if !is_last && OPEN.starts_with(trimmed) {
                        self.held = rest.to_owned();
                        return split;
                    } else {
                        self.state = if before == State::Opened { State::Thinking } else { State::Answering };
                    }
                }
            }
        }
    }
}

/// Whether thinking ends in `text` that never began in it. In a stream that shows only once it is too late.
pub(crate) fn closes_unopened(text: &str) -> bool {
    text.split_once(CLOSE).is_some_and(|(before, after)| {
        !before.contains(OPEN) && (before.is_empty() || before.ends_with('\n') || after.starts_with('\n'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_two_cuts_give_the_same_thought_and_answer() {
        for (starts_thinking, text, thought, answer) in [
            (false, "<think>想 a<b </thin</think>\n\n七天。", "想 a<b </thin", "七天。"),
            (false, "\n<think>a</think> <think>b</think>c <think>", "ab", "c <think>"),
            (false, "<think>never ends </thi", "never ends </thi", ""),
            (false, " <thin ice> ", "", " <thin ice> "),
            (false, "<thi", "", "<thi"),
            (false, "Write <think>, then </think>.", "", "Write <think>, then </think>."),
            (true, "Hm.\n</think>\n\nYes.", "Hm.\n", "Yes."),
            (true, "<think>Hm.</think>Yes.", "Hm.", "Yes."),
        ] {
            let cuts = || (0..=text.len()).filter(|&at| text.is_char_boundary(at));
            for (first, second) in cuts().flat_map(|a| cuts().filter(move |&b| a <= b).map(move |b| (a, b))) {
                let (mut splitter, mut all) = (ThinkSplitter::new(starts_thinking), Split::default());
                for (n, piece) in [&text[..first], &text[first..second], &text[second..]].iter().enumerate() {
                    let split = splitter.push(piece, n == 2);
                    all.thought += &split.thought;
                    all.answer += &split.answer;
                }
                assert_eq!((&*all.thought, &*all.answer), (thought, answer), "{text} at {first}, {second}");
            }
        }
    }
}
