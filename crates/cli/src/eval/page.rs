//! The report as one HTML file that needs nothing else: no script, no font, no request.

use askonce_eval::{Confusion, Label, Report};
use html_escape::encode_text;

use super::summary::{Figures, Summary, percent};

const STYLE: &str = include_str!("page.css");
const SHOWN_CONFUSIONS: usize = 20;
const SHOWN_EXAMPLES: usize = 3;
/// A raw log's labels are whole answers.
const LONGEST_TEXT: usize = 200;

/// The chart's plotting area, inside a view of 760 by 380.
const LEFT: f64 = 64.0;
const RIGHT: f64 = 740.0;
const TOP: f64 = 16.0;
const BOTTOM: f64 = 330.0;

pub fn render(name: &str, summary: &Summary, report: &Report) -> String {
    let name = text(name);
    let (hits, wrong) = (percent(summary.figures.hit_share), percent(summary.figures.wrong_share));
    let (budget, chart, confusions) = (percent(summary.budget), chart(summary, report), confusions(report));
    let verdict = if summary.figures.wrong_share > summary.budget { "over" } else { "within" };
    let notes = joined(summary.notes(), |note| format!("<p class=note>{}</p>", encode_text(&note)));
    let methods = joined(summary.methods(), |(method, Figures { hits, wrong, hit_share, wrong_share })| {
        let (hit_share, wrong_share) = (percent(hit_share), percent(wrong_share));
        format!("<tr><th>{method}<td>{hits}<td>{hit_share}<td>{wrong}<td>{wrong_share}")
    });
    let refusals =
        joined(&summary.refusals, |it| format!("<tr><th><code>{}</code><td>{}", it.reason, it.questions));
    format!(
        r#"<!doctype html>
<html lang=en>
<meta charset=utf-8>
<meta name=viewport content="width=device-width, initial-scale=1">
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<title>askonce eval: {name}</title>
<style>{STYLE}</style>
<h1>askonce eval <span>{name}</span></h1>
<div class=cards>
<p><b>{hits}</b>of the questions were answered from the cache
<p class={verdict}><b>{wrong}</b>of those answers were wrong, {verdict} the budget of {budget}
</div>
<h2>Beside fixed thresholds</h2>
<table class=figures><thead><tr><th>Method<td>Hits<td>Share<td>Wrong<td>Share of hits<tbody>{methods}</table>
{notes}
<h2>Hits against wrong answers</h2>
{chart}
<p class=note>The line is what each fixed cut-off would have served, given what this run had learned by then.
Lower and further right is better.</p>
<h2>Worst confusions</h2>
{confusions}
<h2>Why questions missed</h2>
<table class=figures><thead><tr><th>Reason<td>Questions<tbody>{refusals}</table>
</html>
"#
    )
}

fn chart(summary: &Summary, report: &Report) -> String {
    let highest = summary.methods().iter().map(|(_, it)| it.wrong_share).fold(2.0 * summary.budget, f64::max);
    let step = [0.01, 0.02, 0.05, 0.1].into_iter().find(|step| highest < 6.0 * step).unwrap_or(0.2);
    let steps = (highest / step) as usize + 1;
    let x = |hit_share: f64| (LEFT + (RIGHT - LEFT) * hit_share).round();
    let y = |wrong_share: f64| (BOTTOM - (BOTTOM - TOP) * wrong_share / (step * steps as f64)).round();

    let rows = joined((0..=steps).map(|n| n as f64 * step), |share| {
        let (y, label) = (y(share), 100.0 * share);
        format!(
            r#"<path class="grid" d="M{LEFT} {y}H{RIGHT}"/><text x="{LEFT}" y="{y}" dx="-8" dy="4" text-anchor="end">{label:.0}%</text>"#
        )
    });
    let columns = joined((0..=100).step_by(20), |label| {
        let x = x(f64::from(label) / 100.0);
        format!(r#"<text x="{x}" y="{BOTTOM}" dy="20" text-anchor="middle">{label}%</text>"#)
    });
    let curve =
        joined(report.curve(), |it| format!("{},{} ", x(it.score.hit_share()), y(it.score.wrong_share())));
    let dot = |class: &str, label: &str, figures: Figures| {
        let (x, y) = (x(figures.hit_share), y(figures.wrong_share));
        format!(
            r#"<g class="{class}"><circle cx="{x}" cy="{y}" r="5"/><text x="{x}" y="{y}" dy="-10" text-anchor="middle">{label}</text></g>"#
        )
    };
    let thresholds =
        joined(&summary.fixed_thresholds, |it| dot("fixed", &format!("≥ {:.2}", it.cosine), it.figures));
    let (own, budget) = (dot("own", "askonce", summary.figures), y(summary.budget));
    format!(
        r#"<svg viewBox="0 0 760 380" role="img" aria-label="The wrong share of hits against the share of hits">
{rows}{columns}
<text x="402" y="374" text-anchor="middle">hits</text>
<text transform="translate(14 173) rotate(-90)" text-anchor="middle">wrong, of hits</text>
<path class="budget" d="M{LEFT} {budget}H{RIGHT}"/><text x="{RIGHT}" y="{budget}" dy="-6" text-anchor="end">budget</text>
<polyline class="curve" points="{curve}"/>{thresholds}{own}
</svg>"#
    )
}

fn confusions(report: &Report) -> String {
    let confusions = report.confusions();
    if confusions.is_empty() {
        return "<p>No wrong answer was served.</p>".into();
    }
    joined(confusions.iter().take(SHOWN_CONFUSIONS), |Confusion { asked, served, examples }| {
        let (asked, served) =
            (text(asked.as_ref().map_or("out of scope", Label::as_str)), text(served.as_str()));
        let rows = joined(examples.iter().take(SHOWN_EXAMPLES), |(question, phrasing)| {
            format!("<tr><td>{}<td>{}", text(question), text(phrasing))
        });
        format!(
            "<table class=confusion><thead><tr><th><b>{}×</b> asked: {asked}<th>served: {served}<tbody>{rows}</table>\n",
            examples.len()
        )
    })
}

/// A user's text, for an element's content.
fn text(raw: &str) -> String {
    match raw.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", encode_text(&raw[..end])),
        None => encode_text(raw).into_owned(),
    }
}

fn joined<T>(items: impl IntoIterator<Item = T>, html: impl Fn(T) -> String) -> String {
    items.into_iter().map(html).collect()
}
