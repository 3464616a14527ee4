//! Removing a flow's worktree, after listing what that would lose.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::{
    event::{Event, RunState},
    journal::{Journal, RunLock},
    refusal,
    run::leftovers,
    worktree::{self, Worktree},
};
use crate::{repo::Location, text};

/// What removing a worktree would lose. No run starts while this is held.
#[derive(Serialize)]
pub struct Cleanup {
    pub worktree: PathBuf,
    pub uncommitted: Vec<String>,
    pub ignored: Vec<String>,
    /// Those that no branch or tag holds.
    pub commits: Vec<String>,
    #[serde(skip)]
    held: (Journal, RunLock),
}

impl Cleanup {
    /// `None` if the flow has no worktree.
    pub fn prepare(location: &Location, name: &str) -> Result<Option<Self>> {
        let mut journal = Journal::open(location, name)?;
        let lock = journal.lock_run()?;
        let Some(Worktree { path, .. }) = journal.flow.worktree.clone() else { return Ok(None) };
        leftovers::require_writers_gone(&journal)?;
        if journal.flow.run().is_some_and(|run| run.state == RunState::Waiting && run.opening.managed) {
            let hint = format!("finish it with `git foreman flow resume {name}`, or end it with `flow stop {name}`");
            return Err(refusal("a waiting run still needs the worktree", hint));
        }
        let (mut uncommitted, mut ignored, mut commits) = (Vec::new(), Vec::new(), Vec::new());
        if journal.flow.live_worktree().is_some() {
            let repo = worktree::open(&path)?;
            let (scan, head) = (repo.scan(true)?, repo.objects.tree_of(repo.reference("HEAD")?)?);
            for tree in [scan.tree, scan.staged] {
                uncommitted.extend(repo.objects.diff(head, tree)?.into_iter().map(|change| change.path));
            }
            uncommitted.sort();
            uncommitted.dedup();
            ignored = scan.ignored;
            let unheld = ["log", "--format=%h %s", "HEAD", "--not", "--branches", "--tags", "--remotes", "--"];
            commits = text::decode(&repo.location.git().args(unheld).bytes()?).lines().map(str::to_owned).collect();
        }
        Ok(Some(Self { worktree: path, uncommitted, ignored, commits, held: (journal, lock) }))
    }

    pub fn remove(&mut self) -> Result<()> {
        let journal = &mut self.held.0;
        let removed = journal.location.git().args(["worktree", "remove", "--force"]).args([&self.worktree]).bytes();
        if self.worktree.exists() {
            removed.with_context(|| format!("cannot remove {}", self.worktree.display()))?;
        }
        journal.append(Event::Worktree(None))
    }
}
