//! Builds the router and the OpenAPI document from one list, so that no route lacks a permission or a description.

use std::sync::Arc;

use askonce_core::access::Permission;
use axum::{
    Router,
    extract::{Request, State},
    handler::Handler,
    http::Method,
    response::IntoResponse,
    routing::{MethodFilter, on},
};

use crate::{
    arrival::Arrival,
    error::ApiError,
    gateway::{Gateway, Shared},
    openapi::{Described, Document},
    warnings,
};

/// Another name for `tz`, which the document does not list.
const TZ_ALIAS: &str = "time_zone";

#[derive(Default)]
pub struct Table {
    pub router: Router<Arc<Gateway>>,
    pub document: Document,
}

impl Table {
    /// `route` is a method and a path. Without a permission it must be one of the middleware's open paths.
    pub fn add<H, T, Parts>(
        mut self,
        route: &'static str,
        permission: Option<Permission>,
        summary: &str,
        handler: H,
    ) -> Self
    where
        H: Handler<T, Arc<Gateway>> + Described<Parts>,
        T: 'static,
    {
        let (method, path) = route.split_once(' ').expect("a route has a method and a path");
        let method: Method = method.parse().expect("a route's method is one");
        let in_query: Arc<[String]> =
            self.document.add::<H, Parts>(&method, path, permission, summary).into();
        let is_admin = path.starts_with("/admin/");
        let guarded = move |State(gateway): Shared, request: Request| async move {
            if let Err(refusal) = admit(&request, permission) {
                return refusal.into_response();
            }
            let query = request.uri().query().filter(|_| is_admin).unwrap_or_default();
            let names = url::form_urlencoded::parse(query.as_bytes()).map(|(name, _)| name);
            let unknown =
                names.filter(|name| !in_query.iter().any(|known| known == name) && name != TZ_ALIAS);
            let ignored = warnings::not_understood("parameter", unknown);
            let mut response = handler.call(request, gateway).await;
            if response.status().is_success() {
                warnings::attach(&mut response, &ignored);
            }
            response
        };
        let method = MethodFilter::try_from(method).expect("a route's method is a usual one");
        Self { router: self.router.route(path, on(method, guarded)), ..self }
    }
}

fn admit(request: &Request, permission: Option<Permission>) -> Result<(), ApiError> {
    let Some(permission) = permission else { return Ok(()) };
    let arrival = request.extensions().get::<Arrival>();
    Ok(arrival
        .ok_or_else(|| ApiError::internal("an open path needs a permission"))?
        .caller
        .require(permission)?)
}
