//! The pages. Each module has its routes, and its templates in `templates/inbox/`.
//!
//! A page extends `base.html`, whose script acts on three attributes:
//! - A form with `data-action="ROUTE"` is sent as JSON, and the page is then redrawn.
//! - `<main data-live>` is redrawn every second; with `="changes"`, only when a card has changed.
//! - An element with `data-src` is replaced by what that address serves, once it comes into view.

mod attention;
pub mod branch;
mod card;
mod changes;
mod diff;
mod file_tree;
mod filters;
#[cfg(feature = "flow")]
mod flows;
mod image;
mod insights;
mod past;
mod queue;
mod receipts;
mod settings;
mod threads;
mod timeline;
mod waits;

use serde::Deserialize;

use super::{
    Counts, Inbox,
    reply::{Routes, data, explain},
};
use crate::store::preferences::Preferences;

/// Each page's path, its title, and the key that leads there after `g`.
const PAGES: &[(&str, &str, &str)] = &[
    ("inbox", "Inbox", "i"),
    ("waits", "Waits", "w"),
    #[cfg(feature = "flow")]
    ("flows", "Flows", "f"),
    ("insights", "Insights", "n"),
    ("receipts", "Receipts", "r"),
    ("settings", "Settings", "s"),
];

pub fn routes() -> Routes {
    let routes = Routes::new()
        .route("/pulse", data(|inbox, Nothing {}| Ok(inbox.version())))
        .merge(queue::routes())
        .merge(card::routes())
        .merge(branch::routes())
        .merge(changes::routes())
        .merge(diff::routes())
        .merge(image::routes())
        .merge(timeline::routes())
        .merge(threads::routes())
        .merge(waits::routes())
        .merge(attention::routes())
        .merge(super::prove::routes())
        .merge(insights::routes())
        .merge(receipts::routes())
        .merge(settings::routes());
    #[cfg(feature = "flow")]
    let routes = routes.merge(flows::routes());
    routes
}

/// A query without fields.
#[derive(Deserialize)]
struct Nothing {}

/// What `base.html` shows around a page.
struct Frame {
    path: &'static str,
    version: String,
    counts: Counts,
    /// Errors that keep cards or alerts from reaching the user.
    troubles: Vec<String>,
}

impl Frame {
    fn new(inbox: &Inbox, path: &'static str) -> Self {
        let unreadable = inbox.repositories().into_iter().filter(|repository| repository.version() > 0);
        let unreadable = unreadable.filter_map(|repository| {
            Some(repository.index().err()?.context(format!("{} cannot be read", repository.name)))
        });
        let troubles =
            Preferences::load(&inbox.home).err().into_iter().chain(unreadable).map(|error| explain(&error)).collect();
        Self { path, version: inbox.version(), counts: inbox.counts(), troubles }
    }

    fn pages(&self) -> &'static [(&'static str, &'static str, &'static str)] {
        PAGES
    }

    fn title(&self) -> &'static str {
        PAGES.iter().find(|page| page.0 == self.path).map_or("", |page| page.1)
    }
}

/// A relative address.
fn link<'a>(path: &str, fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let fields = fields.into_iter().filter(|field| !field.1.is_empty());
    format!("{path}?{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish())
}

/// The inbox with a session's card open.
fn card_link(repo: &str, session: &str) -> String {
    link("inbox", [("repo", repo), ("session", session)])
}
