//! Long lists, a page at a time, and the search within them.

use askonce_core::normalise::normalise;
use askonce_engine::Page;
use maud::{Markup, html};

use super::{Icon, empty};
use crate::visit::Visit;

const SIZE: u32 = 25;
const LAST: u32 = 100_000;

pub struct Paging<'a> {
    visit: &'a Visit,
    /// From 1.
    number: u32,
    has_more: bool,
    words: Vec<String>,
}

impl<'a> Paging<'a> {
    pub fn of(visit: &'a Visit) -> Self {
        let number = visit.query.text("page").parse().unwrap_or(1).clamp(1, LAST);
        let words = visit.query.text("q").split_whitespace().map(normalise).collect();
        Self { visit, number, has_more: false, words }
    }

    /// One more than is shown, which tells whether there is a next page.
    pub fn request(&self) -> Page {
        Page { limit: SIZE + 1, offset: (self.number - 1) * SIZE }
    }

    /// Takes the answer to [`Self::request`].
    pub fn shown<T>(&mut self, mut requested: Vec<T>) -> Vec<T> {
        self.has_more = requested.len() > SIZE as usize;
        requested.truncate(SIZE as usize);
        requested
    }

    /// Takes the whole list.
    pub fn cut<T>(&mut self, all: impl IntoIterator<Item = T>) -> Vec<T> {
        let Page { limit, offset } = self.request();
        self.shown(all.into_iter().skip(offset as usize).take(limit as usize).collect())
    }

    /// Whether each word searched for is in one of the texts, whatever its case or width.
    pub fn finds<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> bool {
        self.words.is_empty() || {
            let texts: Vec<String> = texts.into_iter().map(normalise).collect();
            self.words.iter().all(|word| texts.iter().any(|text| text.contains(word)))
        }
    }

    /// For a page with no rows. The arguments are for a list that has none at all.
    pub fn nothing(&self, icon: Icon, headline: &str, advice: &str) -> Markup {
        let t = |english, chinese| self.visit.t(english, chinese);
        if self.number > 1 {
            empty(
                icon,
                t("The list ends before this page", "本页没有内容"),
                t("Go back a page.", "请返回上一页。"),
            )
        } else if self.words.is_empty() {
            empty(icon, headline, advice)
        } else {
            empty(
                Icon::Search,
                t("Nothing matches", "没有匹配的结果"),
                t("Try fewer or other words.", "请换个关键词试试。"),
            )
        }
    }

    pub fn links(&self) -> Markup {
        let (visit, number) = (self.visit, self.number);
        let page = |number| visit.look.here.clone().with("page", number);
        html! {
            @if number > 1 || self.has_more {
                nav.pager aria-label=(visit.t("Pages", "分页")) {
                    span { (visit.t(format!("Page {number}"), format!("第 {number} 页"))) }
                    @if number > 1 { a.button rel="prev" href=(page(number - 1)) { (visit.t("Previous", "上一页")) } }
                    @if self.has_more { a.button rel="next" href=(page(number + 1)) { (visit.t("Next", "下一页")) } }
                }
            }
        }
    }
}
