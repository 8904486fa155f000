//! Numbers and codes known by their shape alone, and the everyday numbers that are nobody's.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    DetailKind::{Account, Card, Identity, Number, Phone},
    rule::{Candidate, Rule, cue},
};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::new(Identity, r"\b\d{6} ?(?:19|20)\d\d[01]\d[0-3]\d ?\d{3}[0-9x]\b|\b\d{3}-\d\d-\d{4}\b"),
        Rule::new(Identity, r"\b(?-i:[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D])\b|\b[a-z]{1,2}\d{6}\([0-9a]\)"),
        Rule::new(
            Identity,
            r"[京津沪渝冀豫云辽黑湘皖鲁苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼](?-i:[A-Z][ ·]?[A-Z0-9]{5,6})\b",
        )
        .when(|plate| plate.digits() >= 3),
        Rule::new(Account, r"\b[a-z]{2}\d\d ?[a-z0-9]{4}(?: ?\d[a-z0-9]{3}){2,6}(?: ?\d{1,3})?\b")
            .when(|iban| iban.digits() >= 10),
        Rule::new(Card, r"\b[2-6]\d{3}(?:[ -]?\d){9,15}\b").when(|card| passes_luhn(card.text)),
        Rule::new(Card, r"(?:\b\d{4,6}[ -]?)?(?:(?:[*•]{3,12}|\bx{4,12})[ -]?){1,3}\d{4}\b"),
        Rule::new(Phone, r"\b1[3-9]\d(?:[ -]?[*x]{3,6}[ -]?\d{2,4}\b|\*{4,8})"),
        Rule::new(Phone, r"\b(?:86)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}\b"),
        Rule::new(
            Phone,
            r"\+\d{1,3}(?:[ .()-]{0,2}\d){7,12}\b
            |(?:\(0\d{1,4}\)|\b0\d{1,4})(?:[ ./-]?\d){6,9}\b
            |(?:\b1[ .-])?(?:\(\d{3}\) ?|\b\d{3}[ .-])\d{3}[ .-]\d{4}\b",
        )
        .when(|phone| phone.digits() >= 9 && !DATE.is_match(phone.text) && !is_decimal(phone)),
        Rule::new(Number, r"\b\d{2,8}(?:[ -]\d{2,8}){1,7}\b").when(is_grouped_number),
        Rule::new(Number, r"\b(?:[a-z0-9]+[-_])*[a-z]*\d[a-z0-9]*(?:[-_][a-z0-9]+)*\b").when(is_code),
    ]
}

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r"^(?:(?:19|20)\d\d[-/. ][01]?\d[-/. ][0-3]?\d|[0-3]?\d[-/. ][0-3]?\d[-/. ](?:19|20)\d\d)(?:$|[ t]|-\d{1,4}[-/.])
        |^20[0-4]\d(?:0[1-9]|1[0-2])[0-3]\d$",
    )
});

static MEASURE_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| cue(r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|rmb|cny|inr|rs)\.?|价格?|金额|满|额度?)<is>$"));

static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r"^[0-9.-]* ?(?:[%$€£元块万亿个件台张份次条人天年米克斤升分秒步转字位]|[美欧日港韩台][元币]|英镑|积分|公[里斤]|毫[安升]|小时|左右|以[上下内]
        |(?:dollar|euro|pound|buck|rupee|peso|cent|point|mile|unit|piece|item|user|step|word|credit|token|request
        |hour|minute|second|day|week|month|year|time|meter|metre|gram|calorie|lumen|character|digit|lb|pc)s?\b
        |(?:usd|eur|gbp|rmb|cny|inr|rs|yen|yuan|mah|[kmg]?hz|[kmgt]b|(?:mc|[mk])?g|ml|[kcm]m|rpm|dpi|btu|iu|feet|people|copies)\b)",
    )
});

/// Labels of codes that many customers share.
static SHARED_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r"(?:\b(?:err(?:or)?|fault|status|exception|version|build|firmware|model|sku|part|product|isbn|iso|iec|rfc|port
        |promo|coupon|discount|ryzen|core|rtx|gtx|colou?r)(?: (?:code|number|no\.?|id))?
        |错误|报错|故障|异常|状态码|提示|版本|型号|货号|固件|端口|优惠码|标准)(?:代?码|号)?<is>#?$",
    )
});

static SHARED_CODE: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r"^(?:0x[0-9a-f]{1,8}|(?:err|error|kb|cve|iso|iec|rfc|gb|sku|i[3579]-)[-_]?\d[a-z0-9-]*|\d{3,4}x\d{3,4}
        |(?:9[56]\d{3}|100(?:10|86)|123(?:06|15|33|78)))$",
    )
});

/// Whether a number is a price, a quantity or a date.
pub(super) fn is_everyday(number: &Candidate) -> bool {
    let is_bare = number.text.bytes().all(|byte| !byte.is_ascii_alphabetic());
    DATE.is_match(number.text)
        || UNIT.is_match(number.text)
        || (is_bare
            && number.digits() < 10
            && (UNIT.is_match(number.after) || MEASURE_BEFORE.is_match(number.before) || is_decimal(number)))
}

pub(super) fn has_shared_label(code: &Candidate) -> bool {
    SHARED_LABEL.is_match(code.before)
}

fn is_decimal(number: &Candidate) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    number.before.strip_suffix('.').is_some_and(|whole| whole.ends_with(is_digit))
        || number.after.strip_prefix('.').is_some_and(|fraction| fraction.starts_with(is_digit))
}

fn is_code(code: &Candidate) -> bool {
    let longest_run = code.text.split(|c: char| !c.is_ascii_digit()).map(str::len).max().unwrap_or(0);
    let is_long = if code.text.bytes().all(|byte| byte.is_ascii_digit()) {
        // People say round numbers, and machines give out the others.
        longest_run >= 10 || (longest_run >= 5 && !code.text.ends_with("00"))
    } else {
        // Model numbers have up to four digits together, and seldom more than six in all.
        code.text.bytes().any(|byte| byte.is_ascii_alphabetic()) && (longest_run >= 5 || code.digits() >= 7)
    };
    is_long && !is_everyday(code) && !has_shared_label(code) && !SHARED_CODE.is_match(code.text)
}

/// Not a list of sizes, years or round amounts, nor a range.
fn is_grouped_number(number: &Candidate) -> bool {
    let groups = || number.text.split([' ', '-']);
    let is_ordinary = |group: &str| {
        group.len() < 3 || group.ends_with('0') || (group.len() == 4 && ["19", "20"].contains(&&group[..2]))
    };
    number.digits() >= 8 && !groups().all(is_ordinary) && !is_everyday(number) && !has_shared_label(number)
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    let weighed = digits.enumerate().map(|(place, digit)| digit * (1 + place as u32 % 2));
    weighed.map(|value| value / 10 + value % 10).sum::<u32>() % 10 == 0
}
