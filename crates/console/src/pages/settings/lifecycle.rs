//! Making and deleting a knowledge base.

use askonce_core::names::KbName;
use askonce_engine::may;
use axum::response::Response;
use maud::html;

use crate::{
    fields::Fields,
    link::Link,
    paths::{self, HOME},
    posted::Posted,
    problem::{Problem, Result},
    view::{Form, Notice, Screen, Section},
    visit::{Global, Kb, Visit},
};

pub async fn show_new(_: Global<may::Administer>, visit: Visit) -> Result {
    Ok(page(&visit, &Fields::default(), None))
}

pub async fn create(_: Global<may::Administer>, Posted(visit, fields): Posted) -> Result {
    let created = async {
        let name: KbName = fields.required("name")?;
        // Saving it again would reset its settings.
        let new = visit.handle::<may::Configure>(&name)?;
        if new.summary().is_ok() {
            return Err(Problem::input("name", visit.t("This name is taken.", "该名称已被使用。")));
        }
        Ok(new.put_settings(Default::default()).await?)
    };
    Ok(match created.await {
        Ok(kb) => Link::to(paths::FAQS).with("kb", kb.name).after(Notice::Created),
        Err(problem) => page(&visit, &fields, Some(&problem)),
    })
}

pub async fn delete(Kb(kb): Kb<may::Configure>, _: Posted) -> Result {
    kb.delete().await?;
    Ok(Link::to(HOME).after(Notice::Deleted))
}

fn page(visit: &Visit, values: &Fields, problem: Option<&Problem>) -> Response {
    let (form, t) = (Form::new(visit, values, problem), |english, chinese| visit.t(english, chinese));
    let lead = t("Each has its own content, cache and settings.", "每个知识库都有独立的内容、缓存和设置。");
    Screen::new(visit, Section::Settings, lead).titled(t("New knowledge base", "新建知识库")).problem(problem).show(html! {
        form.card.stack method="post" action=(visit.link(paths::NEW_KB)) {
            (form.secret())
            (form.field("name", t("Name", "名称")).hint(t("Letters, digits, '-', '_' and '.'.", "可使用文字、数字、“-”、“_”和“.”。")).required().text())
            (form.save_or_cancel(visit.link(HOME)))
        }
    })
}
