//! Gives a refused request its page.

use std::sync::Arc;

use axum::{
    extract::Request,
    middleware::Next,
    response::{IntoResponse, Response},
};
use maud::html;

use crate::{
    link::Link,
    look::Look,
    paths::{HOME, SIGN_IN},
    problem::Problem,
    view::lone_card,
};

pub async fn render(look: Look, request: Request, next: Next) -> Response {
    let response = next.run(request).await;
    let Some(problem) = response.extensions().get::<Arc<Problem>>() else { return response };
    if matches!(**problem, Problem::SignedOut) {
        return Link::to(SIGN_IN).with("back", &look.here).into_response();
    }
    let language = look.language;
    let content = html! {
        (problem.alert(language))
        .actions {
            a.button.primary href=(HOME) { (language.t("To the console", "返回控制台")) }
            a.button href=(SIGN_IN) { (language.t("Use another key", "更换密钥")) }
        }
    };
    (problem.status(), lone_card(&look, problem.headline(language), content)).into_response()
}
