//! Starting, resuming, stopping and summarising a run.

pub(super) mod admission;
mod host;
pub(super) mod leftovers;
mod live;
mod replay;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Result;

pub use self::admission::obstacle;
use self::admission::{
    Setup, require_no_drift, require_no_waiting_run, require_summary, start_afresh, unused_approval,
};
use super::{
    approval::{self, unapproved},
    event::{Ending, Event, Opening, RunState},
    journal::Journal,
    lead,
    node::Node,
    refusal,
    state::{Flow, Progress},
    worktree::{self, Fingerprint, Worktree},
};
use crate::review::Workspace;

/// Set when the user presses Ctrl-C.
pub type Interrupt = Arc<AtomicBool>;

pub struct Options {
    /// How many nodes may be live at once.
    pub jobs: usize,
    /// How long a node may be silent before that is noted.
    pub stall: Duration,
    pub interrupt: Interrupt,
}

/// Shows a run's progress to the person who started it, and asks them its questions.
pub trait Watcher {
    fn progress(&mut self, line: &Progress);

    /// Something that is worth knowing, and not part of the run.
    fn note(&mut self, text: &str);

    /// Offers the open questions. True if a person is being asked, so that the run should wait for the answer.
    fn ask(&mut self, asking: &[&Node]) -> bool;
}

/// How an attempt came to its end, beyond what the journal says.
pub struct Outcome {
    pub flow: Flow,
    /// By Ctrl-C.
    pub cancelled: bool,
    /// The script no longer asks for what it did before.
    pub diverged: bool,
}

/// The arguments with which this program serves an agent's tools.
pub(super) fn server_arguments(root: &Path, flow: &str, role: &[&str]) -> Vec<String> {
    let root = root.to_string_lossy();
    ["flow", "serve", flow, "--root", &root].iter().chain(role).map(ToString::to_string).collect()
}

/// Runs the approved revision from its start.
pub fn start(workspace: &Workspace, name: &str, options: &Options, watcher: &mut dyn Watcher) -> Result<Outcome> {
    let mut journal = Journal::open(&workspace.repo.location, name)?;
    let _lock = journal.lock_run()?;
    require_summary(&journal.flow)?;
    let flow = &journal.flow;
    let is_waiting = flow.run().is_some_and(|run| run.state == RunState::Waiting);
    require_no_waiting_run(flow)?;
    let (approval, terms) = unused_approval(workspace, flow)?;
    let setup = Setup::of(flow)?;
    leftovers::require_writers_gone(&journal)?;
    leftovers::clear(workspace, &mut journal)?;
    if is_waiting {
        watcher.note("Stopping the waiting run of an earlier revision.");
        conclude(
            workspace,
            &mut journal,
            Ending::new(RunState::Stopped, Some("a later revision was run".to_owned())),
            &options.interrupt,
        )?;
        require_summary(&journal.flow)?;
    }
    let managed = setup.plan.writes();
    if managed && journal.flow.live_worktree().is_none() {
        journal.append(Event::Worktree(Some(Worktree::create(&workspace.repo.location, &terms.flow, terms.base)?)))?;
    }
    let worktree = journal.flow.worktree.as_ref().filter(|_| managed);
    let root = worktree.map_or(&workspace.repo.location.root, |worktree| &worktree.path).clone();
    let found = Fingerprint::of(&worktree::open(&root)?)?;
    journal.update(|flow| {
        if flow.approval.as_ref() != Some(&approval) {
            return Err(unapproved(flow, format!("flow {name} was revised as the run began")));
        }
        Ok(Some(Event::Began(Opening { revision: terms.revision, approval, base: terms.base, root, managed, found })))
    })?;
    execute(workspace, journal, &setup, options, watcher)
}

/// Replays the latest run's script, and goes on where it left off.
pub fn resume(workspace: &Workspace, name: &str, options: &Options, watcher: &mut dyn Watcher) -> Result<Outcome> {
    let mut journal = Journal::open(&workspace.repo.location, name)?;
    let _lock = journal.lock_run()?;
    let (flow, run) = (&journal.flow, journal.flow.require_run()?);
    if run.state == RunState::Completed {
        return Ok(Outcome { flow: journal.flow, cancelled: false, diverged: false });
    }
    leftovers::require_writers_gone(&journal)?;
    require_summary(flow)?;
    if !flow.run_is_current() {
        let cause = format!("the run is of revision {}, which is superseded", run.opening.revision);
        return Err(refusal(cause, format!("approve the latest, then `git foreman flow run {name}`")));
    }
    approval::verified(workspace, flow, &run.opening.approval)?;
    let setup = Setup::of(flow)?;
    require_no_drift(&mut journal, watcher)?;
    if let Some(cause) = replay::divergence(journal.flow.require_run()?, &setup) {
        return Err(refusal(cause, start_afresh(name)));
    }
    leftovers::clear(workspace, &mut journal)?;
    journal.append(Event::Resumed)?;
    execute(workspace, journal, &setup, options, watcher)
}

fn execute(
    workspace: &Workspace,
    mut journal: Journal,
    setup: &Setup,
    options: &Options,
    watcher: &mut dyn Watcher,
) -> Result<Outcome> {
    loop {
        let (ending, diverged) = host::perform(workspace, &mut journal, setup, options, watcher)?;
        // Another Ctrl-C skips the summary.
        let cancelled = options.interrupt.swap(false, Ordering::Relaxed);
        if ending.state.is_final() {
            watcher.note("The lead is writing the summary.");
        }
        conclude(workspace, &mut journal, ending, &options.interrupt)?;
        // An answer may have come while the attempt was ending. Its author was told that no `resume` is needed.
        let run = journal.flow.require_run()?;
        if cancelled || run.state != RunState::Waiting || !run.nodes.iter().any(Node::is_due) {
            return Ok(Outcome { flow: journal.flow, cancelled, diverged });
        }
        journal.append(Event::Resumed)?;
    }
}

fn end(journal: &mut Journal, ending: Ending) -> Result<()> {
    journal.append(Event::Ended(Ending { left: journal.flow.observe().ok(), ..ending }))
}

/// Ends the attempt, and has its summary written if it needs one.
fn conclude(workspace: &Workspace, journal: &mut Journal, ending: Ending, interrupt: &Interrupt) -> Result<()> {
    let is_final = ending.state.is_final();
    end(journal, ending)?;
    if is_final { lead::summarize(workspace, journal, interrupt) } else { Ok(()) }
}

/// Ends the latest run and its agents, in whichever process it is, and waits for that.
pub fn stop(workspace: &Workspace, name: &str, interrupt: &Interrupt) -> Result<Flow> {
    let mut journal = Journal::open(&workspace.repo.location, name)?;
    let _lock = loop {
        request_stop(&mut journal)?;
        match journal.try_lock_run()? {
            Some(lock) => break lock,
            None => {
                anyhow::ensure!(!interrupt.load(Ordering::Relaxed), "the run has been told to stop, and is doing so")
            }
        }
    };
    if end_as_stopped(workspace, &mut journal)? {
        lead::summarize(workspace, &mut journal, interrupt)?;
    }
    Ok(journal.flow)
}

/// The same, without waiting or starting an agent: a live run is only told to stop, and any other's summary stays due.
/// Returns whether it was live.
pub fn halt(workspace: &Workspace, name: &str) -> Result<bool> {
    let mut journal = Journal::open(&workspace.repo.location, name)?;
    request_stop(&mut journal)?;
    let Some(_lock) = journal.try_lock_run()? else { return Ok(true) };
    end_as_stopped(workspace, &mut journal).map(|_| false)
}

fn request_stop(journal: &mut Journal) -> Result<()> {
    journal.update(|flow| {
        let run = flow.require_run()?;
        Ok((run.state == RunState::Running && !run.stop_requested).then_some(Event::StopRequested))
    })
}

/// Returns whether the run had not ended yet. The caller holds the run lock.
fn end_as_stopped(workspace: &Workspace, journal: &mut Journal) -> Result<bool> {
    leftovers::kill(journal, true);
    let is_open = !journal.flow.require_run()?.state.is_final();
    if is_open {
        end(journal, Ending::new(RunState::Stopped, None))?;
    }
    leftovers::clear(workspace, journal).map(|()| is_open)
}

/// Has the summary written if it is due, and returns the flow. One that failed before is tried again only with `retry`.
/// After a crash, this also ends the attempt and takes the work tree's fingerprint.
pub fn summary(workspace: &Workspace, name: &str, retry: bool, interrupt: &Interrupt) -> Result<Flow> {
    let mut journal = Journal::open(&workspace.repo.location, name)?;
    let is_due = |flow: &Flow| {
        flow.require_run().map(|run| run.needs_summary() && (retry || run.attempt().summary_error.is_none()))
    };
    let seen = journal.view()?;
    if !is_due(&seen)? {
        return Ok(seen);
    }
    let _lock = journal.lock_run()?;
    if journal.flow.require_run()?.state == RunState::Running {
        end(&mut journal, Ending::of_crash())?;
    }
    if is_due(&journal.flow)? {
        leftovers::clear(workspace, &mut journal)?;
        lead::summarize(workspace, &mut journal, interrupt)?;
    }
    Ok(journal.flow)
}
