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
        worktree::Worktree,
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
        let library = skills::load()
            .map_err(|error| refusal(error::cause(&error), error::hint(&error).unwrap_or("mend that skill")))?;
        if revise::skill_hashes(&library) != plan.skills {
            return Err(unapproved(flow, "the managed skills have changed since the approval"));
        }
        plan.agents().into_iter().try_for_each(require_agent)?;
        Ok(Self { program: revise::compile(&plan.file_name(), &plan.source)?.0, plan, library })
    }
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

pub fn require_no_drift(journal: &mut Journal, watcher: &mut dyn Watcher) -> Result<()> {
    let (flow, run) = (&journal.flow, journal.flow.require_run()?);
    let hint = start_afresh(&flow.name);
    let now = flow.observe().map_err(|error| refusal(format!("{error:#}"), &hint))?;
    let left = run.attempt().ending.as_ref().and_then(|ending| ending.left.as_ref());
    let left = left.ok_or_else(|| refusal("the run's work tree could not be read when it ended", &hint))?.fingerprint;
    if now.fingerprint == left {
        return Ok(());
    }
    let drift =
        format!("the work tree has drifted since the run left it: its {} changed", now.fingerprint.drift_from(&left));
    let is_harmless = run.state == RunState::Waiting && !run.opening.managed;
    if run.attempt().observations.last().is_none_or(|last| last.fingerprint != now.fingerprint) {
        journal.append(Event::Observed(now))?;
    }
    if !is_harmless {
        return Err(refusal(drift, hint));
    }
    watcher.note(&format!("note: {drift}"));
    Ok(())
}
