//! The versions of a changed picture.
//!
//! An SVG can hold scripts, links and forms. None of them works in an `<img>`, and as everything here is served as an
//! attachment, a browser that is sent to its address saves it and does not open it.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::{
    extract::{Query, State},
    http::header,
    response::IntoResponse,
    routing::get,
};
use serde::Deserialize;

use super::link;
use crate::{
    extras::inbox::{
        Inbox,
        reply::{Routes, blocking},
    },
    model::{Change, FileKind, Oid, Version},
    paths::Parts,
    review::diff::Side,
};

const TYPES: [(&str, &str); 9] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("avif", "image/avif"),
    ("bmp", "image/bmp"),
    ("ico", "image/x-icon"),
    ("svg", "image/svg+xml"),
];

pub fn routes() -> Routes {
    let serve = |State(inbox): State<Arc<Inbox>>, Query(asked)| blocking(move || picture(&inbox, asked));
    Routes::new().route("/image", get(serve))
}

fn media_type(path: &str) -> Option<&'static str> {
    let parts = Parts::of(path);
    TYPES.iter().find(|known| known.0 == parts.extension()).map(|known| known.1)
}

/// The addresses of a picture before and after. Any other file has none.
pub fn addresses(repo: &str, change: &Change) -> Vec<(Side, String)> {
    let address = |(side, version): (Side, Option<Version>)| {
        let id = version.filter(|version| matches!(version.kind, FileKind::Plain | FileKind::Executable))?.id;
        Some((side, link("image", [("repo", repo), ("path", &change.path), ("id", &id.to_string())])))
    };
    let is_shown = media_type(&change.path).is_some() && change.before != change.after;
    [(Side::Old, change.before), (Side::New, change.after)]
        .into_iter()
        .filter(|_| is_shown)
        .filter_map(address)
        .collect()
}

pub fn caption(side: &Side) -> &'static str {
    side.of(("Before", "After"))
}

#[derive(Deserialize)]
struct Params {
    repo: String,
    path: String,
    id: Oid,
}

fn picture(inbox: &Inbox, asked: Params) -> Result<impl IntoResponse + Send + use<>> {
    let media_type = media_type(&asked.path).context("that file is no picture")?;
    let content = inbox.workspace(&asked.repo)?.repo.objects.blob(asked.id).context("it is not on this machine")?;
    Ok(([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, "attachment")], content))
}
