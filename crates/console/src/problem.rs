//! Why a page or an action was refused, in words.

use std::{fmt::Display, sync::Arc};

use askonce_engine::Error;
use askonce_files::limits;
use axum::{
    Extension,
    extract::Request,
    http::StatusCode,
    middleware::Next,
    response::{IntoResponse, Response},
};
use maud::{Markup, html};

use crate::{
    link::{HOME, Link},
    look::{Language, Look},
    sign_in,
    view::{Icon, lone_card},
};

#[derive(Debug)]
pub enum Problem {
    SignedOut,
    /// It lacks the form secret, or is no form of ours.
    ForeignForm,
    NoSuchPage,
    TooLarge,
    Engine(Error),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl Problem {
    pub fn input(field: &'static str, fault: impl Display) -> Self {
        Error::Invalid { param: Some(field), message: fault.to_string() }.into()
    }

    /// The form's field that is at fault.
    pub fn field(&self) -> Option<&'static str> {
        if let Self::Engine(Error::Invalid { param, .. }) = self { *param } else { None }
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Self::SignedOut => StatusCode::UNAUTHORIZED,
            Self::ForeignForm | Self::Engine(Error::Forbidden(_)) => StatusCode::FORBIDDEN,
            Self::NoSuchPage | Self::Engine(Error::NotFound(_) | Error::UnknownKb(_)) => {
                StatusCode::NOT_FOUND
            }
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Engine(Error::Invalid { .. } | Error::UnknownModel(_)) => StatusCode::BAD_REQUEST,
            Self::Engine(Error::Conflict(_)) => StatusCode::CONFLICT,
            Self::Engine(Error::RateLimited { .. }) => StatusCode::TOO_MANY_REQUESTS,
            Self::Engine(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    fn headline(&self, language: Language) -> &'static str {
        let (english, chinese) = match self.status() {
            _ if matches!(self, Self::ForeignForm) => ("This form has expired", "表单已失效"),
            StatusCode::UNAUTHORIZED => ("That key does not open the console", "该密钥无法登录控制台"),
            StatusCode::FORBIDDEN => ("Your key does not allow this", "当前密钥没有此权限"),
            StatusCode::NOT_FOUND => ("That was not found", "未找到该内容"),
            StatusCode::PAYLOAD_TOO_LARGE => ("That is too large", "内容过大"),
            StatusCode::BAD_REQUEST => ("Check what you entered", "请检查提交的内容"),
            StatusCode::CONFLICT => ("That clashes with what is there", "与现有内容冲突"),
            StatusCode::TOO_MANY_REQUESTS => ("Too many requests", "请求过于频繁"),
            _ => ("That did not work just now", "暂时无法完成"),
        };
        language.t(english, chinese)
    }

    fn detail(&self, language: Language) -> String {
        let (mib, t) =
            (limits::BYTES.most >> 20, |english, chinese| String::from(language.t(english, chinese)));
        match self {
            Self::SignedOut => t("Use an admin, editor or read-only key.", "请使用管理员、编辑或只读密钥。"),
            Self::ForeignForm => t("Load the page again, and send it once more.", "请刷新页面后重新提交。"),
            Self::TooLarge => language.t(
                format!("An upload may have {mib} MiB. Send it in parts."),
                format!("每次最多上传 {mib} MiB，请分批提交。"),
            ),
            Self::NoSuchPage | Self::Engine(Error::NotFound(_) | Error::UnknownKb(_)) => {
                t("It may have been deleted, or the address is wrong.", "它可能已被删除，或地址有误。")
            }
            Self::Engine(Error::Forbidden(_)) => {
                t("Ask an administrator for a key that does.", "请向管理员申请具有相应权限的密钥。")
            }
            // These can name hosts and queries, which are for the log.
            Self::Engine(error @ (Error::Store(_) | Error::Embedder(_) | Error::Provider(_))) => {
                tracing::warn!(%error, "a request of the console failed");
                t(
                    "The database or a model is not answering. Try again shortly.",
                    "数据库或模型没有响应，请稍后重试。",
                )
            }
            Self::Engine(error) => error.to_string(),
        }
    }

    pub fn alert(&self, language: Language) -> Markup {
        html! {
            .alert.bad role="alert" {
                (Icon::Warning)
                div { strong { (self.headline(language)) } p.sentence { (self.detail(language)) } }
            }
        }
    }
}

/// Its page is made by [`render`], which knows the language.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status(), Extension(Arc::new(self))).into_response()
    }
}

pub async fn render(look: Look, request: Request, next: Next) -> Response {
    let response = next.run(request).await;
    let Some(problem) = response.extensions().get::<Arc<Problem>>() else { return response };
    if matches!(**problem, Problem::SignedOut) {
        return Link::to(sign_in::PATH).with("back", &look.here).into_response();
    }
    let language = look.language;
    let content = html! {
        (problem.alert(language))
        .actions {
            a.button.primary href=(HOME) { (language.t("To the console", "返回控制台")) }
            a.button href=(sign_in::PATH) { (language.t("Use another key", "更换密钥")) }
        }
    };
    (problem.status(), lone_card(&look, problem.headline(language), content)).into_response()
}
