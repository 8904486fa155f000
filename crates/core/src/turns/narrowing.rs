//! Things named earlier that a later question may silently be about: "Germany", "the X200".

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{
    clause::{lower, pattern},
    is_follow_up,
    subject::{OF_A_PRODUCT, OF_MONEY, OF_SIGNING_IN, is_general, subjects},
};
use crate::text::fold_script;

static WAY_TO_PAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:paypal|visa|mastercard|amex|american express|(?:apple|google|wechat) pay|alipay|klarna|bitcoin)\b
        |支付宝|微信|花呗|白条|银联",
    )
});

static PLACE_OR_DAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:international(?:ly)?|abroad|overseas|europe|eu|asia|africa|america|usa|uk|england|scotland|ireland|canada
        |mexico|brazil|germany|france|spain|italy|netherlands|switzerland|sweden|norway|poland|russia|turkey|india|china|japan
        |korea|singapore|australia|zealand|alaska|hawaii|london|paris|berlin|(?:mon|tues|wednes|thurs|fri|satur|sun)days?
        |weekends?|holidays?|christmas)\b
        |[国海境]外|国际|跨境|偏远|农村|[美英德法韩泰]国|日本|欧洲|加拿大|澳洲|澳大利亚|新加坡|马来西亚|俄罗斯|港澳|香港|澳门|台湾|台北
        |北京|上海|天津|重庆|[河湖][南北]|[山广][东西]|江[苏西]|浙江|安徽|福建|海南|四川|贵州|云南|陕西|甘肃|青海|辽宁|吉林|黑龙江|内蒙
        |新疆|西藏|宁夏|[广杭苏郑福兰温]州|深圳|成都|武汉|南京|西安|长沙|青岛|厦门|周[末一二三四五六日]|节假日|春节|国庆",
    )
});

/// Read with its case: a capital within a sentence, a code, a kind of customer or service, or a foreign word
/// in Chinese.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[a-z,] ([A-Z][A-Za-z]+)|\b([a-z]+[A-Z][A-Za-z]*|[A-Za-z]*[0-9][A-Za-z0-9]*)|[一-鿿] ?([A-Za-z]{2,})|([A-Za-z]{2,}) ?[一-鿿]
        |(?i:\b(pro|premium|plus|enterprise|business (?:plan|account|customer)|corporate|student|senior|wholesale|bulk|express
        |overnight|refurbished|iphone|ipad|android|ios|windows|mac)s?\b)
        |(企业|学生|儿童|老人|批发|团购|加急|顺丰|预售|二手|生鲜|定制|苹果|安卓|华为|小米|[专业旗舰高级标准基础]{2}版|[黄白]金|钻石|[到往去][一-鿿]{2,3}[省市县国])",
    )
});

/// Written like names, but naming nothing in particular.
const NO_NAMES: [&str; 9] = ["app", "faq", "id", "pin", "sms", "atm", "pdf", "vat", "ok"];

static BRINGS_UP_A_PRODUCT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:tell me (?:more )?about|do you (?:sell|have|carry|stock|make)|in stock|how much (?:is|are)|price of|recommend
        |looking for|to buy)\b|介绍|卖|有货|推荐|多少钱|[想要]买|们有",
    )
});

static RECOMMENDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?i:i(?:'d| would)? (?:recommend|suggest) (?:the|our))\b|推荐您?(?:这|选|购)|[为给向]您推荐")
});
static MODEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Z]+-?[0-9]{2,}"));

/// The question being asked now.
pub(super) struct Question {
    lower: String,
    subjects: HashSet<String>,
    is_of_a_product: bool,
    is_of_money: bool,
    is_of_signing_in: bool,
}

impl Question {
    pub fn read(text: &str) -> Self {
        let subjects = subjects(text);
        Self {
            lower: lower(text),
            is_of_a_product: subjects.iter().any(|word| OF_A_PRODUCT.has(word)),
            is_of_money: subjects.iter().any(|word| OF_MONEY.has(word)),
            is_of_signing_in: subjects.iter().all(|word| OF_SIGNING_IN.has(word)),
            subjects,
        }
    }

    pub fn is_narrowed_by_question(&self, earlier: &str) -> bool {
        let folded = fold_script(earlier);
        let without_payments = WAY_TO_PAY.replace_all(&folded, "-");
        let rest = PLACE_OR_DAY.replace_all(&without_payments, "-");
        let names = NAME.captures_iter(&rest).filter_map(|groups| groups.iter().skip(1).flatten().next());
        (self.is_of_money && self.omits_any(WAY_TO_PAY.find_iter(&folded)))
            || (!self.is_of_signing_in && self.omits_any(PLACE_OR_DAY.find_iter(&folded)))
            || self.omits_any(names)
            || self.is_narrowed_by_plain_words(earlier, &rest)
    }

    /// Answers name many things in passing. Only a product that one puts forward counts.
    pub fn is_narrowed_by_answer(&self, earlier: &str) -> bool {
        let folded = fold_script(earlier);
        RECOMMENDS.is_match(&folded) || (self.is_of_a_product && self.omits_any(MODEL.find_iter(&folded)))
    }

    /// "Mattress" has no capital to give it away, but it is no word that every business hears.
    fn is_narrowed_by_plain_words(&self, earlier: &str, without_names: &str) -> bool {
        let theirs = subjects(without_names);
        theirs.iter().any(|word| !self.subjects.contains(word) && !is_general(word))
            && (self.is_of_a_product
                || !theirs.is_disjoint(&self.subjects)
                || is_follow_up(earlier)
                || (!self.is_of_signing_in && BRINGS_UP_A_PRODUCT.is_match(&lower(earlier))))
    }

    fn omits_any<'a>(&self, names: impl Iterator<Item = regex::Match<'a>>) -> bool {
        // More names than any question repeats are not searched for, which keeps the work linear.
        const MOST_NAMES: usize = 8;
        let names =
            names.map(|name| name.as_str().to_lowercase()).filter(|name| !NO_NAMES.contains(&&**name));
        names.enumerate().any(|(seen, name)| seen >= MOST_NAMES || !self.lower.contains(&name))
    }
}
