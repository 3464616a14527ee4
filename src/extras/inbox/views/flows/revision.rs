//! A revision to read and approve. The page is never redrawn by itself, so that it cannot change under the reader.

use anyhow::{Result, ensure};
use askama::Template;
use serde::Deserialize;

use super::Found;
use crate::{
    error::{self, problem},
    extras::{
        flow::{
            approval::{self, Preview},
            revise::{self, Changes},
            run,
            script::Cli,
        },
        inbox::{
            Inbox,
            highlight::{self, Span},
            reply::{Done, Routes, Shown, action, html},
            views::Frame,
        },
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .route("/revision", html(page))
        .route("/flow-approve", action(approve))
        .route("/flow-assign", action(assign))
}

#[derive(Deserialize)]
struct Params {
    repo: String,
    flow: String,
    /// The current revision if there is none.
    number: Option<usize>,
}

#[derive(Template)]
#[template(path = "inbox/flows/revision.html")]
struct Page {
    frame: Frame,
    found: Found,
    preview: Preview,
    number: usize,
    is_current: bool,
    /// Why a run would be refused.
    obstacle: Option<String>,
    /// Not masked, unlike other text: nothing that an approval lets run may be hidden from its reader.
    source: Vec<Vec<Span>>,
}

fn page(inbox: &Inbox, Params { repo, flow, number }: Params) -> Result<String> {
    let found = Found::load(inbox, &repo, &flow)?;
    let revision = number.map_or_else(|| found.flow.require_current(), |number| found.flow.revision(number))?;
    let lines: Vec<String> = revision.plan.source.lines().map(str::to_owned).collect();
    let mut tokens = highlight::tokens("flow.ts", &lines, 0..lines.len());
    tokens.resize(lines.len(), Vec::new());
    let workspace = found.workspace()?;
    let page = Page {
        obstacle: run::obstacle(&workspace, &flow)?.map(|refusal| error::cause(&refusal)),
        frame: Frame::new(inbox, "flows"),
        preview: Preview::of(&workspace, &found.flow, revision)?,
        number: revision.number,
        is_current: found.flow.current().is_some_and(|current| current.number == revision.number),
        source: lines.iter().zip(tokens).map(|(line, tokens)| highlight::spans(line, &tokens, &[])).collect(),
        found,
    };
    Ok(page.render()?)
}

/// The class of a line of a unified diff, and its text without the sign.
fn signed(line: &str) -> (&'static str, &str) {
    match line.split_at_checked(1) {
        Some(("+", text)) => ("new", text),
        Some(("-", text)) => ("old", text),
        Some((" ", text)) => ("", text),
        _ => ("", line),
    }
}

#[derive(Deserialize)]
struct Approval {
    repo: String,
    flow: String,
    /// The digest of what the page showed.
    seen: String,
}

fn approve(inbox: &Inbox, Approval { repo, flow, seen }: Approval) -> Result<Done> {
    let terms =
        inbox.act(&repo, |_| approval::approve(&Found::load(inbox, &repo, &flow)?.workspace()?, &flow, &seen))?;
    Ok(Done::saying(format!(
        "Approved revision {} for one run. Its cards will still need your review.",
        terms.revision
    )))
}

#[derive(Deserialize)]
struct Assignment {
    repo: String,
    flow: String,
    /// The hash of the revision that the page showed.
    hash: String,
    cli: Cli,
}

/// Chooses the agent for the nodes that have none, which makes a new revision.
fn assign(inbox: &Inbox, Assignment { repo, flow, hash, cli }: Assignment) -> Result<Done> {
    let revised = inbox.act(&repo, |_| {
        let found = Found::load(inbox, &repo, &flow)?;
        let is_shown = found.flow.require_current()?.hash() == hash;
        ensure!(is_shown, problem!("flow {flow} has changed since it was shown"; "reload the page"));
        revise::set(&found.workspace()?, &flow, &Changes { clis: vec![(None, cli)], ..Changes::default() })
    })?;
    Ok(Done::saying(format!("Revision {} assigns {cli}. It is ready for your approval.", revised.revision.number)))
}
