//! Waits: what each one watches and where it stands, and the actions that need a person.

use anyhow::{Result, ensure};
use askama::Template;
use serde::Deserialize;

use super::{Frame, Nothing, card_link};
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

/// How many finished waits are shown.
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
            WaitOutcome::Waiting => "accent",
            WaitOutcome::Held | WaitOutcome::TimedOut => "warn",
            WaitOutcome::Stopped => "",
        }
    }

    fn offers_approval(&self) -> bool {
        let runs_anyway = self.wait.contract().action.as_ref().is_some_and(|action| action.reversible);
        self.approved_by.is_none() && self.wait.approvable().is_ok() && (self.wait.held.is_some() || !runs_anyway)
    }

    /// Whether its next wake is so late that nothing seems to be running it.
    fn is_overdue(&self) -> bool {
        let late = |due| jiff::Timestamp::now().duration_since(due) > jiff::SignedDuration::from_mins(2);
        self.wait.is_waiting() && self.wait.last.as_ref().and_then(|wake| wake.next).is_some_and(late)
    }
}

fn page(inbox: &Inbox, Nothing {}: Nothing) -> Result<String> {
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
    // By start, not by the latest wake: a button must not move from under the pointer.
    rows.sort_by_key(|row| (row.wait.outcome() != WaitOutcome::Held, std::cmp::Reverse(row.wait.started)));
    let (open, mut finished): (Vec<Row>, Vec<Row>) = rows.into_iter().partition(|row| row.wait.done.is_none());
    finished.truncate(FINISHED);
    Ok(Page { frame, open, finished }.render()?)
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
    Ok(Done::saying(format!("Wait {} is over: {}.", wait.name, wait.explanation())))
}
