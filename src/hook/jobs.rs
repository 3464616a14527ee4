//! Work at the end of a turn that is left to a process which the agent neither waits for nor ends.

use std::{io, sync::Arc};

use anyhow::Result;

use super::{end_turn, workspace_at};
use crate::{
    extras::wait::WaitStore,
    gate::level_under,
    process,
    repo::Location,
    review::{
        Workspace,
        gc::{Collection, Limits},
    },
    service::prove_unattended,
    store::home::Home,
};

pub struct Job {
    /// Takes the place of an agent's name in `git foreman hook`.
    name: &'static str,
    work: fn(&Workspace, &str) -> Result<()>,
}

/// For a long session. If it fails or is killed, the next command that reads cards seals the session.
pub const SEAL: Job = Job { name: "--seal", work: |workspace, session| end_turn(workspace, session, true).map(drop) };

/// For `prove_automatically`.
pub const PROVE: Job = Job {
    name: "--prove",
    work: |workspace, session| {
        let cancel = Arc::default();
        process::supervise::flag_interrupts(&cancel)?;
        prove_unattended(workspace, session, &cancel)
    },
};

const COLLECT: Job = Job { name: "--gc", work: |workspace, _| collect(workspace, &Limits::default(), false).map(drop) };

impl Job {
    pub fn named(name: &str) -> Option<Self> {
        [SEAL, PROVE, COLLECT].into_iter().find(|job| job.name == name)
    }

    pub fn start(&self, workspace: &Workspace, session: &str) -> io::Result<()> {
        let mut command = process::in_background()?;
        command.args(["hook", self.name, session]).current_dir(&workspace.repo.location.root);
        command.env("FOREMAN_HOME", &workspace.home.dir).spawn().map(drop)
    }

    pub fn run(&self, session: &str) -> Result<()> {
        (self.work)(&workspace_at(&Location::here()?, &Home::locate()?)?, session)
    }
}

/// A collection that fails is tried again when the next is due.
pub fn collect_if_due(workspace: &Workspace) {
    if workspace.repo.sweep_has_come_due() {
        COLLECT.start(workspace, "all").ok();
    }
}

/// `gc`, which also spares what unfinished waits need.
pub fn collect(workspace: &Workspace, limits: &Limits, dry_run: bool) -> Result<Collection> {
    let awaited_trees = || {
        let waits = WaitStore::of(workspace.repo.location.clone()).all()?.into_iter();
        Ok(waits.filter(|wait| wait.done.is_none()).map(|wait| wait.start.tree).collect())
    };
    workspace.collect(limits, level_under(&workspace.team, None), dry_run, awaited_trees)
}
