//! Builds the router and the list of its routes together, so that none can be left out of a check.

use askonce_engine::Engine;
use axum::{
    Router,
    handler::Handler,
    routing::{MethodRouter, get, post},
};

#[derive(Default)]
pub struct Table {
    pub router: Router<Engine>,
    /// Each is a method and a path.
    pub routes: Vec<String>,
}

impl Table {
    pub fn get<T: 'static>(self, path: &str, page: impl Handler<T, Engine>) -> Self {
        self.add("GET", path, get(page))
    }

    pub fn post<T: 'static>(self, path: &str, action: impl Handler<T, Engine>) -> Self {
        self.add("POST", path, post(action))
    }

    fn add(mut self, method: &str, path: &str, handler: MethodRouter<Engine>) -> Self {
        self.routes.push(format!("{method} {path}"));
        Self { router: self.router.route(path, handler), ..self }
    }
}
