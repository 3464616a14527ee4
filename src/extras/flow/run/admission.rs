//! The checks before a run starts or resumes. A refusal does not use up the approval.

use anyhow::Result;

use super::Watcher;
use crate::{
    error,
    extras::flow::{
        approval::{self, unapproved},
        driver,
        event::{Event, RunState},
        journal::Journal,
        refusal, revise,
        revision::Plan,
        script::{Cli, Program},
        skills::{self, Skill},
        state::Flow,
        worktree::{Observation, Worktree},
    },
    review::Workspace,
};

/// What an attempt runs with.
pub struct Setup {
    pub plan: Plan,
    pub program: Program,
    pub library: Vec<Skill>,
}

impl Setup {
    /// For the current revision, whose approval has been verified.
    pub fn of(flow: &Flow) -> Result<Self> {
        let plan = flow.require_current()?.plan.clone();
        let library = approved_skills(flow)?;
        plan.agents().into_iter().try_for_each(require_agent)?;
        Ok(Self { program: revise::compile(&plan.file_name(), &plan.source)?.0, plan, library })
    }
}

fn approved_skills(flow: &Flow) -> Result<Vec<Skill>> {
    let library = skills::load()
        .map_err(|error| refusal(error::cause(&error), error::hint(&error).unwrap_or("mend that skill")))?;
    if revise::skill_hashes(&library) != flow.require_current()?.plan.skills {
        return Err(unapproved(flow, "the managed skills have changed since the approval"));
    }
    Ok(library)
}

/// Why `run` would be refused if the flow is approved, or else `resume`, once any summary that is due has been written.
/// It changes nothing and starts no agent, so it cannot tell whether the agents work or the script has diverged.
pub fn obstacle(workspace: &Workspace, name: &str) -> Result<Option<anyhow::Error>> {
    let mut journal = Journal::open(&workspace.repo.location, name)?;
    let flow = &journal.view()?;
    let check = || {
        if flow.is_approved() {
            require_no_waiting_run(flow)?;
            unused_approval(workspace, flow)?;
        } else {
            approval::verified(workspace, flow, &flow.require_run()?.opening.approval)?;
            // After a crash, the work tree is first measured when the summary is written.
            if journal.flow.require_run()?.state != RunState::Running {
                drift(flow)?.map_or(Ok(()), |drift| drift.verdict(flow))?;
            }
        }
        approved_skills(flow).and_then(|_| super::leftovers::require_writers_gone(&journal))
    };
    Ok(check().err())
}

pub fn require_no_waiting_run(flow: &Flow) -> Result<()> {
    let name = &flow.name;
    if flow.run_is_current() && flow.require_run()?.state == RunState::Waiting {
        let hint = format!("go on with `git foreman flow resume {name}`, or end it with `flow stop {name}`");
        return Err(refusal(format!("a run of {name} is waiting"), hint));
    }
    Ok(())
}

pub fn require_agent(cli: Cli) -> Result<()> {
    let hint = "install or upgrade it, or choose the other agent";
    driver::probe(cli).map_err(|error| refusal(format!("{cli} did not pass its probe: {error:#}"), hint))
}

pub fn unused_approval(workspace: &Workspace, flow: &Flow) -> Result<(String, approval::Terms)> {
    let (name, revision) = (&flow.name, flow.require_current()?);
    let Some(id) = flow.approval.clone() else {
        let superseding = if revision.number > 1 { ", and it supersedes the earlier ones" } else { "" };
        return Err(unapproved(flow, format!("revision {} of {name} is not approved{superseding}", revision.number)));
    };
    let terms = approval::verified(workspace, flow, &id)?;
    if !flow.is_approved() {
        return Err(unapproved(
            flow,
            format!("the approval of revision {} was already used by a run", revision.number),
        ));
    }
    if workspace.repo.reference("HEAD")? != Some(terms.base) {
        return Err(unapproved(
            flow,
            format!("the base has moved: HEAD was at {} when it was approved", terms.base.short()),
        ));
    }
    let reused = flow.live_worktree().filter(|_| revision.plan.writes()).map(Worktree::observe).transpose()?;
    if reused.map(|found| found.fingerprint) != terms.fingerprint {
        return Err(unapproved(flow, "the worktree has changed since the approval"));
    }
    Ok((id, terms))
}

/// Refuses while the last run's summary is due. The caller holds the run lock, so a run still `running` has crashed.
pub fn require_summary(flow: &Flow) -> Result<()> {
    let Some(run) = flow.run().filter(|run| run.state == RunState::Running || run.needs_summary()) else {
        return Ok(());
    };
    let state = if run.state == RunState::Running { RunState::Interrupted } else { run.state };
    let hint = format!("have it written with `git foreman flow summary {} --retry`", flow.name);
    Err(refusal(format!("run {} ended as {state}, and its summary is due", run.number), hint))
}

pub fn start_afresh(name: &str) -> String {
    format!(
        "nothing was rolled back; revise the flow if need be, then `git foreman flow approve {name}` and run it anew"
    )
}

/// How the work tree differs from the one that the latest run left.
struct Drift {
    now: Observation,
    description: String,
}

impl Drift {
    /// A run that only reads the user's checkout may go on after a question, whatever has changed there.
    fn verdict(&self, flow: &Flow) -> Result<()> {
        let run = flow.require_run()?;
        let is_harmless = run.state == RunState::Waiting && !run.opening.managed;
        if is_harmless { Ok(()) } else { Err(refusal(&self.description, start_afresh(&flow.name))) }
    }
}

fn drift(flow: &Flow) -> Result<Option<Drift>> {
    let hint = start_afresh(&flow.name);
    let now = flow.observe().map_err(|error| refusal(format!("{error:#}"), &hint))?;
    let left = flow.require_run()?.attempt().ending.as_ref().and_then(|ending| ending.left.as_ref());
    let left = left.ok_or_else(|| refusal("the run's work tree could not be read when it ended", &hint))?.fingerprint;
    Ok((now.fingerprint != left).then(|| {
        let changed = now.fingerprint.drift_from(&left);
        Drift { description: format!("the work tree has drifted since the run left it: its {changed} changed"), now }
    }))
}

pub fn require_no_drift(journal: &mut Journal, watcher: &mut dyn Watcher) -> Result<()> {
    let Some(drift) = drift(&journal.flow)? else { return Ok(()) };
    let last = journal.flow.require_run()?.attempt().observations.last();
    if last.is_none_or(|last| last.fingerprint != drift.now.fingerprint) {
        journal.append(Event::Observed(drift.now.clone()))?;
    }
    drift.verdict(&journal.flow)?;
    watcher.note(&format!("note: {}", drift.description));
    Ok(())
}
