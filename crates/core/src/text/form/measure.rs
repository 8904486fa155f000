//! Finds the quantities in a text: each number with its sign, unit and bound.

use super::{
    numeral::{self, Numeral},
    quantity::{Bound, Quantity},
    token::{Kind, Token, text_at},
    unit::{self, Dimension, Unit},
};
use crate::text::{lexicon::Lexicon, term::hash};

static EDITIONS: Lexicon = Lexicon::new("pro max plus mini ultra lite air se xl + ² ³");
/// After these a Chinese numeral is a number even without a unit.
static COUNTING_WORDS: Lexicon = Lexicon::new("第 满 减 买 送 赠 双 分之");
static WEEKDAY_WORDS: Lexicon = Lexicon::new("周 星期 礼拜");
static AT_LEAST: Lexicon = Lexicon::new(
    "over above after beyond past more least exceeds exceeding > ≥ 超过 超出 大于 高于 多于 至少 满 够 过了",
);
static AT_MOST: Lexicon = Lexicon::new(
    "under below within before less fewer most < ≤ 不超过 没超过 不满 未满 没满 不到 不足 不够 小于 低于 少于 最多",
);
static OR_MORE: Lexicon = Lexicon::new("以上 后 以后 之后 以外");
static OR_LESS: Lexicon = Lexicon::new("以下 内 以内 之内");

pub(super) fn read(tokens: &[Token]) -> Vec<Quantity> {
    let (mut quantities, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        let Some(number) = numeral::read(tokens, at).or_else(|| implied_number(tokens, at)) else {
            at += 1;
            continue;
        };
        let (quantity, end) = measure(tokens, at, number);
        let counts = counts_something(tokens, at, number, quantity.unit);
        quantities.extend(counts.then_some(quantity));
        at = if counts { end } else { number.end };
    }
    quantities
}

fn implied_number(tokens: &[Token], at: usize) -> Option<Numeral> {
    let value = match tokens[at].text {
        "a" | "an" if text_at(tokens, at + 1) != "second" && numeral::read(tokens, at + 1).is_none() => 1.0,
        "twice" => 2.0,
        _ => return None,
    };
    Some(Numeral { value, end: at + 1, ordinal: false })
}

/// Tells numbers from words that merely hold a numeral: "this one", 一下, 一般, 三星, 周五.
fn counts_something(tokens: &[Token], at: usize, number: Numeral, unit: Unit) -> bool {
    let token = &tokens[at];
    let (previous, next) = (text_at(tokens, at.wrapping_sub(1)), text_at(tokens, number.end));
    let has_unit = unit.dimension != Dimension::Bare;
    let alone = number.end == at + 1;
    match token.text {
        "a" | "an" | "half" => has_unit && unit.dimension != Dimension::Count,
        "one" if alone => {
            let names_a_thing = tokens.get(number.end).is_some_and(|next| next.term.is_some());
            has_unit
                || names_a_thing
                    && !matches!(previous, "this" | "that" | "the" | "which" | "no" | "new" | "another")
        }
        _ if token.kind != Kind::Han => true,
        "一" if alone
            && (matches!(next, "点" | "块" | "下") || next == "个" && unit.dimension == Dimension::Count) =>
        {
            previous == "第" || tokens[number.end].after().starts_with('钱')
        }
        _ if alone
            && WEEKDAY_WORDS.ends(token.before)
            && numeral::read(tokens, at.wrapping_sub(2)).is_none() =>
        {
            false
        }
        _ => {
            has_unit
                || COUNTING_WORDS.ends(token.before)
                || !alone && number.value != 11.0
                || token.onward.starts_with("十一")
        }
    }
}

/// Reads the sign, unit and bound around a number. Also gives the index of the token after them.
fn measure(tokens: &[Token], at: usize, number: Numeral) -> (Quantity, usize) {
    let token = &tokens[at];
    let previous = text_at(tokens, at.wrapping_sub(1));
    let (mut value, mut start) = (number.value, at);
    let (unit, end) = if number.ordinal || previous == "第" {
        (Unit::of(Dimension::Rank), number.end)
    } else if token.before.ends_with("百分之") {
        (Unit::of(Dimension::Percent), number.end)
    } else if let Some(currency) = unit::currency(previous).filter(|_| is_prefix(tokens, at)) {
        start -= 1;
        (currency, number.end)
    } else if let Some((unit, end, fraction)) = unit_and_fraction(tokens, at, number.end) {
        value += fraction;
        (unit, end)
    } else {
        model(tokens, at, number.end).unwrap_or((Unit::of(Dimension::Bare), number.end))
    };
    if unit.dimension == Dimension::Discount && value > 10.0 {
        value /= 10.0; // 八五折 is 8.5折.
    }
    if is_negative(&tokens[start]) {
        value = -value;
    }
    let spelled = token.kind != Kind::Digits;
    let loose = number.value <= 1.0 && number.end == at + 1
        || unit.dimension == Dimension::Rank
        || token.text == "twice";
    let counted = tokens.get(end).and_then(|token| token.term);
    (Quantity { value, unit, bound: bound(tokens, start, end), definite: !(spelled && loose), counted }, end)
}

/// Whether the currency before `at` belongs to this number, and not to an earlier one as in "5$ 3 times".
fn is_prefix(tokens: &[Token], at: usize) -> bool {
    tokens[at - 1].kind != Kind::Han
        && tokens.get(at.wrapping_sub(2)).is_none_or(|token| token.kind != Kind::Digits)
}

/// The unit after a number, with the fraction in "two and a half days", 一个半月, 一年半 or 九块九.
fn unit_and_fraction(tokens: &[Token], at: usize, end: usize) -> Option<(Unit, usize, f64)> {
    let skipped = match [0, 1, 2].map(|offset| text_at(tokens, end + offset)) {
        ["and", "a", "half"] => 3,
        ["个", "半", _] => 2,
        ["a" | "an", ..] if tokens[at].text == "half" => {
            return unit::read(tokens, end + 1).map(|(unit, end)| (unit, end, 0.0));
        }
        _ => 0,
    };
    let (unit, end) = unit::read(tokens, end + skipped)?;
    let tenths = numeral::read(tokens, end).filter(|tenths| {
        text_at(tokens, end - 1) == "块" && tenths.value < 10.0 && unit::read(tokens, tenths.end).is_none()
    });
    Some(match tenths {
        _ if text_at(tokens, end) == "半" && text_at(tokens, end + 1) != "价" => (unit, end + 1, 0.5),
        Some(tenths) => (unit, tenths.end, tenths.value / 10.0),
        None => (unit, end, if skipped > 0 { 0.5 } else { 0.0 }),
    })
}

/// The single letter before a number and the letters or edition after it: "S24", "6s", "15 Pro Max".
fn model(tokens: &[Token], at: usize, mut end: usize) -> Option<(Unit, usize)> {
    if tokens[at].kind != Kind::Digits {
        return None;
    }
    let series = tokens
        .get(at.wrapping_sub(1))
        .filter(|letter| tokens[at].is_glued() && letter.kind == Kind::Word && letter.text.len() == 1);
    let mut letters = series.map_or(String::new(), |letter| format!("{} ", letter.text));
    while let Some(next) = tokens.get(end) {
        let suffix =
            next.kind == Kind::Word && next.is_glued() && (next.text.len() <= 2 || next.text == "promax");
        if !suffix && !EDITIONS.has(next.text) {
            break;
        }
        letters.push_str(if next.text == "+" { "plus" } else { next.text });
        end += 1;
    }
    (!letters.is_empty()).then(|| (Unit::of(Dimension::Model(hash(letters.chars()))), end))
}

/// A hyphen is a sign only where it joins nothing: not in "3-5", "3天-5天" or "covid-19".
fn is_negative(first: &Token) -> bool {
    let signed = first.before.strip_suffix('-').is_some_and(|before| {
        let mut earlier = before.chars().rev();
        !earlier.next().is_some_and(|c| c.is_ascii_alphanumeric())
            && !earlier.next().is_some_and(|c| c.is_ascii_digit())
    });
    signed || ["minus ", "negative ", "负", "零下"].iter().any(|sign| first.before.ends_with(sign))
}

fn bound(tokens: &[Token], start: usize, end: usize) -> Option<Bound> {
    let previous = tokens[..start].iter().rfind(|token| token.text != "than");
    let precedes = |words: &Lexicon| {
        previous.is_some_and(|token| match token.kind {
            Kind::Han => words.ends(tokens[start].before.trim_end()),
            _ => words.has(token.text),
        })
    };
    let follows = |words| tokens.get(end).is_some_and(|token| token.opens(words).is_some());
    if precedes(&AT_MOST) || follows(&OR_LESS) {
        Some(Bound::Upper)
    } else {
        (precedes(&AT_LEAST) || follows(&OR_MORE)).then_some(Bound::Lower)
    }
}
