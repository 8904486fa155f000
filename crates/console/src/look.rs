//! The language and the colours that a browser has chosen.

use std::convert::Infallible;

use axum::{
    extract::{FromRequestParts, RawQuery},
    http::{HeaderMap, header, request::Parts},
    response::{AppendHeaders, IntoResponse},
};

use crate::{cookies, fields::Fields, link::Link, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Theme {
    System,
    Light,
    Dark,
}

#[derive(Clone)]
pub struct Look {
    pub language: Language,
    pub theme: Theme,
    /// The page being shown.
    pub here: Link,
}

impl Language {
    /// Every text stands beside its translation, so that neither can be missing.
    pub fn t<Text>(self, english: Text, chinese: Text) -> Text {
        match self {
            Self::English => english,
            Self::Chinese => chinese,
        }
    }

    pub fn tag(self) -> &'static str {
        self.t("en", "zh-CN")
    }

    pub fn other(self) -> Self {
        self.t(Self::Chinese, Self::English)
    }

    pub fn own_name(self) -> &'static str {
        self.t("English", "中文")
    }

    pub fn from_tag(tag: &str) -> Option<Self> {
        match tag.trim().split(['-', ';']).next()?.to_ascii_lowercase().as_str() {
            "en" => Some(Self::English),
            "zh" => Some(Self::Chinese),
            _ => None,
        }
    }

    /// Browsers list their languages best first.
    fn accepted(request: &HeaderMap) -> Option<Self> {
        request.get(header::ACCEPT_LANGUAGE)?.to_str().ok()?.split(',').find_map(Self::from_tag)
    }
}

impl Theme {
    pub const ALL: [Self; 3] = [Self::System, Self::Light, Self::Dark];

    pub fn word(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Light => "light",
            Self::Dark => "dark",
        }
    }

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|theme| theme.word() == word)
    }
}

impl Look {
    pub fn of(request: &Parts) -> Self {
        let chosen = cookies::LANGUAGE.read(&request.headers).and_then(Language::from_tag);
        Self {
            language: chosen.or_else(|| Language::accepted(&request.headers)).unwrap_or(Language::English),
            theme: cookies::THEME.read(&request.headers).and_then(Theme::from_word).unwrap_or(Theme::System),
            here: Link::within_console(request.uri.path_and_query().map_or("", |it| it.as_str())),
        }
    }

    pub fn in_other_language(&self) -> Link {
        Link::to(paths::LOOK).with("language", self.language.other().tag()).with("back", &self.here)
    }

    pub fn in_theme(&self, theme: Theme) -> Link {
        Link::to(paths::LOOK).with("theme", theme.word()).with("back", &self.here)
    }
}

impl<S: Sync> FromRequestParts<S> for Look {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(request))
    }
}

pub async fn choose(request: HeaderMap, RawQuery(query): RawQuery) -> impl IntoResponse {
    let query = Fields::decode(query.unwrap_or_default().as_bytes());
    let language =
        Language::from_tag(query.text("language")).map(|it| cookies::LANGUAGE.set(it.tag(), &request));
    let theme = Theme::from_word(query.text("theme")).map(|it| cookies::THEME.set(it.word(), &request));
    (AppendHeaders(language.into_iter().chain(theme)), Link::within_console(query.text("back")))
}
