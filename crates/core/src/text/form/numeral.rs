//! The value of a number written in digits, English words or Chinese numerals.

use super::token::{Kind, Token, text_at};
use crate::text::term::hash;

#[derive(Clone, Copy)]
pub(super) struct Numeral {
    pub value: f64,
    /// The index of the token after it.
    pub end: usize,
    pub ordinal: bool,
}

/// The number that starts at `at`. Whether it counts anything there is for the caller to say.
pub(super) fn read(tokens: &[Token], at: usize) -> Option<Numeral> {
    let first = plain(tokens, at)?;
    Some(fraction(tokens, at, first).unwrap_or(first))
}

/// 3/4 or 四分之三, as one number. 24/7 and 3/4/2026 are no fractions.
fn fraction(tokens: &[Token], at: usize, first: Numeral) -> Option<Numeral> {
    let is_slash = |at: usize| matches!(text_at(tokens, at), "/" | "⁄" | "∕");
    let in_chinese = tokens.get(first.end)?.onward.starts_with("分之");
    if !in_chinese && (!is_slash(first.end) || is_slash(at.wrapping_sub(1))) {
        return None;
    }
    let second = plain(tokens, first.end + if in_chinese { 2 } else { 1 })?;
    let (part, whole) = if in_chinese { (second.value, first.value) } else { (first.value, second.value) };
    let is_date = is_slash(second.end) && plain(tokens, second.end + 1).is_some();
    (part < whole && !is_date).then(|| Numeral { value: part / whole, ..second })
}

fn plain(tokens: &[Token], at: usize) -> Option<Numeral> {
    let token = tokens.get(at)?;
    let cardinal = |value| Some(Numeral { value, end: at + 1, ordinal: false });
    match (token.kind, token.text) {
        (Kind::Digits, _) => Some(digits(tokens, at)),
        (_, "半" | "half" | "½") => cardinal(0.5),
        (_, "⅓") => cardinal(1.0 / 3.0),
        (_, "⅔") => cardinal(2.0 / 3.0),
        (_, "¼") => cardinal(0.25),
        (_, "¾") => cardinal(0.75),
        (Kind::Word, _) => english(tokens, at),
        (Kind::Han, _) => chinese(tokens, at),
        (Kind::Mark, _) => None,
    }
}

fn digits(tokens: &[Token], at: usize) -> Numeral {
    let token = &tokens[at];
    let mut text = token.text.replace(',', "");
    if token
        .before
        .strip_suffix('.')
        .is_some_and(|before| !before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '.'))
    {
        text.insert(0, '.');
    }
    // Versions, times of day and long codes have no value, only an identity.
    let parsed = text.trim_end_matches(":00").parse().ok().filter(|_| text.len() <= 15);
    let mut number = Numeral {
        value: parsed.unwrap_or_else(|| (hash(text.chars()) as u32).into()),
        end: at + 1,
        ordinal: false,
    };
    while let Some(next) = tokens.get(number.end) {
        match next.text {
            "st" | "nd" | "rd" | "th" if next.is_glued() => number.ordinal = true,
            "k" if next.is_glued() => number.value *= 1e3,
            // In Chinese "5w" is short for 5万. Watts are read the same way, on both sides of a comparison.
            "w" if next.is_glued() => number.value *= 1e4,
            "千" if next.after().starts_with(['克', '米', '瓦']) => break,
            word => match scale(word) {
                Some(scale) if word != "十" => number.value *= scale,
                _ => break,
            },
        }
        number.end += 1;
    }
    number
}

fn scale(word: &str) -> Option<f64> {
    Some(match word {
        "十" => 10.0,
        "dozen" => 12.0,
        "百" | "hundred" => 1e2,
        "千" | "thousand" => 1e3,
        "万" => 1e4,
        "million" => 1e6,
        "亿" => 1e8,
        "billion" => 1e9,
        _ => return None,
    })
}

const CARDINALS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety";
const ORDINALS: &str = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth \
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth";

fn english_value(names: &str, word: &str) -> Option<f64> {
    let index = names.split(' ').position(|name| name == word)? as f64;
    Some(if index <= 20.0 { index } else { (index - 18.0) * 10.0 })
}

fn english(tokens: &[Token], at: usize) -> Option<Numeral> {
    let (mut total, mut group, mut end, mut ordinal) = (0.0, 0.0_f64, at, false);
    // A word continues the number only if it is below this: "twenty one", but not "one twenty".
    let mut room = f64::INFINITY;
    while !ordinal {
        let joined =
            end > at && (text_at(tokens, end) == "-" || text_at(tokens, end) == "and" && room >= 100.0);
        let next = end + usize::from(joined);
        let word = text_at(tokens, next);
        let rank = english_value(ORDINALS, word).filter(|_| word != "second" || end == at);
        if let Some(value) = english_value(CARDINALS, word).or(rank).filter(|&value| value < room) {
            group += value;
            room = if value >= 20.0 { 10.0 } else { 0.0 };
            ordinal = rank.is_some();
        } else if let Some(scale) = scale(word).filter(|_| word.is_ascii() && text_at(tokens, end) != "and") {
            group = group.max(1.0) * scale;
            room = scale;
            if scale >= 1e3 {
                total += std::mem::take(&mut group);
            }
        } else {
            break;
        }
        end = next + 1;
    }
    let number = (end > at).then_some(Numeral { value: total + group, end, ordinal })?;
    Some(with_decimals(number, tokens, "point", |word| {
        english_value(CARDINALS, word).filter(|&digit| digit < 10.0)
    }))
}

fn chinese_digit(text: &str) -> Option<f64> {
    match text {
        "〇" => Some(0.0),
        "两" | "俩" => Some(2.0),
        _ => ["零", "一", "二", "三", "四", "五", "六", "七", "八", "九"]
            .iter()
            .position(|&digit| digit == text)
            .map(|digit| digit as f64),
    }
}

fn chinese(tokens: &[Token], at: usize) -> Option<Numeral> {
    let (mut total, mut group, mut digits, mut end) = (0.0, 0.0, 0.0_f64, at);
    // What a last bare digit stands for: 一万五 is 15,000, but 一万零五 is 10,005.
    let mut last_place = 1.0;
    while let Some(token) =
        tokens.get(end).filter(|token| token.kind == Kind::Han && (end == at || token.is_glued()))
    {
        let names_a_unit = token.text == "千" && token.after().starts_with(['克', '米', '瓦']);
        if let Some(digit) = chinese_digit(token.text) {
            digits = digits * 10.0 + digit;
            if digit == 0.0 {
                last_place = 1.0;
            }
        // Only 十 opens a number by itself, which leaves out 万一, 千万 and 百货.
        } else if let Some(scale) =
            scale(token.text).filter(|&scale| !names_a_unit && (end > at || scale == 10.0))
        {
            if scale >= 1e4 {
                total += (std::mem::take(&mut group) + digits) * scale;
            } else {
                group += digits.max(1.0) * scale;
            }
            (digits, last_place) = (0.0, scale / 10.0);
        } else {
            break;
        }
        end += 1;
    }
    let number =
        (end > at).then_some(Numeral { value: total + group + digits * last_place, end, ordinal: false })?;
    Some(with_decimals(number, tokens, "点", chinese_digit))
}

fn with_decimals(
    mut number: Numeral,
    tokens: &[Token],
    point: &str,
    digit: impl Fn(&str) -> Option<f64>,
) -> Numeral {
    if text_at(tokens, number.end) == point {
        let start = number.end + 1;
        for (place, digit) in (1..).zip(tokens[start..].iter().map_while(|token| digit(token.text))) {
            number.value += digit / 10_f64.powi(place);
            number.end = start + place as usize;
        }
    }
    number
}
