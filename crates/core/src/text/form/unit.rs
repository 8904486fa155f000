//! Units of measure, and how many of its dimension's smallest unit each one is.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::token::{Kind, Token, text_at};
use crate::text::lexicon::prefixes;

/// Quantities can be equal only within one dimension. A month is no fixed number of days, so it has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dimension {
    /// No unit is given, so it may stand for any.
    Bare,
    Count,
    Rank,
    Seconds,
    WorkingDays,
    Months,
    Clock,
    Morning,
    Afternoon,
    Percent,
    Discount,
    Degrees,
    Grams,
    Millimetres,
    Millilitres,
    Megabytes,
    Yuan,
    Dollars,
    Euros,
    Pounds,
    Yen,
    Rupees,
    /// The letters that make a number a name, as in "S24" and "15 Pro".
    Model(u64),
}

impl Dimension {
    /// Whether two quantities could be rival values of one thing, as 7 days and 7 months are.
    pub fn rivals(self, other: Self) -> bool {
        self == Self::Bare || other == Self::Bare || self.family() == other.family()
    }

    fn family(self) -> Self {
        match self {
            Self::WorkingDays | Self::Months => Self::Seconds,
            Self::Morning | Self::Afternoon => Self::Clock,
            Self::Dollars | Self::Euros | Self::Pounds | Self::Yen | Self::Rupees => Self::Yuan,
            Self::Model(_) => Self::Model(0),
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Unit {
    pub dimension: Dimension,
    pub size: f64,
}

impl Unit {
    pub const fn of(dimension: Dimension) -> Self {
        Self { dimension, size: 1.0 }
    }
}

const NAMES: &[(Dimension, f64, &str)] = &[
    (
        Dimension::Count,
        1.0,
        "time 个 件 次 张 台 只 条 双 份 瓶 盒 包 袋 箱 本 套 位 人 名 部 杯 罐 笔 单 种 款 期 倍 层 楼 级 代 晚 码 号 片 粒 颗 勺 滴",
    ),
    (Dimension::Seconds, 1.0, "second sec 秒 秒钟"),
    (Dimension::Seconds, 60.0, "minute min 分钟"),
    (Dimension::Seconds, 3_600.0, "hour hr h 小时 个小时 钟头 个钟头"),
    (Dimension::Seconds, 86_400.0, "day 天 日"),
    (Dimension::Seconds, 604_800.0, "week wk 周 星期 个星期 礼拜 个礼拜"),
    (Dimension::WorkingDays, 1.0, "workday 工作日 个工作日"),
    (Dimension::Months, 1.0, "month 月 个月"),
    (Dimension::Months, 12.0, "year yr 年 岁 周岁 周年"),
    (Dimension::Clock, 1.0, "oclock 点 点钟"),
    (Dimension::Morning, 1.0, "am"),
    (Dimension::Afternoon, 1.0, "pm"),
    (Dimension::Percent, 1.0, "% percent"),
    (Dimension::Discount, 1.0, "折"),
    (Dimension::Degrees, 1.0, "° ℃ degree 度 摄氏度"),
    (Dimension::Grams, 0.001, "mg 毫克"),
    (Dimension::Grams, 1.0, "g gram 克"),
    (Dimension::Grams, 28.35, "oz ounce 盎司"),
    (Dimension::Grams, 453.6, "lb 磅"),
    (Dimension::Grams, 500.0, "斤"),
    (Dimension::Grams, 1e3, "kg kilo kilogram 公斤 千克"),
    (Dimension::Grams, 1e6, "ton tonne 吨"),
    (Dimension::Millimetres, 1.0, "mm millimetre millimeter 毫米"),
    (Dimension::Millimetres, 10.0, "cm centimetre centimeter 厘米 公分"),
    (Dimension::Millimetres, 25.4, "inch inches 寸 英寸"),
    (Dimension::Millimetres, 304.8, "ft foot feet 英尺"),
    (Dimension::Millimetres, 1e3, "m metre meter 米"),
    (Dimension::Millimetres, 1e6, "km kilometre kilometer 公里 千米"),
    (Dimension::Millimetres, 1_609_344.0, "mile 英里"),
    (Dimension::Millilitres, 1.0, "ml millilitre milliliter 毫升"),
    (Dimension::Millilitres, 1e3, "l litre liter 升"),
    (Dimension::Megabytes, 1.0, "mb megabyte 兆"),
    (Dimension::Megabytes, 1e3, "gb gig gigabyte"),
    (Dimension::Megabytes, 1e6, "tb terabyte"),
    (Dimension::Yuan, 0.1, "毛 角"),
    (Dimension::Yuan, 1.0, "¥ yuan rmb cny 元 块 块钱 人民币"),
    (Dimension::Dollars, 0.01, "cent 美分"),
    (Dimension::Dollars, 1.0, "$ dollar buck usd 美元 美金"),
    (Dimension::Euros, 1.0, "€ euro eur 欧元"),
    (Dimension::Pounds, 1.0, "£ pound quid gbp 英镑"),
    (Dimension::Yen, 1.0, "yen jpy 日元"),
    (Dimension::Rupees, 1.0, "₹ rupee rs inr 卢比"),
];

static UNITS: LazyLock<HashMap<&str, Unit>> = LazyLock::new(|| {
    let named = |&(dimension, size, names): &(_, _, &'static str)| {
        names.split(' ').map(move |name| (name, Unit { dimension, size }))
    };
    NAMES.iter().flat_map(named).collect()
});

/// The currency that `text` names or is the sign of.
pub(super) fn currency(text: &str) -> Option<Unit> {
    UNITS.get(text).copied().filter(|unit| unit.dimension.family() == Dimension::Yuan && unit.size == 1.0)
}

/// The unit that starts at `at`, and the index of the token after it.
pub(super) fn read(tokens: &[Token], at: usize) -> Option<(Unit, usize)> {
    let at = at + usize::from(matches!(text_at(tokens, at), "-" | "多" | "calendar"));
    let token = tokens.get(at)?;
    if token.kind == Kind::Han {
        return prefixes(token.onward)
            .filter_map(|(length, name)| Some((*UNITS.get(name)?, at + length)))
            .last();
    }
    if matches!(token.text, "business" | "working") && text_at(tokens, at + 1).starts_with("day") {
        return Some((Unit::of(Dimension::WorkingDays), at + 2));
    }
    let singular = token.text.strip_suffix('s').filter(|name| name.len() > 1);
    Some((*UNITS.get(token.text).or_else(|| UNITS.get(singular?))?, at + 1))
}
