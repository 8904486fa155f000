//! The list of keys.

use askonce_engine::{KeySummary, may};
use maud::{Markup, html};

use crate::{
    paths,
    posted::Posted,
    problem::Result,
    view::{Action, Icon, Notice, Screen, Section, Tone, Worded, badge, empty, figures::moment},
    visit::{Global, Visit},
};

pub async fn list(Global(admin): Global<may::Administer>, visit: Visit) -> Result {
    let (keys, t) = (admin.keys(), |english, chinese| visit.t(english, chinese));
    let new =
        html! { a.button.primary href=(visit.link(paths::KEY)) { (Icon::Plus) (t("New key", "新建密钥")) } };
    let lead =
        t("Give each person and each application a key of its own.", "为每位成员和每个应用分配独立的密钥。");
    Ok(Screen::new(&visit, Section::Keys, lead).actions(new).show(html! {
        @if keys.is_empty() {
            (empty(Icon::Key, t("Only the admin key exists", "目前只有管理员密钥"),
                t("Make a server key for your site, and an editor key for each colleague.", "为网站创建服务端密钥，为同事创建编辑密钥。")))
        } @else {
            ul.card.rows { @for key in &keys { (row(&visit, key)) } }
        }
    }))
}

pub async fn revoke(Global(admin): Global<may::Administer>, Posted(visit, fields): Posted) -> Result {
    admin.revoke_key(fields.required("name")?).await?;
    Ok(visit.link(paths::KEYS).after(Notice::Revoked))
}

fn row(visit: &Visit, KeySummary { name, grant, created_at }: &KeySummary) -> Markup {
    let kbs = match &grant.kbs {
        None => visit.t("All knowledge bases", "全部知识库").into(),
        Some(kbs) if kbs.is_empty() => visit.t("No knowledge base", "无知识库").into(),
        Some(kbs) => kbs.iter().map(|kb| kb.as_str()).collect::<Vec<_>>().join(", "),
    };
    let question = visit.t(
        format!("Revoke “{name}”? Whatever uses it stops working at once."),
        format!("吊销“{name}”？使用它的应用和会话将立即失效。"),
    );
    html! {
        li {
            div {
                a.title href=(visit.link(paths::KEY).with("name", name)) { (name) }
                p.muted { (kbs) " · " (moment(visit, created_at.0)) }
            }
            .tags {
                @match grant.expires_at {
                    Some(expiry) if expiry.0 <= jiff::Timestamp::now() => (badge(Tone::Bad, visit.t("Expired", "已过期"))),
                    Some(expiry) => small { (visit.t("Expires ", "到期时间 ")) (moment(visit, expiry.0)) },
                    None => {},
                }
                (badge(Tone::Plain, grant.role.name(visit.look.language)))
                (Action::new(visit, paths::REVOKE_KEY).with("name", name).confirm(question).button("danger", visit.t("Revoke", "吊销")))
            }
        }
    }
}
