//! Making a key, and changing what one may do.

use std::collections::BTreeSet;

use askonce_core::{
    access::{Grant, Permission, Role},
    names::{Actor, KbName},
};
use askonce_engine::{Error, MadeKey, NewKey};
use axum::response::Response;
use maud::html;

use super::paths;
use crate::{
    Problem, Result,
    fields::{Fields, serialized},
    posted::Posted,
    view::{Form, Icon, Notice, Screen, Section, Worded, spending},
    visit::Visit,
};

pub async fn show(visit: Visit) -> Result {
    visit.require(Permission::Administer)?;
    let name: Option<Actor> = visit.query.optional("name")?;
    let grant = match &name {
        Some(name) => {
            visit.engine.keys().into_iter().find(|key| key.name == *name).ok_or(Error::NotFound("key"))?.grant
        }
        None => Grant { role: Role::Server, ..Grant::everything() },
    };
    Ok(page(&visit, name.as_ref(), &to_fields(grant), None))
}

pub async fn save(Posted(visit, fields): Posted) -> Result {
    visit.require(Permission::Administer)?;
    let name: Option<Actor> = visit.query.optional("name")?;
    let saved = async {
        let grant = from_fields(&fields)?;
        if let Some(name) = name.clone() {
            visit.engine.change_key(name, grant).await?;
            return Ok(visit.link(paths::KEYS).after(Notice::Saved));
        }
        let name = fields.text("name").trim().parse().map_err(|fault| Problem::input("name", fault))?;
        Ok(shown_once(&visit, &visit.engine.create_key(NewKey { name, grant }).await?))
    };
    Ok(saved.await.unwrap_or_else(|problem| page(&visit, name.as_ref(), &fields, Some(&problem))))
}

fn to_fields(grant: Grant) -> Fields {
    let Grant { role, kbs, requests_per_minute, misses_per_minute, budget } = grant;
    let fields = kbs.into_iter().flatten().fold(Fields::default(), |fields, kb| fields.with("kbs", kb));
    spending::fill(fields, budget)
        .with("role", serialized(&role))
        .with_some("requests_per_minute", requests_per_minute)
        .with_some("misses_per_minute", misses_per_minute)
}

fn from_fields(fields: &Fields) -> Result<Grant> {
    let kbs: Result<Vec<KbName>, _> = fields.all("kbs").map(str::parse).collect();
    Ok(Grant {
        role: fields.deserialized("role")?,
        kbs: Some(kbs.map_err(|fault| Problem::input("kbs", fault))?).filter(|kbs| !kbs.is_empty()),
        requests_per_minute: fields.optional("requests_per_minute")?,
        misses_per_minute: fields.optional("misses_per_minute")?,
        budget: spending::read(fields)?,
    })
}

fn shown_once(visit: &Visit, made: &MadeKey) -> Response {
    let t = |english, chinese| visit.t(english, chinese);
    Screen::new(visit, Section::Keys, "").titled(made.summary.name.as_str()).show(html! {
        .alert.wary { (Icon::Warning) (t("Copy the key now. It is shown only this once.", "请立即复制密钥，它只显示这一次。")) }
        .card { code #new-key.secret { (made.key) } }
        .actions { a.button.primary href=(visit.link(paths::KEYS)) { (t("Done", "完成")) } }
    })
}

fn page(visit: &Visit, name: Option<&Actor>, values: &Fields, problem: Option<&Problem>) -> Response {
    let (form, t) = (Form::new(visit, values, problem), |english, chinese| visit.t(english, chinese));
    let roles = [
        (
            Role::Server,
            t(
                "Asks, and mints visitors' tokens. Cannot sign in here.",
                "提问、签发访客令牌，不能登录控制台。",
            ),
        ),
        (Role::Editor, t("Looks after content. Sees no costs or settings.", "维护内容，看不到费用和设置。")),
        (Role::ReadOnly, t("Reads content and reports.", "查看内容和报表。")),
        (Role::Admin, t("Does everything.", "拥有全部权限。")),
    ];
    // With those that were deleted, or saving would free the key from its binding.
    let existing = visit.engine.kbs(&visit.caller);
    let kbs: BTreeSet<&str> = existing.iter().map(|kb| kb.name.as_str()).chain(values.all("kbs")).collect();
    let title = name.map_or(t("New key", "新建密钥"), Actor::as_str);
    let lead = t("What it may do, where, and how much.", "它能做什么、用于哪些知识库、限额多少。");
    Screen::new(visit, Section::Keys, lead).titled(title).problem(problem).show(html! {
        form.stack method="post" action=(visit.link(paths::KEY).with_some("name", name)) {
            (form.secret())
            .columns.top {
                .card.stack {
                    @if name.is_none() { (form.field("name", t("Name", "名称")).required().text()) }
                    fieldset.choices {
                        legend { (t("Role", "角色")) }
                        @for (role, hint) in roles {
                            (form.field("role", role.name(visit.look.language)).hint(hint).option("radio", &serialized(&role)))
                        }
                    }
                    fieldset.choices {
                        legend { (t("Knowledge bases", "知识库")) }
                        @for kb in kbs { (form.field("kbs", kb).option("checkbox", kb)) }
                        small { (t("With none ticked, it is for all, and for those made later.", "不勾选则适用于全部知识库，包括以后新建的。")) }
                    }
                }
                .card.stack {
                    h2 { (t("Limits", "限额")) }
                    .columns {
                        (form.field("requests_per_minute", t("Requests a minute", "每分钟请求数")).example(t("Default", "默认")).input("number"))
                        (form.field("misses_per_minute", t("Misses a minute", "每分钟未命中数")).example(t("Default", "默认")).input("number"))
                    }
                    (spending::controls(form))
                }
            }
            (form.save_or_cancel(visit.link(paths::KEYS)))
        }
    })
}
