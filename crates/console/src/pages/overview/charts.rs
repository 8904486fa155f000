//! The figures over time. They travel in an attribute, and `charts.js` draws them.

use std::time::Duration;

use askonce_core::outcome::Tier;
use askonce_engine::UsageReport;
use maud::{Markup, html};
use serde::Serialize;

use super::{
    period::{Period, Step},
    traffic::Traffic,
};
use crate::{
    view::{Worded, figures::currency_sign},
    visit::Visit,
};

#[derive(Serialize)]
struct Chart<'a> {
    shape: Shape,
    labels: Vec<&'a str>,
    prefix: &'a str,
    suffix: &'a str,
    series: Vec<Series>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Stacked,
    Lines,
}

#[derive(Serialize)]
struct Series {
    name: &'static str,
    /// A custom property of the theme.
    colour: &'static str,
    values: Vec<Option<f64>>,
}

/// `beside` stands next to the first chart.
pub fn all(visit: &Visit, report: &UsageReport, period: Period, steps: &[Step], beside: Markup) -> Markup {
    let within = |step: &Step| {
        Traffic::of(report.rows.iter().filter(|row| row.group[&period.dimension()] == step.group))
    };
    let traffic: Vec<Traffic> = steps.iter().map(within).collect();
    let series = |name, colour, value: &dyn Fn(&Traffic) -> Option<f64>| Series {
        name,
        colour,
        values: traffic.iter().map(value).collect(),
    };
    let card = |title: &str, shape, (prefix, suffix), series| {
        let labels = steps.iter().map(|step| step.label.as_str()).collect();
        let chart = serde_json::json!(Chart { shape, labels, prefix, suffix, series });
        html! { section.card { h2 { (title) } .chart data-chart=(chart) role="img" aria-label=(title) {} } }
    };
    let of_tier = |&tier: &Tier| {
        series(tier.name(visit.look.language), tier.word(), &|it| Some(it.in_tier(tier) as f64))
    };
    let millis = |time: Duration| time.as_secs_f64() * 1000.0;
    let sign = currency_sign(&report.currency);
    let amounts = vec![
        series(visit.t("Net saving", "净节省"), "good", &|it| Some(it.saved.units())),
        series(visit.t("Spend", "支出"), "coalesced", &|it| Some(it.cost.units())),
    ];
    let latencies = vec![
        series(visit.t("Hits", "命中"), "memory", &|it| it.hit_latency().map(millis)),
        series(visit.t("Origin", "回源"), "origin", &|it| it.origin_latency().map(millis)),
    ];
    let tiers = Tier::ALL.iter().map(of_tier).collect();
    html! {
        .columns.lopsided {
            (card(visit.t("Answers by tier", "各层回答数"), Shape::Stacked, ("", ""), tiers))
            (beside)
        }
        .columns {
            (card(visit.t("Saving and spend", "节省与支出"), Shape::Lines, (&sign, ""), amounts))
            (card(visit.t("Mean latency", "平均耗时"), Shape::Lines, ("", " ms"), latencies))
        }
        script src="/console/assets/uplot.js" defer {}
        script type="module" src="/console/assets/charts.js" {}
    }
}
