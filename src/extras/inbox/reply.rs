//! Turns plain functions into routes. The functions block, so each runs on a thread of its own.

use std::sync::Arc;

use anyhow::Result;
use axum::{
    Json,
    extract::{Query, State},
    http::StatusCode,
    response::{Html, IntoResponse, Response},
    routing::{MethodRouter, get, post},
};
use serde::{Serialize, de::DeserializeOwned};

use super::Inbox;
use crate::{error, secrets, service::Delivery, text};

pub type Routes = axum::Router<Arc<Inbox>>;

/// What an action did, for the page to say.
#[derive(Default, Serialize)]
pub struct Done {
    pub message: String,
    /// It was done, and something about it needs the user's attention.
    pub warning: bool,
    /// The number by which it can be undone.
    pub undo: Option<usize>,
    pub link: Option<String>,
}

impl Done {
    pub fn saying(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// The same, with these sentences added. Any of them makes it a warning.
    pub fn warning_of(self, caveats: impl IntoIterator<Item = String>) -> Self {
        let add = |done: Self, caveat| Self { message: format!("{} {caveat}", done.message), warning: true, ..done };
        caveats.into_iter().fold(self, add)
    }

    /// The same, with what became of the records that are meant for the team.
    pub fn delivered(mut self, deliveries: impl IntoIterator<Item = Delivery>) -> Self {
        for delivery in deliveries {
            let has_failed = matches!(delivery, Delivery::Failed { .. });
            let sentence = format!("{} {delivery}", if has_failed { " But it" } else { "" }).shown();
            self.warning |= has_failed;
            if !self.message.contains(&sentence) {
                self.message += &sentence;
            }
            #[cfg(feature = "github")]
            match crate::extras::github::rerun::after(&delivery) {
                Ok(started) => self.message.extend(started.iter().map(|said| format!(" {said}"))),
                Err(error) => self = self.warning_of([format!("But {}", explain(&error))]),
            }
        }
        self
    }
}

/// Serves a page, or a part of one, for a query.
pub fn html<Q: DeserializeOwned + Send + 'static>(render: fn(&Inbox, Q) -> Result<String>) -> MethodRouter<Arc<Inbox>> {
    get(move |State(inbox): State<Arc<Inbox>>, Query(query)| blocking(move || render(&inbox, query).map(Html)))
}

/// Serves data for a query.
pub fn data<Q: DeserializeOwned + Send + 'static, T: Serialize + Send + 'static>(
    read: fn(&Inbox, Q) -> Result<T>,
) -> MethodRouter<Arc<Inbox>> {
    get(move |State(inbox): State<Arc<Inbox>>, Query(query)| blocking(move || read(&inbox, query).map(Json)))
}

/// Takes a JSON object, as the page makes of a form with `data-action`.
pub fn action<B: DeserializeOwned + Send + 'static>(act: fn(&Inbox, B) -> Result<Done>) -> MethodRouter<Arc<Inbox>> {
    post(move |State(inbox): State<Arc<Inbox>>, Json(body)| blocking(move || act(&inbox, body).map(Json)))
}

pub async fn blocking<T: IntoResponse + Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| Err(panic.into())) {
        Ok(reply) => reply.into_response(),
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, explain(&error)).into_response(),
    }
}

/// The cause of an error, and on further lines the ways forward.
pub fn explain(error: &anyhow::Error) -> String {
    [&*error::cause(error)].into_iter().chain(error::hint(error)).collect::<Vec<_>>().join("\n").shown()
}

/// How templates show text from agents and users, which they also escape.
pub trait Shown {
    /// With secrets masked, and characters that would hide or reorder text spelled out.
    fn shown(&self) -> String;
}

impl Shown for str {
    fn shown(&self) -> String {
        secrets::mask(self).lines().map(text::printable).collect::<Vec<_>>().join("\n")
    }
}
