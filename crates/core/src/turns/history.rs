//! What the earlier turns of a conversation do to a question.

use super::{constraint, follow_up::is_follow_up, narrowing::Question};
use crate::small_talk::{is_courtesy, is_greeting, is_pleasantry, is_small_talk};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    Customer,
    Assistant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn<'a> {
    pub speaker: Speaker,
    pub text: &'a str,
}

/// Whether `question` is no follow-up, and no earlier turn adds a constraint to it.
pub fn stands_alone(earlier: &[Turn], question: &str) -> bool {
    if is_follow_up(question) {
        return false;
    }
    let question = Question::read(question);
    let mut awaits_reply = false;
    for &Turn { speaker, text } in earlier {
        let constrains = match speaker {
            Speaker::Assistant => {
                awaits_reply |= constraint::asks_customer(text);
                constraint::knows_customer(text) || question.is_narrowed_by_answer(text)
            }
            Speaker::Customer if is_pleasantry(text) => false,
            // A "yes" says whatever the assistant asked.
            Speaker::Customer if is_small_talk(text) => awaits_reply,
            Speaker::Customer => {
                awaits_reply = false;
                !constraint::only_asks(text) || question.is_narrowed_by_question(text)
            }
        };
        if constrains {
            return false;
        }
    }
    !awaits_reply
}

/// Whether nothing has been said yet but greetings and offers of help. True of no turns at all.
pub fn is_only_greetings(earlier: &[Turn]) -> bool {
    earlier.iter().all(|turn| match turn.speaker {
        Speaker::Customer => is_greeting(turn.text),
        Speaker::Assistant => is_courtesy(turn.text),
    })
}
