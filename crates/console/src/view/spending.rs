//! The spending limits, which keys and knowledge bases both have.

use askonce_core::spending::SpendingLimits;
use maud::{Markup, html};

use super::{Form, Icon};
use crate::{
    fields::{Fields, serialized},
    problem::Result,
};

pub fn fill(fields: Fields, limits: SpendingLimits) -> Fields {
    let SpendingLimits { daily_soft, daily_hard, monthly_soft, monthly_hard } = limits;
    fields
        .with("daily_soft", serialized(&daily_soft))
        .with("daily_hard", serialized(&daily_hard))
        .with("monthly_soft", serialized(&monthly_soft))
        .with("monthly_hard", serialized(&monthly_hard))
}

pub fn read(fields: &Fields) -> Result<SpendingLimits> {
    Ok(SpendingLimits {
        daily_soft: fields.deserialized("daily_soft")?,
        daily_hard: fields.deserialized("daily_hard")?,
        monthly_soft: fields.deserialized("monthly_soft")?,
        monthly_hard: fields.deserialized("monthly_hard")?,
    })
}

pub fn controls(form: Form) -> Markup {
    let t = |english, chinese| form.visit.t(english, chinese);
    let limit = |name, label| form.field(name, label).example(t("None", "不限")).text();
    let unpriced = form.visit.engine.admin().unpriced_models();
    html! {
        @if !unpriced.is_empty() {
            .alert.wary {
                (Icon::Warning)
                (t("Limits cannot count or stop calls to a model with no price: ", "限额无法统计或阻止对未设置价格的模型的调用："))
                (unpriced.join(", "))
            }
        }
        .columns {
            (limit("daily_soft", t("Soft limit a day", "每日软限额")))
            (limit("daily_hard", t("Hard limit a day", "每日硬限额")))
        }
        .columns {
            (limit("monthly_soft", t("Soft limit a month", "每月软限额")))
            (limit("monthly_hard", t("Hard limit a month", "每月硬限额")))
        }
        small {
            (t("In the currency of the prices. Past a soft limit, misses go to the smaller model; past a hard one, only the cache answers.",
               "单位与模型价格的币种一致。超过软限额后改用小模型，超过硬限额后只用缓存回答。"))
        }
    }
}
