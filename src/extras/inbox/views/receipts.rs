//! Receipts: for each MCP server, the state of its chain, its latest calls and the changes that wait for `trust`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use askama::Template;
use serde::Deserialize;
use similar::{ChangeTag, TextDiff};

use super::{Frame, link};
use crate::{
    extras::{
        inbox::{
            Inbox,
            reply::{Done, Routes, Shown, action, html},
        },
        mcp::{
            drift::{self, Baseline, Change},
            receipts::audit::{self, Call, ChainState, Depth},
        },
    },
    model::{CallOutcome, Receipt},
    text,
};

/// How many of a session's receipts its card shows.
pub(super) const ON_A_CARD: usize = 100;
/// How many of a server's receipts are listed at a time.
const LISTED: usize = 50;

pub fn routes() -> Routes {
    Routes::new().route("/receipts", html(page)).route("/trust", action(trust))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params {
    /// Only this server is shown.
    server: Option<String>,
    /// Its list begins at the receipt with this number.
    from: Option<u64>,
}

/// The address of a server's receipts, from one of them back.
pub(super) fn address(receipt: &Receipt) -> String {
    link("receipts", [("server", &*receipt.server), ("from", &receipt.number.to_string())])
}

#[derive(Default)]
struct Server {
    /// `None` before the first call.
    chain: Option<ChainState>,
    tools: usize,
    changes: Vec<Change>,
}

impl Server {
    fn problems(&self) -> &[String] {
        self.chain.as_ref().map_or(&[], |chain| &chain.problems)
    }

    /// The ids of its changes, as `trust --only` takes them.
    fn shown_changes(&self) -> String {
        self.changes.iter().map(Change::short_id).collect::<Vec<_>>().join(",")
    }
}

#[derive(Template)]
#[template(path = "inbox/receipts.html")]
struct Page {
    frame: Frame,
    /// Those that need attention first.
    servers: Vec<(String, Server)>,
    receipts: usize,
    broken: usize,
    changed: usize,
    asked: Params,
}

impl Page {
    /// The calls to list, and the one before them, if there is one.
    fn listed<'a>(&self, chain: &'a ChainState) -> (&'a [Call], Option<&'a Call>) {
        let from = chain.calls.iter().rposition(|call| Some(call.receipt.number) == self.asked.from);
        let end = from.map_or(chain.calls.len(), |index| index + 1);
        let (earlier, listed) = chain.calls[..end].split_at(end.saturating_sub(LISTED));
        (listed, earlier.last())
    }
}

/// The words of a value, each with whether the other version lacks it.
fn words(value: &str, other: &Option<String>) -> Vec<(bool, String)> {
    let diff = TextDiff::from_words(other.as_deref().unwrap_or_default(), value);
    let kept = diff.iter_all_changes().filter(|word| word.tag() != ChangeTag::Delete);
    kept.map(|word| (word.tag() == ChangeTag::Insert, word.value().to_owned())).collect()
}

/// The class that colours an outcome.
pub(super) fn tone(outcome: &CallOutcome) -> &'static str {
    match outcome {
        CallOutcome::Ok => "good",
        CallOutcome::InputRequired => "accent",
        CallOutcome::ToolError | CallOutcome::Error => "bad",
        CallOutcome::Cancelled | CallOutcome::Unanswered => "warn",
    }
}

fn page(inbox: &Inbox, asked: Params) -> Result<String> {
    let (home, mut servers) = (&inbox.home, BTreeMap::<String, Server>::new());
    let session_anchors: Vec<_> = inbox
        .repositories()
        .iter()
        .flat_map(|repository| audit::anchors_in_journals(&repository.location, home))
        .collect();
    for chain in audit::audit(home, &session_anchors, Depth::Links)? {
        servers.entry(chain.server.clone()).or_default().chain.replace(chain);
    }
    for baseline in Baseline::all(home)? {
        let server = servers.entry(baseline.server.clone()).or_default();
        (server.tools, server.changes) = (baseline.tools(), baseline.changes());
    }
    let mut servers: Vec<_> = servers.into_iter().collect();
    servers.retain(|(name, _)| asked.server.as_ref().is_none_or(|asked| asked == name));
    servers.sort_by_key(|(_, server)| (server.problems().is_empty(), server.changes.is_empty()));
    let all = || servers.iter().map(|(_, server)| server);
    let page = Page {
        frame: Frame::new(inbox, "receipts"),
        receipts: all().flat_map(|server| &server.chain).map(|chain| chain.receipts).sum(),
        broken: all().filter(|server| !server.problems().is_empty()).count(),
        changed: all().map(|server| server.changes.len()).sum(),
        servers,
        asked,
    };
    Ok(page.render()?)
}

#[derive(Deserialize)]
struct Trusting {
    server: String,
    /// The ids of the changes that the page showed, with commas between them.
    changes: String,
}

fn trust(inbox: &Inbox, Trusting { server, changes }: Trusting) -> Result<Done> {
    ensure!(Baseline::of(&inbox.home, &server)?.is_some(), "that server is no longer known");
    // A server is trusted for every repository, so an agent in any of them could be the one who asks.
    let indexes = inbox.indexes();
    let mut busy = indexes.iter().filter(|(_, index)| index.running().next().is_some());
    busy.try_for_each(|(repository, _)| repository.service()?.require_no_tampering())?;
    let shown: Vec<String> = changes.split(',').map(str::to_owned).collect();
    let trusted = drift::trust(&inbox.home, &server, Some(&shown))?;
    if let Some(card) = &trusted.card {
        for (repository, _) in indexes.iter().filter(|(_, index)| index.rows().any(|row| row.session == *card)) {
            inbox.act(&repository.id, |service| drift::approve_card(service, card))?;
        }
    }
    let mut message = format!("Trusted {} to the tools of {server}.", text::count(trusted.accepted.len(), "change"));
    if !trusted.left.is_empty() {
        message += " It has changed again since, and that is not trusted.";
    }
    Ok(Done { warning: !trusted.left.is_empty(), ..Done::saying(message) })
}
