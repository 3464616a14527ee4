//! Making sure that each turn is on its session's card, once.
//!
//! The agent's hooks record it, as they do any session. Only where the user has switched hooks off is the turn recorded
//! here, from a snapshot before and after.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::{driver, script::Cli, worktree};
use crate::{
    agents::{Activity, Report},
    capture::{self, Recorder},
    model::{Event, Observed, Snapshot},
    repo::{Location, Repo},
    review::Workspace,
    store::journal::Journal,
};

/// A session's place in a flow.
pub struct SessionRole {
    pub flow: String,
    /// `None` for the lead.
    pub node: Option<String>,
    pub cli: Cli,
    pub writes: bool,
}

pub struct Recording {
    role: SessionRole,
    repo: Repo,
    prompt: String,
    before: Snapshot,
    /// A writer has worked in the same work tree meanwhile.
    pub beside_writer: bool,
}

impl Recording {
    pub fn begin(role: SessionRole, root: &Path, prompt: &str) -> Result<Self> {
        let repo = worktree::open(root)?;
        let before = capture::compare(&repo, None, None, || repo.scan(false))?.0;
        Ok(Self { role, repo, prompt: prompt.to_owned(), before, beside_writer: false })
    }

    pub fn writes(&self) -> bool {
        self.role.writes
    }

    /// Writes to a new session's journal which flow and node the session belongs to.
    pub fn introduce(&self, workspace: &Workspace, session: &str) -> Result<()> {
        let SessionRole { flow, node, writes, .. } = &self.role;
        let event = Event::Flow { flow: flow.clone(), node: node.clone(), read_only: !writes };
        self.role.recorder(workspace, &self.repo.location, session).journal()?.append(event)
    }

    /// `summary` is what a node said on completing. Its claims are weighed like those of a closing message.
    pub fn end(&self, workspace: &Workspace, session: &str, said: &str, summary: &str) -> Result<()> {
        let (location, mut activities) = (&self.repo.location, Vec::new());
        let unrecorded = !hooks_ran(&workspace.journal(session)?.unwrap_or_default(), self.before.taken);
        if unrecorded {
            let mut after = capture::compare(&self.repo, Some(&self.before), None, || self.repo.scan(false))?.0;
            if self.beside_writer && !self.role.writes {
                after.edits.clear();
            }
            let mut journal = self.role.recorder(workspace, location, session).journal()?;
            journal.append(Event::Observed(Observed::Run))?;
            capture::append_snapshot(&self.repo, &mut journal, self.before.clone())?;
            capture::append_snapshot(&self.repo, &mut journal, after)?;
            activities.extend([Activity::Prompt(self.prompt.clone()), closing(said)]);
        }
        activities.push(closing(if summary.trim() == said.trim() { "" } else { summary }));
        self.role.close(workspace, location, session, activities)
    }
}

impl SessionRole {
    fn recorder<'a>(&self, workspace: &'a Workspace, location: &Location, session: &'a str) -> Recorder<'a> {
        Recorder::new(
            location.clone(),
            &workspace.home,
            session,
            driver::agent(self.cli).adapter.name,
            Timestamp::now(),
        )
    }

    /// Closes the card of a turn whose runner died. If no hooks recorded a writer's turn, the card gets a gap.
    pub fn abandon(&self, workspace: &Workspace, root: &Path, session: &str) -> Result<()> {
        let location = Location::find(root).filter(|found| found.root == root);
        let location = location.as_ref().unwrap_or(&workspace.repo.location);
        let journal = workspace.journal(session)?.unwrap_or_default();
        if self.writes && (journal.observed() != Observed::Hooks || !hooks_ran(&journal, Timestamp::MIN)) {
            let cause = "the flow's runner ended during a turn that no hooks recorded".to_owned();
            self.recorder(workspace, location, session).journal()?.append(Event::Gap { cause })?;
        }
        self.close(workspace, location, session, vec![closing("")])
    }

    /// Ends the session and seals it. Left open, a killed agent's last command would be blamed for all later changes.
    fn close(
        &self,
        workspace: &Workspace,
        location: &Location,
        session: &str,
        activities: Vec<Activity>,
    ) -> Result<()> {
        let recorder = self.recorder(workspace, location, session);
        for activity in activities.into_iter().chain([Activity::End]) {
            let (agent, cwd) = (driver::agent(self.cli).adapter.name.to_owned(), location.root.clone());
            recorder.record(&Report {
                agent,
                session: session.to_owned(),
                cwd,
                project: None,
                at: Timestamp::now(),
                activity,
            })?;
        }
        workspace.seal(session).map(drop)
    }
}

fn closing(message: &str) -> Activity {
    Activity::TurnEnd { message: message.to_owned(), retry: true }
}

fn hooks_ran(journal: &Journal, since: Timestamp) -> bool {
    let mut events = journal.entries.iter().filter(|(_, entry)| entry.at >= since).map(|(_, entry)| &entry.event);
    events.any(|event| matches!(event, Event::Prompt { .. } | Event::Command(_) | Event::Edit(_)))
}
