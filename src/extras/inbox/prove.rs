//! Proving from the page. A proof's progress and result stay with its card, whichever card the reader goes on to.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    Inbox, lock,
    reply::{Done, Routes, Shown, action, data, explain},
};
use crate::{
    error::problem,
    model::TrialResult,
    review::prove::{Options, Progress, Watcher},
    text,
};

pub fn routes() -> Routes {
    Routes::new()
        .route("/prove", action(prove))
        .route("/proof", data(status))
        .route("/proof-offer", data(offer))
        .route("/cancel-proof", action(cancel))
}

/// The latest proof of each card.
#[derive(Default)]
pub struct Proofs(Mutex<HashMap<CardId, Status>>);

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
struct CardId {
    repo: String,
    session: String,
}

#[derive(Clone, Default, Serialize)]
struct Status {
    running: bool,
    /// Its step, or how it ended.
    message: String,
    warning: bool,
    #[serde(skip)]
    cancel: Arc<AtomicBool>,
}

#[derive(Deserialize)]
struct Proving {
    seen: CardId,
    #[serde(default)]
    command: String,
}

fn prove(inbox: &Inbox, Proving { seen: id, command }: Proving) -> Result<Done> {
    let started = Status { running: true, message: "Proving…".to_owned(), ..Status::default() };
    let cancel = started.cancel.clone();
    let mut proofs = lock(&inbox.proofs.0);
    ensure!(
        proofs.get(&id).is_none_or(|status| !status.running),
        problem!("this session is being proved"; "wait for that, or cancel it")
    );
    proofs.insert(id.clone(), started.clone());
    drop(proofs);
    let tell = |status: Status| drop(lock(&inbox.proofs.0).insert(id.clone(), status));
    let done = inbox.act(&id.repo, |service| {
        let service = service.where_worked(&id.session)?;
        let card = service.workspace.card(&id.session)?;
        let proof = service.workspace.plan_proof(&card, Some(command).filter(|command| !command.trim().is_empty()))?;
        let command = text::clip(&proof.command, 80);
        let report = |progress: Progress| {
            if let Progress::Step(step) = progress {
                tell(Status { message: format!("Proving with {command}: {step}…").shown(), ..started.clone() });
            }
        };
        let proved =
            service.prove(&card, &proof, &Options::default(), &Watcher { report: &report, cancel: &cancel })?;
        let (name, outcome) = (service.index.abbreviator()(&id.session), proved.outcome());
        let message = format!("Session {name}: {command} {outcome}. Its card is now {}.", proved.card.level);
        let warning = proved.result != TrialResult::Passed || proved.card.level > card.level;
        Ok(Done { warning, ..Done::saying(message.shown()) })
    });
    tell(match &done {
        Ok(done) => Status { message: done.message.clone(), warning: done.warning, ..Status::default() },
        Err(error) => Status { message: explain(error), warning: true, ..Status::default() },
    });
    done
}

fn status(inbox: &Inbox, id: CardId) -> Result<Option<Status>> {
    Ok(lock(&inbox.proofs.0).get(&id).cloned())
}

/// The command that the dialog proposes: the user's own, or else the one that the session passed with.
fn offer(inbox: &Inbox, id: CardId) -> Result<Option<String>> {
    let workspace = inbox.workspace(&id.repo)?;
    let card = workspace.card(&id.session)?;
    Ok(workspace.own_test_command().or_else(|| workspace.passed_with(&card)))
}

fn cancel(inbox: &Inbox, id: CardId) -> Result<Done> {
    let proofs = lock(&inbox.proofs.0);
    let running = proofs.get(&id).filter(|status| status.running).context("that proof has already ended")?;
    running.cancel.store(true, Ordering::Relaxed);
    Ok(Done::saying("Cancelling the proof."))
}
