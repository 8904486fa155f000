//! Numbers and codes known by the label before them: "order 88231", 尾号1234.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    DetailKind::{self, Account, Card, Identity, Reference, Secret},
    numbers::{has_shared_label, is_everyday},
    rule::{Candidate, Rule, cue},
};

const NUMBER: &str = r"(?:[ -]?(?:numbers?|num|no|nr|id|code|ref|reference)\b\.?|[编账]?号码?|编码)";
const CODE: &str = r"((?:[a-z]+[-/_]){0,3}[a-z]*\d[a-z0-9]*(?:[-/_][a-z0-9]+){0,6}(?: \d{3,6}\b){0,6})";

pub(super) fn with_digits() -> Vec<Rule> {
    vec![
        labelled(
            Reference,
            "orders?|tracking|ticket|case|booking|reservation|confirmation|invoice|receipt|shipment|parcel|package
            |waybill|awb|rma|return|refund|claim|complaint|policy|contract|transaction|payment|transfer|reference|ref
            |serial|s/n|imei|pnr|po|application|subscription|request",
            "订单|运单|快递|物流|包裹|工单|保单|发票|合同|流水|交易|预[订约]|序列|取件码|提货码|[单票]号",
        ),
        labelled(
            Account,
            "account|acct|a/c|iban|sort code|routing|customer|client|member(?:ship)?|loyalty|user|patient|student
            |employee|id|uid",
            "账[号户]|会员卡?|客户|用户|[学工户]号",
        ),
        labelled(
            Identity,
            "passport|ssn|social security|national insurance|licen[cs]e|plate|tax|vat|identity|id card",
            "身份证字?|护照|证件|驾照|驾驶证|社保卡?|车牌|税号",
        ),
        labelled(Card, "card|visa|mastercard|amex", "银行卡|信用卡|卡号"),
        Rule::new(Reference, r"# ?([a-z]{0,4}\d{3,}[a-z0-9-]*)").when(|code| !has_shared_label(code)),
        Rule::new(Reference, r"\b(?:ord|inv|tkt|rma|ref|txn|trk|inc|req)[-_]?\d{3,}(?:-[a-z0-9]+){0,4}\b"),
        Rule::new(
            Card,
            r"(?:\bend(?:ing|s)(?: (?:in|with))?|\blast (?:4|four)(?: digits| numbers)?(?: of [a-z ]{1,20}?)?(?: are)?
            |尾号|尾数|[后末][四4]位)<is>(\d{4})\b",
        )
        .when(|last| !is_year(last.text) || !ENDS_IN_TIME.is_match(last.before)),
        Rule::new(
            Secret,
            r"(?:\b(?:pin|cvv|cvc|otp|passcode|(?:verification|security|sms|one-time) code)|验证码|校验码|安全码|密码)
            <is>(\d{3,8})\b",
        )
        .when(|code| !is_everyday(code)),
        Rule::new(Secret, r"(?:\bpassword(?: is|:)|密码[是为:]) *([!-~]{4,64})")
            .when(|password| password.digits() > 0 && !is_everyday(password)),
        Rule::new(
            Identity,
            r"(?:\b(?:born(?: on)?|dob|date of birth|birth ?(?:day|date))|生日|出生(?:日期|于)?)<is>
            (\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?|\d{8}|(?:\d\d?[a-z]{0,2} (?:of )?[a-z]{3,9}|[a-z]{3,9} \d\d?[a-z]{0,2}),? \d{4})",
        ),
    ]
}

pub(super) fn in_words() -> Vec<Rule> {
    vec![
        Rule::new(
            Reference,
            r"\b(?:(?:booking|confirmation|reservation|order|tracking) (?:code|ref|reference|number|id)|pnr|locator)
            <is>((?-i:[A-Z]{6,8}))\b",
        )
        .when(|code| code.before.bytes().any(|byte| byte.is_ascii_lowercase())),
        Rule::new(DetailKind::Number, "(?:[零〇一幺二三四五六七八九]{3,4}[ -]?){2}[零〇一幺二三四五六七八九]{2,}"),
    ]
}

fn labelled(kind: DetailKind, english: &str, chinese: &str) -> Rule {
    Rule::new(kind, &format!(r"(?:\b(?:{english})|{chinese}){NUMBER}?<is>#? ?{CODE}")).when(is_reference)
}

static SAYS_NUMBER: LazyLock<Regex> = LazyLock::new(|| cue(&format!("(?:{NUMBER}<is>|# ?)$")));

/// "Can I order 1500 flyers", "a transfer to 2FA": the label is a verb, or leads to something else.
static LABEL_IS_NO_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    cue(r"(?:\b(?:i|we|you|to|can|please|pre)[ -](?:order|return|refund|transfer|claim|request)| to| as) $")
});

static ENDS_IN_TIME: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r"\b(?:ends|(?:year|contract|plan|subscription|offer|warranty|support|term|period|is) ending)(?: in)? $",
    )
});

fn is_reference(code: &Candidate) -> bool {
    if SAYS_NUMBER.is_match(code.before) {
        let is_short_measure = code.digits() < 6 && is_everyday(code);
        return code.text.len() >= 3 && !is_short_measure;
    }
    let is_number = code.text.bytes().all(|byte| byte.is_ascii_digit());
    let is_long = if is_number { code.text.len() >= 4 } else { code.text.len() >= 6 && code.digits() >= 3 };
    let is_round = is_number && code.text.len() < 6 && code.text.ends_with("00");
    is_long
        && !is_round
        && !is_year(code.text)
        && !is_everyday(code)
        && !LABEL_IS_NO_LABEL.is_match(code.before)
}

fn is_year(number: &str) -> bool {
    number.parse().is_ok_and(|year: u32| (1990..2050).contains(&year))
}
