//! E-mail addresses, messenger ids, user names, and phone numbers known by their label.

use super::{
    DetailKind::{Account, Email, Messenger, Phone},
    numbers::is_everyday,
    rule::{Candidate, Rule},
};

pub(super) fn in_words() -> Vec<Rule> {
    vec![
        Rule::new(Email, r"[a-z0-9][a-z0-9._%+*'-]*(?:@| @ )[a-z0-9*-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}"),
        Rule::new(
            Email,
            r"\b[a-z0-9._-]+(?: ?[(\[]at[)\]] ?[a-z0-9-]+ ?(?:\.|[(\[]?dot[)\]]?) ?| at [a-z0-9-]+ dot )[a-z]{2,}
            |\b[a-z0-9._-]+(?:@| at )(?:gmail|hotmail|outlook|yahoo|icloud|qq)\.com|\b[a-z0-9._-]+@(?:gmail|hotmail|qq)\b",
        ),
        Rule::new(Messenger, r"(?:^|[^a-z0-9._*-])(@[a-z][a-z0-9_.]{2,30}[a-z0-9])\b|\b(wxid_[a-z0-9]+)"),
        Rule::new(
            Messenger,
            r"(?:\b(?:wechat|weixin|telegram|skype|discord|instagram|whatsapp|line id|qq|vx|wx)(?: (?:id|handle|name))?
            |微信号?|扣扣|钉钉号?|旺旺号?|抖音号)号?<is>([a-z0-9][a-z0-9_.:#-]{3,30}[a-z0-9])",
        )
        .when(is_handle),
        Rule::new(
            Account,
            r"(?:\b(?:user ?name|user id|login|nickname|handle|gamertag)|用户名|账号|账户名|昵称|会员名)
            <is>([a-z][a-z0-9_.-]{2,30}[a-z0-9])",
        )
        .when(is_handle),
    ]
}

pub(super) fn with_digits() -> Vec<Rule> {
    vec![
        Rule::new(
            Phone,
            r"(?:\b(?:(?:tele)?phone|mobile|cell|tel|fax|whatsapp|(?:call|text|ring|reach) (?:me|you|us)|my number)
            (?: (?:number|no\.?|back))?(?: (?:at|on))?|电话|手机|座机|联系方式|号码)(?:号码?)?
            <is>(\+?\d(?:[ .-]?\d){6,14}|1[3-9]\d+(?:…|\.\.\.|\*\*)\d*)",
        )
        .when(|phone| !is_everyday(phone)),
    ]
}

/// An id looks like no word, or its label leaves no doubt that it is one.
fn is_handle(handle: &Candidate) -> bool {
    let label = handle.before.trim_end();
    let is_introduced = ["号", "号是", "名是", "称是", "微信是", ":"].iter().any(|end| label.ends_with(end));
    let is_unlike_a_word = handle.digits() > 0 || handle.text.contains(['_', '.']);
    let is_lower_case = !handle.text.bytes().any(|byte| byte.is_ascii_uppercase());
    let stands_alone =
        !handle.after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let is_version =
        handle.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') && handle.text.contains('.');
    (is_unlike_a_word && !is_version) || (is_introduced && is_lower_case && stands_alone && !is_version)
}
