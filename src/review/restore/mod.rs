//! Taking a session's edits back out of the work tree, and taking that back in turn.
//!
//! `plan` decides what each file should hold. `backup` then saves the exact bytes of all that will be touched, and only
//! after that does `files` replace anything.

mod backup;
mod files;
mod plan;

use std::path::PathBuf;

use anyhow::{Context, Result};
pub use backup::Backup;
use jiff::Timestamp;
pub use plan::{Left, Plan, Restored, Selection, WhyLeft};

use self::{
    backup::Backups,
    files::{Content, Stage},
};
use super::{Card, Workspace};
use crate::{
    error::problem,
    judge::timeline::Timeline,
    model::{Change, Event, Version},
    repo::{Location, Repo, StoredFile},
    store::journal::Writer,
    text,
};

/// The work tree of the session's last edit, if that is another than this one.
pub fn other_work_tree(workspace: &Workspace, card: &Card) -> Result<Option<PathBuf>> {
    let journal = workspace.local_journal(card)?;
    let root = Timeline::new(&journal, &workspace.repo.objects).steps.last().map(|step| PathBuf::from(step.root));
    Ok(root.filter(|root| root.exists() && *root != workspace.repo.location.root))
}

/// A warning if the session never worked on the branch that is checked out.
pub fn other_branch(workspace: &Workspace, card: &Card) -> Option<String> {
    let (here, theirs) = (workspace.repo.location.branch()?, &card.assessment.branches);
    (!theirs.is_empty() && !theirs.contains(&here)).then(|| {
        let theirs = text::some_of(theirs);
        format!("the session worked on {theirs}, and {here} is checked out, so a restore can bring code from there")
    })
}

/// The session's latest restore that has not been taken back.
pub fn latest(location: &Location, session: &str) -> Result<Option<Backup>> {
    Backups::of(location, session).latest()
}

/// Carries a plan out. If new contents cannot be made or old ones cannot be saved, no file has been touched.
pub fn apply(repo: &Repo, session: &str, plan: &Plan) -> Result<()> {
    if plan.files.is_empty() {
        return Ok(());
    }
    let changes: Vec<Change> = plan.files.iter().map(|file| file.change.clone()).collect();
    let mut stage = Stage::new(&repo.location)?;
    stage.check_out(repo, &changes).context("nothing was restored, as the earlier files cannot be written")?;
    // The journal's lock keeps two restores of one session apart.
    let mut journal = Writer::open(&repo.location, session, "", Timestamp::now())?;
    let backup = Backups::of(&repo.location, session).push(&stage);
    let backup = backup.context("nothing was restored, as the present files cannot be saved first")?;
    if let Err(error) = journal.append(Event::Restored { changes }) {
        return backup.discard().and(Err(error));
    }
    stage.commit().with_context(
        || problem!("the restore stopped part of the way"; "`git foreman restore --undo` takes back what was done"),
    )
}

/// Takes back the session's latest restore that has not been taken back yet, in the work tree where it was made.
pub fn undo(workspace: &Workspace, card: &Card) -> Result<Plan> {
    let (here, session) = (&workspace.repo.location, &card.assessment.session);
    let backups = Backups::of(here, session);
    if !backups.exist() {
        // Format 1 saved what it overwrote as git would commit it, and named that in the journal.
        let plan = Plan::undoing_journaled_restore(workspace, card)?;
        return apply(&workspace.repo, session, &plan).map(|()| plan);
    }
    let mut journal = Writer::open(here, session, "", Timestamp::now())?;
    let backup = backups.latest()?.context("every restore of this session has been taken back")?;
    let there = Location::find(&backup.root).filter(|there| there.common_dir == here.common_dir);
    let repo = Repo::open(there.unwrap_or_else(|| here.clone()))?;
    let (stage, left) = stage_undo(&repo.location, &backup)?;
    let versions = || stage.paths().map(|path| version_of(&repo, path)).collect::<Vec<_>>();
    let before = versions();
    stage.commit()?;
    let changes = stage.paths().zip(before.into_iter().zip(versions()));
    let changes: Vec<_> =
        changes.map(|(path, (before, after))| Change { path: path.to_owned(), before, after }).collect();
    journal.append(Event::Restored { changes: changes.clone() })?;
    backup.discard()?;
    Ok(Plan { files: changes.into_iter().map(|change| Restored { change, overwrote: false }).collect(), left })
}

fn version_of(repo: &Repo, path: &str) -> Option<Version> {
    if let Ok(StoredFile::File(version)) = repo.store_file(path) { version } else { None }
}

/// Stages the saved files. Edits made since the restore are merged in, or else kept in a file of their own.
fn stage_undo(location: &Location, backup: &Backup) -> Result<(Stage, Vec<Left>)> {
    let (mut stage, mut left) = (Stage::new(location)?, Vec::new());
    for (path, saved, written) in backup.files() {
        let file = location.absolute(path)?;
        let (now, before, after) = (Content::of(&file)?, Content::of(&saved)?, Content::of(&written)?);
        if now == after || now == before || now == Content::Absent {
            stage.copy(path, &saved)?;
        } else if before == Content::Absent {
            left.push(Left { path: path.to_owned(), why: WhyLeft::EditedSince });
        } else if let Some(merged) = now.merged(location, &after, &before)? {
            stage.write(path, &merged, &saved)?;
            left.push(Left { path: path.to_owned(), why: WhyLeft::Merged });
        } else {
            let is_free = |name: &String| location.absolute(name).is_ok_and(|file| file.symlink_metadata().is_err());
            let aside = (1..=u16::MAX).map(|number| format!("{path}.before-undo-{number}")).find(is_free);
            let aside = aside.with_context(|| format!("there is no free name beside {path}"))?;
            stage.copy(&aside, &file)?;
            stage.copy(path, &saved)?;
            left.push(Left { path: aside, why: WhyLeft::KeptAside });
        }
    }
    Ok((stage, left))
}
