//! The pages of a signed-in operator, and which path leads to which.

mod costs;
mod key;
mod keys;
mod knowledge;
mod overview;
pub mod paths;
mod playground;
mod review;
mod settings;

use askonce_engine::Engine;
use axum::{
    Router,
    routing::{get, post},
};

use self::{
    knowledge::{document, document_import, documents, faq, faq_import, faqs, history},
    paths::*,
    review::{findings, generated, intent, make_faq, unanswered},
    settings::lifecycle,
};
use crate::{link::HOME, posted::Upload};

pub fn routes() -> Router<Engine> {
    Router::new()
        .route(HOME, get(overview::show))
        .route(PLAYGROUND, get(playground::show).post(playground::ask))
        .route(MARK_WRONG, post(playground::mark_wrong))
        .route(FAQS, get(faqs::list))
        .route(EXPORT_FAQS, get(faqs::export))
        .route(FAQ, get(faq::show).post(faq::save))
        .route(DELETE_FAQ, post(faq::delete))
        .route(IMPORT_FAQS, get(faq_import::show).post(faq_import::submit).layer(Upload::LIMIT))
        .route(IMPORT_PROGRESS, get(faq_import::progress))
        .route(DOCUMENTS, get(documents::list))
        .route(EXPORT_DOCUMENT, get(documents::export))
        .route(DOCUMENT, get(document::show).post(document::save))
        .route(DELETE_DOCUMENT, post(document::delete))
        .route(
            IMPORT_DOCUMENTS,
            get(document_import::show).post(document_import::submit).layer(Upload::LIMIT),
        )
        .route(HISTORY, get(history::list))
        .route(BUMP, post(history::bump))
        .route(RESTORE, post(history::restore))
        .route(UNANSWERED, get(unanswered::list))
        .route(DISMISS, post(unanswered::dismiss))
        .route(GENERATED, get(generated::list))
        .route(VOID, post(generated::void))
        .route(FINDINGS, get(findings::list))
        .route(INTENT, get(intent::show))
        .route(UNLEARN, post(intent::unlearn))
        .route(MAKE_FAQ, post(make_faq::save))
        .route(COSTS, get(costs::show))
        .route(COSTS_CSV, get(costs::csv))
        .route(KEYS, get(keys::list))
        .route(REVOKE_KEY, post(keys::revoke))
        .route(KEY, get(key::show).post(key::save))
        .route(SETTINGS, get(settings::show).post(settings::save))
        .route(NEW_KB, get(lifecycle::show_new).post(lifecycle::create))
        .route(DELETE_KB, post(lifecycle::delete))
}
