//! Submitted forms. Neither kind can be had without the session's form secret.

use askonce_engine::Engine;
use askonce_files::limits;
use axum::{
    body::Bytes,
    extract::{
        DefaultBodyLimit, FromRequest, FromRequestParts, Multipart, Request, multipart::MultipartError,
    },
    http::StatusCode,
};

use crate::{
    fields::Fields,
    problem::{Problem, Result},
    visit::Visit,
};

pub const SECRET_FIELD: &str = "csrf";
const MOST_PARTS: usize = 2_000;

pub struct Posted(pub Visit, pub Fields);

pub struct Upload {
    pub visit: Visit,
    pub fields: Fields,
    pub files: Vec<File>,
}

pub struct File {
    /// With its folders, if a folder was chosen.
    pub name: String,
    pub content: Bytes,
}

/// `Hash` compares in constant time.
pub fn check_secret(expected: Option<blake3::Hash>, fields: &Fields) -> Result<()> {
    let sent = blake3::Hash::from_hex(fields.text(SECRET_FIELD)).ok();
    if sent.is_some() && sent == expected { Ok(()) } else { Err(Problem::ForeignForm) }
}

async fn visit(request: Request, engine: &Engine) -> Result<(Visit, Request)> {
    let (mut head, body) = request.into_parts();
    Ok((Visit::from_request_parts(&mut head, engine).await?, Request::from_parts(head, body)))
}

fn unreadable(status: StatusCode) -> Problem {
    if status == StatusCode::PAYLOAD_TOO_LARGE { Problem::TooLarge } else { Problem::ForeignForm }
}

impl FromRequest<Engine> for Posted {
    type Rejection = Problem;

    async fn from_request(request: Request, engine: &Engine) -> Result<Self> {
        let (visit, request) = visit(request, engine).await?;
        let body = Bytes::from_request(request, engine).await.map_err(|fault| unreadable(fault.status()))?;
        let fields = Fields::decode(&body);
        check_secret(visit.form_secret(), &fields)?;
        Ok(Self(visit, fields))
    }
}

impl Upload {
    /// The largest file, and room for the form around it.
    pub const LIMIT: DefaultBodyLimit = DefaultBodyLimit::max(limits::BYTES.most + (1 << 20));
}

impl FromRequest<Engine> for Upload {
    type Rejection = Problem;

    async fn from_request(request: Request, engine: &Engine) -> Result<Self> {
        let (visit, request) = visit(request, engine).await?;
        let mut parts = Multipart::from_request(request, engine).await.map_err(|_| Problem::ForeignForm)?;
        let broken = |fault: MultipartError| unreadable(fault.status());
        let (mut fields, mut files) = (Fields::default(), vec![]);
        for _ in 0..MOST_PARTS {
            let Some(part) = parts.next_field().await.map_err(broken)? else {
                check_secret(visit.form_secret(), &fields)?;
                return Ok(Self { visit, fields, files });
            };
            let field = part.name().unwrap_or_default().to_owned();
            match part.file_name().map(str::to_owned) {
                // A file input that was left empty.
                Some(name) if name.is_empty() => {}
                Some(name) => files.push(File { name, content: part.bytes().await.map_err(broken)? }),
                None => fields.add(&field, part.text().await.map_err(broken)?),
            }
        }
        Err(Problem::TooLarge)
    }
}
