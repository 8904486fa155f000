//! The text behind the exact cache key.
//!
//! Questions that normalise alike share an answer with no further check, so wherever a difference might
//! carry meaning it is kept. That rules out NFKC, which turns 10² into 102.

use std::iter::Peekable;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// Folds letter case, width, spacing and closing punctuation, and nothing else.
///
/// The result is empty only for a blank question, and normalising it again changes nothing.
pub fn normalise(question: &str) -> String {
    let mut text = if question.is_ascii() {
        squeeze(question.bytes().map(|byte| char::from(byte.to_ascii_lowercase())), question.len())
    } else if question.chars().all(folds_alone) {
        squeeze(question.chars().map(|c| narrow(c).to_ascii_lowercase()), question.len())
    } else {
        squeeze(fold(question).nfc(), question.len())
    };
    text.truncate(length_without_closing(&text));
    text
}

/// Whether `c` is everyday English or Chinese, which needs none of Unicode's tables.
fn folds_alone(c: char) -> bool {
    matches!(c, '\0'..='\x7f' | '\u{4e00}'..='\u{9fff}' | '！'..='～' | '\u{3000}'..='】' | '‘'..='”' | '…')
}

/// The ASCII form of a full-width character or a curly quote.
pub(crate) fn narrow(c: char) -> char {
    match c {
        '！'..='～' => char::from((u32::from(c) - 0xfee0) as u8),
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        _ => c,
    }
}

/// Folds case and width in any script, and drops what cannot be seen.
fn fold(question: &str) -> String {
    let mut text = String::with_capacity(question.len());
    for c in question.nfd() {
        match c {
            '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{fe0e}' | '\u{fe0f}'
            | '\u{feff}' => {}
            // Joiners do nothing in English or Chinese, but they spell emoji and Persian words.
            '\u{200c}' | '\u{200d}' => {
                if text.ends_with(|last: char| !folds_alone(last) && !last.is_whitespace()) {
                    text.push(c);
                }
            }
            // Half-width kana and punctuation, and full-width currency signs.
            '｡'..='ﾟ' | '￠' | '￡' | '￥' | '￦' => decompose_compatible(c, |part| text.push(part)),
            'ς' => text.push('σ'),
            _ => text.extend(narrow(c).to_lowercase()),
        }
    }
    text
}

/// Joins `chars`, with one space wherever white space could matter and none elsewhere.
fn squeeze(chars: impl Iterator<Item = char>, capacity: usize) -> String {
    let mut text = String::with_capacity(capacity);
    let mut chars = chars.peekable();
    let mut spaced = false;
    while let Some(c) = chars.next() {
        if c.is_whitespace() {
            spaced = true;
            continue;
        }
        if std::mem::take(&mut spaced) && space_matters(&text, c, &mut chars) {
            text.push(' ');
        }
        text.push(c);
    }
    text
}

fn space_matters(before: &str, right: char, rest: &mut Peekable<impl Iterator<Item = char>>) -> bool {
    let mut earlier = before.chars().rev();
    let Some(left) = earlier.next() else { return false };
    if left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric() {
        return true;
    }
    let next = rest.peek().copied().unwrap_or(' ');
    let splits_a_number = match (left, right) {
        ('.', '0'..='9') => true,
        (',' | ':', '0'..='9') => earlier.next().is_some_and(|c| c.is_ascii_digit()),
        ('0'..='9', ',' | ':') => next.is_ascii_digit(),
        _ => is_chinese_numeral(left) && is_chinese_numeral(right),
    };
    if splits_a_number || is_combining_mark(right) {
        return true;
    }
    if is_unspaced(left) || is_unspaced(right) {
        return false;
    }
    // ".5" and ".net" begin with their dot, and "5! = x" is not "5 != x".
    let opens_with_a_dot = right == '.' && next.is_ascii_alphanumeric();
    opens_with_a_dot
        || is_operator(left)
        || is_operator(right)
        || !(is_separator(left) || is_separator(right))
}

/// Chinese and Japanese, with their punctuation. Korean spaces its words.
fn is_unspaced(c: char) -> bool {
    matches!(c, '、'..='\u{30ff}' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

fn is_chinese_numeral(c: char) -> bool {
    "零〇一二两兩三四五六七八九十百千万萬亿億".contains(c)
}

fn is_separator(c: char) -> bool {
    matches!(c, ',' | '.' | ';' | ':' | '?' | '!' | '(' | ')' | '[' | ']' | '…')
}

fn is_operator(c: char) -> bool {
    matches!(c, '=' | '<' | '>' | '+' | '-' | '*' | '/')
}

fn length_without_closing(text: &str) -> usize {
    let body = text.trim_end_matches(['?', '!', '.', ',', ';', '~', '。', '、', '…', '〜', '؟', '।', ' ']);
    let closing = &text[body.len()..];
    let mut ending = body.chars().rev();
    // "5!" and "n!" may be factorials, and "100~" an open range.
    let kept: &[char] = match ending.next() {
        None => return text.len(),
        Some('0'..='9') => &['!', '~', '〜'],
        Some('a'..='z') if ending.next().is_none_or(|c| c == ' ' || is_unspaced(c)) => &['!'],
        Some(_) => &[],
    };
    text.len() - closing.trim_start_matches(kept).len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn typing_habits_are_ignored() {
        for (typed, plain) in [
            ("  How do I\tget a\r\n REFUND ?! ", "how do i get a refund"),
            ("ＨＯＷ　ｍｕｃｈ？", "how much"),
            ("请问 满 ９９ 元 包邮吗？？", "请问满99元包邮吗"),
            ("你好， 怎么退款。。。", "你好,怎么退款"),
            ("在吗～", "在吗"),
            ("iPhone 15 保修多久……", "iphone 15保修多久"),
            ("Hi , can I pay ( by card ) ?", "hi,can i pay(by card)"),
            ("\u{feff}re\u{200b}fund\u{a0}退\u{200d}款", "refund退款"),
            ("I can’t log in.", "i can't log in"),
            ("CAFE\u{301} ΟΔΟΣ οδος", "café οδοσ οδοσ"),
            ("ｶﾞｲﾄﾞ ￥5｡", "ガイド¥5"),
            ("Do you teach C++?", "do you teach c++"),
            ("What is 5!?", "what is 5!"),
            ("？", "?"),
            (" \u{3000}\u{200b}\n", ""),
        ] {
            assert_eq!(normalise(typed), plain, "{typed:?}");
        }
    }

    #[test]
    fn whatever_can_change_the_meaning_stays_apart() {
        let groups: &[&[&str]] = &[
            &["1.5", "15", "1 5", "1,5", "1, 5", "1 ,5", "1. 5", "1 .5", "1/5", "1-5", "1:5", "1、5"],
            &["C", "C++", "C#"],
            &["5", "-5", "+5", ".5", "5%", "5!", "5!!", "$5", "5+", "5~", "⑤", "5°"],
            &["5 - 3", "5 -3", "5-3", "53"],
            &["10²", "102", "10₂"],
            &["1½", "11/2", "1 1/2", "11⁄2"],
            &["5! = x", "5 != x"],
            &["what is n!", "what is n"],
            &["is .5 enough", "is. 5 enough", "is 5 enough"],
            &["now here", "nowhere"],
            &["we're open", "were open"],
            &["十 五", "十五"],
            &["아버지가 방에", "아버지 가방에"],
            &["año", "ano"],
            &["?", "!", "...", "。", ""],
            &["ok 👍", "ok 👎", "ok", "ok :)", "ok :("],
            &["👩\u{200d}🚀", "👩🚀"],
        ];
        for group in groups {
            for (index, one) in group.iter().enumerate() {
                for other in &group[..index] {
                    assert_ne!(normalise(one), normalise(other), "{one:?} and {other:?}");
                }
            }
        }
    }

    fn questions() -> impl Strategy<Value = String> {
        let awkward: Vec<char> =
            "aN15  .,:!?~-=(十五退。？Ａ５\u{3000}’…\u{200b}\u{200d}\u{301}\u{3099}ｶﾞİΣ²👍".chars().collect();
        let character = prop_oneof![9 => prop::sample::select(awkward), 1 => any::<char>()];
        prop::collection::vec(character, 0..12).prop_map(String::from_iter)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn normalising_twice_changes_nothing(question in questions()) {
            let once = normalise(&question);
            prop_assert_eq!(normalise(&once), once);
        }

        #[test]
        fn the_fast_paths_agree_with_the_general_one(question in questions()) {
            prop_assert_eq!(normalise(&format!("\u{200b}{question}")), normalise(&question));
        }

        #[test]
        fn no_digit_is_lost_or_made(question in questions()) {
            let digits = |text: &str| text.chars().map(narrow).filter(char::is_ascii_digit).collect::<String>();
            prop_assert_eq!(digits(&normalise(&question)), digits(&question));
        }
    }
}
