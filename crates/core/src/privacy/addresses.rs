//! Street addresses and postcodes. A city or a country alone is no address.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    DetailKind::Address,
    rule::{Rule, cue},
};
use crate::text::is_han;

const UNIT: &str = r"(?:apt|apartment|flat|suite|ste|unit|room|floor)\.? ?#?\d{1,5}[a-z]?\b";
/// What may follow a street: a flat, a town, a postcode.
const REST: &str = r"(?: (?-i:[NS][EW]?|[EW])\b)?(?:,? (?:apt|flat|suite|unit)\.? ?#?\d{1,5}[a-z]?\b)?
    (?:, (?:\d{4,5} )?<Word>(?: <Word>)?){0,2}(?: \d{4,6}\b)?";
const NUMERAL: &str = "[0-9一二三四五六七八九十百零]";

pub(super) fn with_digits() -> Vec<Rule> {
    let house = r"\b\d{1,5}[a-z]?(?:[-/]\d{1,4})?,?";
    let name = r"(?:<word>\.?|[nsew]\.?|\d{1,3}(?:st|nd|rd|th))";
    vec![
        Rule::new(
            Address,
            &format!(r"{house} (?:{name} ){{1,3}}(?:street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|crescent|terrace|pkwy|parkway)\b{REST}"),
        )
        .when(|street| !PROSE.is_match(street.text.split(", ").next().unwrap_or_default())),
        // These are everyday words too, and so need their capitals.
        Rule::new(
            Address,
            &format!(
                r"{house} (?:<Word> ){{1,3}}(?-i:Drive|Dr|Way|Court|Ct|Place|Pl|Close|Square|Gardens|Grove|Hill|Park|Circle
                |Loop|Trail|Row|Mews|Walk|Highway|Hwy|Plaza|Nagar|Marg)\b{REST}"
            ),
        )
        .when(|street| !PROSE.is_match(street.text.split(", ").next().unwrap_or_default())),
        Rule::new(
            Address,
            &format!(
                r"(?:{house} (?:rue|avenue|boulevard|chemin|allée|quai) (?:d[eu]s? |la |l')*<word>(?: <Word>)?
                |\b(?:calle|avenida|rua|piazza|viale|plaza|jalan) (?:<word> ){{0,2}}<word>,? \d{{1,4}}\b
                |\b(?-i:Via) (?:<Word> )?<Word>,? \d{{1,3}},
                |(?:<Word> ?)(?:stra(?:ß|ss)e|str\.|weg|platz|gasse|allee|straat|laan|gracht|gatan|vej) ?\d{{1,4}}[a-z]?\b){REST}"
            ),
        ),
        Rule::new(Address, &format!(r"\bp\.? ?o\.? box \d{{1,6}}|\b(?:apt|apartment|flat)\.? ?#?\d{{1,4}}[a-z]?(?:,|$)|\b{UNIT}, \d+"))
            .when(|flat| !flat.before.ends_with("a ")),
        Rule::new(
            Address,
            r"\b(?:[a-z]{1,2}\d[a-z0-9]? \d[abd-hjlnp-uw-z]{2}|(?-i:[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]{2} \d{5}(?:-\d{4})?))\b",
        )
        .when(|code| !MODEL.is_match(code.text)),
        Rule::new(
            Address,
            r"(?:\b(?:zip|post(?:al)?|pin) ?code|\bzip|邮编|邮政编码)<is>([a-z]{0,2}\d[a-z0-9]{2,5}(?: ?\d[a-z]{2})?)\b",
        ),
        Rule::new(
            Address,
            r"\b(?:(?:my|your|delivery|shipping|billing|home|new) address(?: is| to|:)|address(?::| is)|i live (?:at|on))[ :*]+
            (\d{1,5}[a-z]?,? [a-z][^.?!\n]{0,80})",
        ),
    ]
}

pub(super) fn in_words() -> Vec<Rule> {
    let part = format!("(?: ?[a-z]?{NUMERAL}{{1,5}} ?(?:号楼|号院|单元|[号弄巷栋幢座楼层室组]))");
    let room = r"(?: ?\d{3,4}\b)?";
    vec![
        Rule::new(
            Address,
            &format!(
                "<han>{{2}}(?:[路街道巷弄村镇]|胡同)(?:{NUMERAL}段)? ?{NUMERAL}{{1,5}}(?:-\\d+)? ?[号弄巷组]{part}{{0,5}}{room}"
            ),
        )
        .when(|street| !NO_STREET.is_match(street.text) && !street.after.starts_with(['线', '店', '口'])),
        Rule::new(
            Address,
            &format!(
                r"(?:<han>{{2}}(?:小区|花园|公寓|大厦|家园|新村|广场|苑|园|城) ?)?(?:{NUMERAL}{{1,3}}|\b[a-z]) ?(?:号楼|[栋幢]|单元)(?:{part}{{1,4}}{room}| ?\d{{3,4}}\b)
                |<han>{{2}}(?:小区|花园|公寓|大厦|家园|新村|苑) ?(?:[a-z][座栋]|\d{{1,3}}(?:-\d{{1,4}}){{1,2}}|{part}){part}{{0,4}}{room}
                |<han>{{2}}{NUMERAL}期 ?\d{{1,3}}[栋幢]|\d{{1,2}}[舍楼] ?\d{{3,4}}(?:$|[,.。])|\b\d{{3,4}}室"
            ),
        ),
        // With no house number, it takes a district and a place within it.
        Rule::new(Address, "[市省县]<han>{1,6}[区县镇乡]<han>{1,10}(?:[路街村镇苑]|大道|大厦|小区|花园|公寓|大学|学院)")
            .when(|place| !place.text.contains(['的', '有', '和', '能', '在', '到', '是', '或', '等', '及'])),
        Rule::new(
            Address,
            "(?:地址(?:是|:|改成|改为|改到)|我住在?|我家住?在|[寄送]到)[ :]*
            (<han>{2,20}(?:路|街|大道|胡同|大厦|小区|花园|公寓|新村))",
        )
        .when(|place| !place.text.contains(['的', '哪', '我', '你', '您', '这', '那', '还', '不', '了', '在'])),
        Rule::new(
            Address,
            r"\b(?:i live (?:at|on|in)|my address is) ((?:<Word> ){1,3}(?:street|st|road|rd|avenue|ave|lane|drive))\b",
        ),
    ]
}

/// "2 miles down the road" is no address.
static PROSE: LazyLock<Regex> = LazyLock::new(|| {
    cue(
        r" (?:the|a|an|on|in|of|to|for|and|or|my|is|at|off|from|with|by|minutes?|miles?|days?|hours?|inch|speed|[gt]b|usb|hard|flash) ",
    )
});
static MODEL: LazyLock<Regex> = LazyLock::new(|| cue(r"\d(?:[gt]b|hz|nd|rd|th|st)$|^(?:rs|gb|en|rx) "));
/// 知道3号 and 渠道1号 hold a character for a street.
static NO_STREET: LazyLock<Regex> = LazyLock::new(|| cue("^.(?:[知渠通频难味报]道|[线网电思]路)"));

/// Where a Chinese address begins, given where its street does. Masking takes the district too.
pub(super) fn start_with_district(text: &str, street: usize) -> usize {
    const LONGEST_DISTRICT: usize = 20;
    let is_of_district = |&(_, c): &(usize, char)| is_han(c) && !"到在是址成为至往寄送住的了".contains(c);
    let district = text[..street].char_indices().rev().take(LONGEST_DISTRICT).take_while(is_of_district);
    district.last().map_or(street, |(start, _)| start)
}
