//! The queue: the cards of all repositories, worst first.

use std::sync::Arc;

use anyhow::Result;
use askama::Template;
use serde::Deserialize;

use super::{Frame, card_link};
use crate::{
    extras::inbox::{
        Inbox,
        reply::{Routes, Shown, explain, html},
        repo_cache::RepoCache,
        verdicts::ShownCard,
    },
    model::ReviewState,
    repo::main_line::USUAL_NAMES,
    review::{CardSummary, index::Index, query::Query},
    text, words,
};

/// How many rows come at first, and with each request for more.
const PAGE: usize = 50;
/// How many cards are listed for approval at once.
const BULK: usize = 200;

/// How many branches are offered above the rows.
const BRANCHES: usize = 5;

const TABS: [(&str, &str, Option<ReviewState>); 4] = [
    ("", "To review", Some(ReviewState::Pending)),
    ("flagged", "Flagged", Some(ReviewState::Flagged)),
    ("approved", "Approved", Some(ReviewState::Approved)),
    ("all", "All", None),
];

pub fn routes() -> Routes {
    Routes::new().route("/inbox", html(page)).route("/bulk", html(bulk))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params {
    q: String,
    tab: String,
    pages: usize,
}

struct Entry<'a> {
    repository: &'a RepoCache,
    index: &'a Index,
    row: &'a CardSummary,
}

impl Entry<'_> {
    fn title(&self) -> String {
        super::card::title(self.index.task(self.row), &self.row.paths, &self.row.session)
    }

    fn link(&self) -> String {
        card_link(&self.repository.id, &self.row.session)
    }

    fn is_low_risk(&self) -> bool {
        self.row.waits_as(ReviewState::Pending) && self.index.is_routine(self.row)
    }
}

fn search<'a>(indexes: &'a [(Arc<RepoCache>, Arc<Index>)], query: &Query) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for (repository, index) in indexes {
        entries.extend(query.find(&repository.location, index).into_iter().map(|row| Entry { repository, index, row }));
    }
    entries.sort_by_key(|entry| entry.row.rank());
    entries
}

/// The first few side branches that these cards were last on.
fn branches(entries: &[Entry]) -> Vec<(String, String)> {
    let mut found: Vec<(String, String)> = Vec::new();
    for Entry { repository, row, .. } in entries {
        let name = row.branches.last().filter(|name| !words::listed(USUAL_NAMES, name));
        let branch = name.map(|name| (name.clone(), super::branch::link(&repository.id, name)));
        let branch = branch.filter(|branch| found.len() < BRANCHES && !found.contains(branch));
        found.extend(branch);
    }
    found
}

struct Tab {
    name: &'static str,
    title: &'static str,
    count: usize,
}

#[derive(Template)]
#[template(path = "inbox/queue.html")]
struct Page<'a> {
    frame: Frame,
    asked: &'a Params,
    /// Why the search cannot be read.
    fault: Option<String>,
    tabs: Vec<Tab>,
    tab: &'static str,
    entries: Vec<Entry<'a>>,
    more: usize,
    /// How many cards the search finds in any tab.
    matches: usize,
    low_risk: usize,
    repositories: usize,
    has_cards: bool,
    /// The side branches of the listed cards, each with the address of its own card.
    branches: Vec<(String, String)>,
}

fn page(inbox: &Inbox, asked: Params) -> Result<String> {
    // The version is read first, so that a change during the search makes the page redraw.
    let frame = Frame::new(inbox, "inbox");
    let (indexes, query) = (inbox.indexes(), Query::parse(&asked.q, &inbox.home));
    let mut entries = query.as_ref().map(|query| search(&indexes, query)).unwrap_or_default();
    let holds = |state: Option<ReviewState>, entry: &Entry| match state {
        Some(ReviewState::Pending) => entry.row.needs_review(),
        state => state.is_none_or(|state| entry.row.waits_as(state)),
    };
    let tabs = TABS.map(|(name, title, state)| Tab {
        name,
        title,
        count: entries.iter().filter(|entry| holds(state, entry)).count(),
    });
    let name = if query.as_ref().is_ok_and(Query::names_review) { "all" } else { &asked.tab };
    let (tab, _, state) = TABS.into_iter().find(|tab| tab.0 == name).unwrap_or(TABS[0]);
    let matches = entries.len();
    entries.retain(|entry| holds(state, entry));
    let low_risk = entries.iter().filter(|entry| entry.is_low_risk()).count();
    let more = entries.split_off(entries.len().min(asked.pages.max(1).saturating_mul(PAGE))).len();
    let page = Page {
        branches: branches(&entries),
        frame,
        asked: &asked,
        fault: query.err().map(|error| explain(&error)),
        tabs: tabs.into(),
        tab,
        entries,
        more,
        matches,
        low_risk,
        repositories: indexes.len(),
        has_cards: indexes.iter().any(|(_, index)| index.rows().next().is_some()),
    };
    Ok(page.render()?)
}

#[derive(Template)]
#[template(path = "inbox/bulk.html")]
struct Bulk<'a> {
    /// Each with the state in which it is listed.
    cards: Vec<(&'a Entry<'a>, String)>,
    more: usize,
}

fn bulk(inbox: &Inbox, asked: Params) -> Result<String> {
    let indexes = inbox.indexes();
    let mut entries = search(&indexes, &Query::parse(&asked.q, &inbox.home)?);
    entries.retain(Entry::is_low_risk);
    let more = entries.split_off(entries.len().min(BULK)).len();
    entries.sort_by_key(|entry| &entry.repository.id);
    let mut cards = Vec::new();
    for entries in entries.chunk_by(|a, b| a.repository.id == b.repository.id) {
        // A repository that has just been moved hides no other.
        let Ok(workspace) = inbox.workspace(&entries[0].repository.id) else { continue };
        for entry @ Entry { repository, index, row } in entries {
            cards.push((entry, ShownCard::json(&repository.id, &index.card(&workspace, row)?)?));
        }
    }
    Ok(Bulk { cards, more }.render()?)
}
