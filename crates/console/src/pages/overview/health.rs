//! The tiers and breakers, as this instance sees them.

use askonce_core::{outcome::BreakerState, spending::Headroom};
use askonce_engine::{Forced, States};
use maud::{Markup, html};

use crate::{
    view::{Tone, badge, figures::count},
    visit::Visit,
};

pub fn card(visit: &Visit, states: &States) -> Markup {
    let t = |english, chinese| visit.t(english, chinese);
    let up = |is_up| {
        if is_up {
            badge(Tone::Good, t("Working", "正常"))
        } else {
            badge(Tone::Bad, t("Down", "不可用"))
        }
    };
    let breaker = |state| match state {
        BreakerState::Closed => up(true),
        BreakerState::HalfOpen => badge(Tone::Wary, t("Recovering", "恢复中")),
        BreakerState::Open => badge(Tone::Bad, t("Breaker open", "已熔断")),
    };
    let forced = |forced| match forced {
        None => html! {},
        Some(Forced::Open | Forced::Closed) => badge(Tone::Wary, t("Forced", "手动指定")),
        Some(Forced::Downgrade) => badge(Tone::Wary, t("Forced to the smaller model", "已手动降级")),
        Some(Forced::CacheOnly) => badge(Tone::Wary, t("Forced to the cache alone", "已手动设为仅用缓存")),
    };
    html! {
        section.card {
            h2 { (t("Health of this instance", "本实例的运行状况")) }
            dl.facts {
                dt { (t("Database", "数据库")) } dd { (up(states.database_up)) }
                dt { "Redis" } dd { (states.redis_up.map_or(badge(Tone::Plain, t("Not used", "未使用")), up)) }
                dt { (t("Following changes", "变更同步")) } dd { (up(states.in_step)) }
                dt { (t("Embedder", "向量模型")) } dd { (breaker(states.embedder)) }
                @for model in &states.models {
                    dt { (t("Model ", "模型 ")) code { (model.name) } } dd { (forced(model.forced)) (breaker(model.breaker)) }
                }
                @if states.spooled_calls > 0 {
                    dt { (t("Calls waiting to be recorded", "待记账的调用")) } dd { (count(states.spooled_calls)) }
                }
                @for kb in states.kbs.iter().filter(|kb| kb.name == visit.kb) {
                    @if let Some(state) = kb.breaker { dt { (t("Answering service", "自有问答服务")) } dd { (breaker(state)) } }
                    @if kb.forced.is_some() { dt { (t("Misses", "未命中的请求")) } dd { (forced(kb.forced)) } }
                    @if kb.hit_rate_collapsed { dt { (t("Hit rate", "命中率")) } dd { (badge(Tone::Bad, t("Collapsed", "骤降"))) } }
                    @if let Some(budget) = &kb.budget {
                        dt { (t("Spending limits", "支出限额")) }
                        dd {
                            (match budget.headroom {
                                Headroom::Within => badge(Tone::Good, t("Within", "未超出")),
                                Headroom::PastSoft => badge(Tone::Wary, t("Past the soft limit", "已超软限额")),
                                Headroom::PastHard => badge(Tone::Bad, t("Past the hard limit", "已超硬限额")),
                                Headroom::Unpriced => badge(Tone::Bad, t("Cannot be enforced", "无法生效")),
                            })
                        }
                        @if !budget.unpriced_models.is_empty() {
                            dt { (t("Models with no price", "未设置价格的模型")) } dd { code { (budget.unpriced_models.join(", ")) } }
                        }
                    }
                }
            }
        }
    }
}
