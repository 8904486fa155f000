//! The form that turns something under review into an FAQ.

use askonce_core::{access::Permission, ids::IntentId, knowledge::Faq, question::Question};
use askonce_engine::Promotion;
use maud::{Markup, html};

use crate::{
    Problem, Result,
    fields::Fields,
    link::Link,
    pages::paths,
    posted::Posted,
    view::{Form, Notice, Screen, Section},
    visit::Visit,
};

/// `promoted` is a generated intent that becomes the FAQ, and so keeps what it has learned.
pub fn folded(visit: &Visit, questions: &[Question], answer: &str, promoted: Option<IntentId>) -> Markup {
    let values = Fields::default()
        .with_questions(questions)
        .with("answer", answer)
        .with_some("intent", promoted)
        .with("back", &visit.look.here);
    html! {
        @if visit.may(Permission::EditContent) {
            details.unfolding {
                summary.button { (visit.t("Make an FAQ", "转为 FAQ")) }
                (form(visit, &values, None))
            }
        }
    }
}

fn form(visit: &Visit, values: &Fields, problem: Option<&Problem>) -> Markup {
    let form = Form::new(visit, values, problem);
    html! {
        form.stack method="post" action=(visit.link(paths::MAKE_FAQ)) {
            (form.secret()) (form.hidden("intent")) (form.hidden("back"))
            .columns { (form.questions_and_answer(4)) }
            .actions {
                button.primary { (visit.t("Save the FAQ", "保存 FAQ")) }
                @if values.has("intent") { small { (visit.t("It keeps the phrasings that it has learned.", "已学到的问法会一并保留。")) } }
            }
        }
    }
}

pub async fn save(Posted(visit, fields): Posted) -> Result {
    visit.require(Permission::EditContent)?;
    Ok(match make(&visit, &fields).await {
        Ok(_) => Link::within_console(fields.text("back")).after(Notice::FaqSaved),
        Err(problem) => Screen::new(&visit, Section::Review, "")
            .titled(visit.t("Make an FAQ", "转为 FAQ"))
            .problem(Some(&problem))
            .show(html! { .card { (form(&visit, &fields, Some(&problem))) } }),
    })
}

async fn make(visit: &Visit, fields: &Fields) -> Result<Faq> {
    let (actor, questions, answer) =
        (visit.caller.actor(), fields.questions()?, fields.text("answer").to_owned());
    Ok(match fields.optional("intent")? {
        Some(intent) => {
            let promotion =
                Promotion { questions: Some(questions), answer: Some(answer), ..Promotion::default() };
            visit.engine.promote(actor, &visit.kb, intent, promotion).await?
        }
        None => visit.engine.create_faq(actor, &visit.kb, Faq::new(questions, answer)).await?,
    })
}
