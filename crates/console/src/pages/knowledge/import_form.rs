//! What the imports of FAQs and of documents share: a form that previews first, and the outcome below it.
//!
//! `forms.js` swaps in only the outcome, so the chosen file stays chosen and the gateway keeps nothing between steps.

use askonce_engine::Treatment;
use maud::{Markup, html};

use crate::{
    fields::Fields,
    paths,
    view::{Form, Icon, Tone, badge},
    visit::Visit,
};

/// The name of the button that imports. Without it, a form only previews.
const APPLY: &str = "apply";

pub fn is_preview(fields: &Fields) -> bool {
    !fields.has(APPLY)
}

pub fn form(form: Form, path: &str, controls: Markup, outcome: Markup) -> Markup {
    let (visit, t) = (form.visit, |english, chinese| form.visit.t(english, chinese));
    html! {
        form #import.card.stack method="post" enctype="multipart/form-data" action=(visit.link(path))
            data-progress=(visit.link(paths::IMPORT_PROGRESS)) {
            (form.secret())
            (controls)
            details {
                summary { (t("Characters look wrong?", "出现乱码？")) }
                (form.field("encoding", t("Encoding", "文件编码")).example("gbk")
                    .hint(t("Leave it empty to have it recognised.", "留空则自动识别。")).text())
            }
            .actions {
                button.primary { (t("Preview the changes", "预览变更")) }
                progress hidden aria-label=(t("Progress", "进度")) {}
            }
        }
        div #outcome.stack tabindex="-1" { (outcome) }
    }
}

/// Says what the step did, and offers the next.
pub fn verdict(visit: &Visit, fields: &Fields, changes: usize) -> Markup {
    let t = |english, chinese| visit.t(english, chinese);
    html! {
        @if changes == 0 {
            .alert.good role="status" { (Icon::Check) (t("The knowledge base holds all of this already.", "知识库已包含这些内容，无需变更。")) }
        } @else if is_preview(fields) {
            .alert.wary role="status" {
                span { (t("This is a preview. Nothing has changed yet.", "以下为预览，尚未做任何更改。")) }
                button.primary form="import" name=(APPLY) value="true" { (t("Import now", "确认导入")) }
            }
        } @else {
            .alert.good role="status" {
                (Icon::Check) span { (t("Imported, and in use from now on.", "导入完成，立即生效。")) }
                a href=(visit.link(paths::HISTORY)) { (t("History can undo it", "可在“历史”中撤销")) }
            }
        }
    }
}

pub fn treatment(visit: &Visit, treatment: &Treatment) -> Markup {
    match treatment {
        Treatment::Added => badge(Tone::Good, visit.t("New", "新增")),
        Treatment::Updated => badge(Tone::Wary, visit.t("Changed", "更新")),
        Treatment::Removed => badge(Tone::Bad, visit.t("Removed", "删除")),
    }
}
