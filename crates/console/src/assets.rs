//! Scripts and styles, compiled into the binary.

use std::future::ready;

use askonce_engine::Engine;
use axum::{
    Router,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};

use crate::widget;

macro_rules! joined {
    ($($file:literal),+) => { concat!($(include_str!(concat!("../", $file))),+) };
}

const FILES: &[(&str, &str)] = &[
    (
        "/console/assets/console.css",
        joined!(
            "vendor/uplot/uPlot.min.css",
            "assets/styles/theme.css",
            "assets/styles/frame.css",
            "assets/styles/controls.css",
            "assets/styles/content.css",
            "assets/styles/figures.css"
        ),
    ),
    ("/console/assets/icon.svg", joined!("assets/icon.svg")),
    ("/console/assets/events.js", joined!("assets/events.js")),
    ("/console/assets/sending.js", joined!("assets/sending.js")),
    ("/console/assets/forms.js", joined!("assets/forms.js")),
    ("/console/assets/charts.js", joined!("assets/charts.js")),
    ("/console/assets/playground.js", joined!("assets/playground.js")),
    ("/console/assets/uplot.js", joined!("vendor/uplot/uPlot.iife.min.js")),
    ("/console/assets/uplot-licence.txt", joined!("vendor/uplot/LICENSE")),
    ("/console/assets/shop.css", joined!("assets/styles/shop.css")),
];

pub fn routes() -> Router<Engine> {
    let files = FILES.iter().copied().chain([("/widget.js", widget::SCRIPT.as_str())]);
    files.fold(Router::new(), |router, (path, content)| {
        let tag = format!("\"{:.16}\"", blake3::hash(content.as_bytes()).to_hex().as_str());
        router.route(path, get(move |request: HeaderMap| ready(respond(path, content, &tag, &request))))
    })
}

fn respond(path: &str, content: &'static str, tag: &str, request: &HeaderMap) -> Response {
    let media_type = match path.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::ETAG, tag),
        // Checked on each use, so that an upgrade never mixes old files with new.
        (header::CACHE_CONTROL, "no-cache"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    let known = request.get(header::IF_NONE_MATCH).and_then(|known| known.to_str().ok());
    if known.is_some_and(|known| known.contains(tag)) {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, content).into_response()
    }
}
