//! The scripts and styles of `templates/inbox/assets/`, compiled in. Each file is one line of a list here.

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};

/// Names and contents.
type Assets = &'static [(&'static str, &'static str)];

macro_rules! asset {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../templates/inbox/assets/", $name)))
    };
}

/// Every page has these, joined in this order as `shared.css`.
const SHARED_STYLES: Assets = &[
    asset!("base.css"),
    asset!("controls.css"),
    asset!("header.css"),
    asset!("labels.css"),
    asset!("dialogs.css"),
    asset!("palette.css"),
    asset!("toast.css"),
    asset!("tour.css"),
    asset!("diff.css"),
    asset!("files.css"),
];

/// The queue and its cards add these, as `inbox.css`.
#[rustfmt::skip]
const INBOX_STYLES: Assets = &[
    asset!("queue.css"),
    asset!("card.css"),
    asset!("threads.css"),
    asset!("timeline.css"),
];

/// All other pages add these, as `sheets.css`.
#[rustfmt::skip]
const SHEET_STYLES: Assets = &[
    asset!("pages.css"),
    asset!("charts.css"),
    asset!("flows.css"),
    asset!("receipts.css"),
];

/// Each is served under its own name. They are in alphabetical order.
const SCRIPTS: Assets = &[
    asset!("card.js"),
    asset!("commands.js"),
    asset!("comments.js"),
    asset!("diff.js"),
    asset!("dom.js"),
    asset!("drafts.js"),
    asset!("files.js"),
    asset!("locked.js"),
    asset!("main.js"),
    asset!("palette.js"),
    asset!("place.js"),
    asset!("pointer.js"),
    asset!("prove.js"),
    asset!("queue.js"),
    asset!("restore.js"),
    asset!("server.js"),
    asset!("steady.js"),
    asset!("tabs.js"),
    asset!("theme.js"),
    asset!("threads.js"),
    asset!("tour.js"),
];

const ICON: (&str, &str) = asset!("icon.svg");

pub async fn serve(Path(name): Path<String>) -> Response {
    let joined = |styles: Assets| ("text/css; charset=utf-8", styles.iter().map(|style| style.1).collect::<String>());
    let (kind, content) = match name.as_str() {
        "shared.css" => joined(SHARED_STYLES),
        "inbox.css" => joined(INBOX_STYLES),
        "sheets.css" => joined(SHEET_STYLES),
        name if name == ICON.0 => ("image/svg+xml", ICON.1.to_owned()),
        name => match SCRIPTS.iter().find(|script| script.0 == name) {
            Some(script) => ("text/javascript; charset=utf-8", script.1.to_owned()),
            None => return StatusCode::NOT_FOUND.into_response(),
        },
    };
    ([(header::CONTENT_TYPE, kind)], content).into_response()
}
