//! Small pieces that several pages show.

use maud::{Markup, Render, html};

use super::Icon;
use crate::visit::Visit;

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Good,
    Wary,
    Bad,
}

pub fn badge(tone: Tone, text: impl Render) -> Markup {
    let class = match tone {
        Tone::Plain => "plain",
        Tone::Good => "good",
        Tone::Wary => "wary",
        Tone::Bad => "bad",
    };
    html! { span.badge.(class) { (text) } }
}

pub fn stat(label: &str, value: impl Render, note: impl Render) -> Markup {
    html! { .card.stat { h2 { (label) } b { (value) } small { (note) } } }
}

/// The beginning of a long text, for a list.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 160;
    text.char_indices().nth(LONGEST).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Stands where a list would.
pub fn empty(icon: Icon, headline: &str, advice: &str) -> Markup {
    html! { .card.empty { (icon) h2 { (headline) } p { (advice) } } }
}

/// Each is a path and its name.
pub fn tabs(visit: &Visit, current: &str, tabs: &[(&str, &str)]) -> Markup {
    html! {
        nav.tabs aria-label=(visit.t("Pages of this section", "本栏目的页面")) {
            @for &(path, name) in tabs {
                a href=(visit.link(path)) aria-current=[(path == current).then_some("page")] { (name) }
            }
        }
    }
}

/// Loads the same page with `q`.
pub fn search_box(visit: &Visit, label: &str) -> Markup {
    html! {
        form.search role="search" {
            input type="hidden" name="kb" value=(visit.kb);
            (Icon::Search)
            input type="search" name="q" value=(visit.query.text("q")) placeholder=(label) aria-label=(label);
        }
    }
}
