//! Terms from a run of Chinese characters.

use std::sync::LazyLock;

use jieba_rs::Jieba;
use pinyin::ToPinyin;

use super::{
    lexicon::Lexicon,
    term::{Role, Term},
};

pub(super) static LEXICON: Lexicon = Lexicon::new(include_str!("words/chinese.txt"));
static SEGMENTER: LazyLock<Jieba> = LazyLock::new(Jieba::new);

pub(super) fn add_terms(run: &str, terms: &mut Vec<Term>) {
    // Guessing at unknown words would cut the same characters differently in each sentence.
    let words: Vec<&str> =
        SEGMENTER.cut(run, false).into_iter().flat_map(|token| pieces(token.word)).collect();
    let mut rest = words.as_slice();
    while let Some(&word) = rest.first() {
        let (length, usual, role) = LEXICON.phrase(rest, "").unwrap_or((1, word, Role::Content));
        terms.push(Term::new(usual, role));
        rest = &rest[length..];
    }
}

/// A character's syllable without its tone, marked so that it equals no piece of an English word.
pub(super) fn sound(character: char) -> impl Iterator<Item = char> + Clone {
    let syllable = character.to_pinyin().map(|sound| sound.plain());
    [if syllable.is_some() { '~' } else { character }].into_iter().chain(syllable.unwrap_or("").chars())
}

/// Whether the middle one of three words is a lone character that, with a neighbour, sounds like a part of
/// `word`: 退宽 for 退款. A real word such as 卖家 is not cut into characters, so it is never taken for 买家.
pub(super) fn is_slip([before, typed, after]: [&str; 3], word: &str) -> bool {
    let Ok(typed) = typed.parse::<char>() else { return false };
    let is_meant = |meant: char| sound(meant).eq(sound(typed));
    word.chars().zip(word.chars().skip(1)).any(|(first, second)| {
        (before.ends_with(first) && is_meant(second)) || (after.starts_with(second) && is_meant(first))
    })
}

/// The segmenter's dictionary holds compounds such as 我要 and 什么样. Their grammar is cut off, so that
/// it is not taken for content.
fn pieces(word: &str) -> Vec<&str> {
    if LEXICON.get(word).is_some() {
        return vec![word];
    }
    let is_grammar = |part: &str| LEXICON.get(part).is_some_and(|(_, role)| role <= Role::Function);
    let is_word = |part: &str| part.chars().nth(1).is_some() && SEGMENTER.has_word(part);
    let halves = word.char_indices().skip(1).map(|(at, _)| word.split_at(at));
    for (head, tail) in halves {
        let personal = ["我", "你", "您"].contains(&head) || ["了", "吗", "呢"].contains(&tail);
        if personal
            || (is_word(head) && (is_word(tail) || is_grammar(tail)))
            || (is_grammar(head) && is_word(tail))
        {
            return [pieces(head), pieces(tail)].concat();
        }
    }
    vec![word]
}
