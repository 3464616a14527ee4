//! Receipts: for each MCP server, the state of its chain, its latest calls and the changes that wait for `trust`.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;

use super::{Frame, Nothing};
use crate::{
    extras::{
        inbox::{
            Inbox,
            reply::{Routes, Shown, html},
        },
        mcp::{
            drift::{Baseline, Change},
            receipts::audit::{self, ChainState, Depth},
        },
    },
    model::CallOutcome,
    text,
};

/// How many of a session's receipts its card shows.
pub(super) const ON_A_CARD: usize = 100;

pub fn routes() -> Routes {
    Routes::new().route("/receipts", html(page))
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

fn page(inbox: &Inbox, Nothing {}: Nothing) -> Result<String> {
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
    servers.sort_by_key(|(_, server)| (server.problems().is_empty(), server.changes.is_empty()));
    let all = || servers.iter().map(|(_, server)| server);
    let page = Page {
        frame: Frame::new(inbox, "receipts"),
        receipts: all().flat_map(|server| &server.chain).map(|chain| chain.receipts).sum(),
        broken: all().filter(|server| !server.problems().is_empty()).count(),
        changed: all().map(|server| server.changes.len()).sum(),
        servers,
    };
    Ok(page.render()?)
}
