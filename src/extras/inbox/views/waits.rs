//! Waits: what each one watches and where it stands, and the actions that need a person.

use anyhow::{Result, ensure};
use askama::Template;
use serde::Deserialize;

use super::{Frame, card_link};
use crate::{
    error::problem,
    extras::{
        inbox::{
            Inbox,
            reply::{Done, Routes, Shown, action, explain, html},
        },
        wait::{Slot, Wait, WaitStore, approval, deliver},
    },
    model::WaitOutcome,
    review::Workspace,
    service::Service,
    text,
};

/// How many finished waits are shown at first.
const FINISHED: usize = 20;

pub fn routes() -> Routes {
    Routes::new()
        .route("/waits", html(page))
        .route("/waits/approve", action(approve))
        .route("/waits/stop", action(stop))
}

#[derive(Template)]
#[template(path = "inbox/waits.html")]
struct Page {
    frame: Frame,
    open: Vec<Row>,
    finished: Vec<Row>,
    /// How many more have finished.
    earlier: usize,
}

#[derive(Deserialize)]
struct Params {
    #[serde(default)]
    all: bool,
}

struct Row {
    repo: String,
    repo_name: String,
    wait: Wait,
    approved_by: Option<String>,
    /// The card of the session that began it.
    card: Option<String>,
}

impl Row {
    fn tone(&self) -> &'static str {
        match self.wait.outcome() {
            WaitOutcome::Met => "good",
            WaitOutcome::Failed => "bad",
            WaitOutcome::Waiting if !self.wait.stalled => "accent",
            WaitOutcome::Waiting | WaitOutcome::Held | WaitOutcome::TimedOut => "warn",
            WaitOutcome::Stopped => "",
        }
    }

    fn offers_approval(&self) -> bool {
        let runs_anyway = self.wait.contract().action.as_ref().is_some_and(|action| action.reversible);
        self.approved_by.is_none() && self.wait.approvable().is_ok() && (self.wait.held.is_some() || !runs_anyway)
    }
}

fn page(inbox: &Inbox, Params { all }: Params) -> Result<String> {
    let (mut frame, mut rows) = (Frame::new(inbox, "waits"), Vec::new());
    for repository in inbox.repositories() {
        let row = |wait: Wait| Row {
            repo: repository.id.clone(),
            repo_name: repository.name.clone(),
            approved_by: wait.done.is_none().then(|| wait.approval(&inbox.home)).flatten().map(|given| given.reviewer),
            card: wait.sessions.first().map(|session| card_link(&repository.id, session)),
            wait,
        };
        match WaitStore::of(repository.location.clone()).all() {
            Ok(waits) => rows.extend(waits.into_iter().map(row)),
            Err(error) => frame.troubles.push(explain(&error)),
        }
    }
    let (mut open, mut finished): (Vec<Row>, Vec<Row>) = rows.into_iter().partition(|row| row.wait.done.is_none());
    // By start alone, so that neither a new wait nor a change of state moves another's buttons.
    open.sort_by_key(|row| row.wait.started);
    finished.sort_by_key(|row| std::cmp::Reverse(row.wait.updated));
    let earlier = if all { 0 } else { finished.split_off(finished.len().min(FINISHED)).len() };
    Ok(Page { frame, open, finished, earlier }.render()?)
}

/// A wait as the page showed it.
#[derive(Deserialize)]
struct ShownWait {
    repo: String,
    name: String,
    id: String,
    contract: String,
}

impl ShownWait {
    fn change(&self, inbox: &Inbox, change: impl FnOnce(&Workspace, &Slot, &Wait) -> Result<Wait>) -> Result<Wait> {
        inbox.act(&self.repo, |Service { workspace, .. }| {
            let store = WaitStore::of(workspace.repo.location.clone());
            let slot = store.slot(&self.name)?;
            let wait = slot.wait()?;
            ensure!(
                wait.start.id == self.id && wait.start.contract_hash() == self.contract,
                problem!("that wait was replaced since you looked"; "read the new one first")
            );
            let changed = change(workspace, &slot, &wait)?;
            deliver::publish(&slot, &workspace.home).map(|()| changed)
        })
    }
}

fn approve(inbox: &Inbox, seen: ShownWait) -> Result<Done> {
    let wait = seen.change(inbox, |workspace, slot, wait| {
        approval::approve(slot, wait, &workspace.home, workspace.repo.identity())
    })?;
    Ok(Done::saying(match wait.outcome() {
        WaitOutcome::Held => format!("Approved. The action runs on: git foreman await resume {}", wait.name),
        _ => "Approved. The action runs at a good trigger.".to_owned(),
    }))
}

fn stop(inbox: &Inbox, seen: ShownWait) -> Result<Done> {
    let wait = seen.change(inbox, |_, slot, _| slot.stop())?;
    let done = Done::saying(format!("Wait {} is over: {}.", wait.name, wait.explanation()));
    Ok(Done { warning: wait.attempts > 0, ..done })
}
