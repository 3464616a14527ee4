//! Access to the inbox. The launch address trades its token for a cookie, without which no page is served.
//!
//! Browsers send a host's cookies to all its ports, such as that of an agent's development server. So the pages lie
//! under a random path, and the cookie is for that path alone.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::{
    extract::{Query, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{Html, IntoResponse, Redirect, Response},
};
use serde::Deserialize;
use subtle::ConstantTimeEq;

use super::lock;

const LOCKED: &str = include_str!("../../../templates/inbox/locked.html");

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub struct Auth {
    port: u16,
    token: String,
    /// Tokens that work once, for addresses that pass through a command line, where others can read them.
    tickets: Mutex<Vec<String>>,
    cookie: String,
    /// The start of every page's path.
    pub path: String,
}

#[derive(Deserialize)]
pub struct Login {
    token: Option<String>,
}

fn random<const BYTES: usize>() -> Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}

fn same(a: &str, b: &str) -> bool {
    a.as_bytes().ct_eq(b.as_bytes()).into()
}

impl Auth {
    pub fn new(port: u16) -> Result<Self> {
        let (cookie, path) = (format!("foreman={}", random::<24>()?), format!("/{}", random::<6>()?));
        Ok(Self { port, token: random::<24>()?, tickets: Mutex::default(), cookie, path })
    }

    /// The launch address, which works for as long as this process lives.
    pub fn address(&self) -> String {
        self.address_with(&self.token)
    }

    pub fn address_for_one_visit(&self) -> Result<String> {
        let ticket = random::<24>()?;
        lock(&self.tickets).push(ticket.clone());
        Ok(self.address_with(&ticket))
    }

    fn address_with(&self, token: &str) -> String {
        format!("http://127.0.0.1:{}/?token={token}", self.port)
    }

    fn accepts_token(&self, token: &str) -> bool {
        same(token, &self.token) || lock(&self.tickets).extract_if(.., |ticket| same(ticket, token)).count() > 0
    }

    /// Why a request is refused, if its host or origin shows that it is not from our own page.
    fn refusal(&self, method: &Method, headers: &HeaderMap) -> Option<&'static str> {
        let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = header("host").unwrap_or_default();
        if !["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", self.port)) {
            return Some("The inbox answers only as 127.0.0.1.");
        }
        let is_ours = match header("origin") {
            Some(origin) => origin == format!("http://{host}"),
            None => method.is_safe(),
        };
        (!is_ours).then_some("The inbox accepts requests only from its own page.")
    }

    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        lines.flat_map(|line| line.split(';')).any(|cookie| same(cookie.trim(), &self.cookie))
    }
}

pub async fn enter(State(auth): State<Arc<Auth>>, Query(login): Query<Login>) -> Response {
    if !login.token.is_some_and(|token| auth.accepts_token(&token)) {
        return locked().await;
    }
    let cookie = format!("{}; Path={}/; HttpOnly; SameSite=Strict", auth.cookie, auth.path);
    ([(header::SET_COOKIE, cookie)], Redirect::to(&format!("{}/inbox", auth.path))).into_response()
}

pub async fn locked() -> Response {
    (StatusCode::UNAUTHORIZED, Html(LOCKED)).into_response()
}

/// Middleware for every route: checks the origin and the cookie, and adds the security headers.
pub async fn guard(State(auth): State<Arc<Auth>>, request: Request, next: Next) -> Response {
    let mut response = match auth.refusal(request.method(), request.headers()) {
        Some(refusal) => (StatusCode::FORBIDDEN, refusal).into_response(),
        None if request.uri().path().starts_with(&auth.path) && !auth.has_cookie(request.headers()) => locked().await,
        None => next.run(request).await,
    };
    let headers = HEADERS.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}
