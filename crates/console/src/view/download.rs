//! Sends a file to be saved.

use axum::{
    http::header,
    response::{IntoResponse, Response},
};

pub fn download(name: &str, media_type: &str, content: Vec<u8>) -> Response {
    let encoded =
        url::form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20");
    let disposition = format!("attachment; filename*=UTF-8''{encoded}");
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], content)
        .into_response()
}
