//! Deciding what a restore writes, and what it leaves because it may be a person's. Nothing here touches the work tree.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::files::Content;
use crate::{
    error::problem,
    judge::timeline::{Timeline, is_within},
    model::{Change, Event, FileKind, Version, id_of},
    repo::{Repo, StoredFile},
    review::{Card, Workspace, turns::turns},
    store::journal::Journal,
};

/// Which of a session's edits to take back.
#[derive(Default)]
pub struct Selection<'a> {
    /// Files or folders; none stands for all. A file that is named itself is restored even if it may be a person's.
    pub paths: &'a [String],
    /// Only the edits of this turn and later ones. The first prompt begins turn 1.
    pub from_turn: Option<usize>,
}

#[derive(Default)]
pub struct Plan {
    pub files: Vec<Restored>,
    pub left: Vec<Left>,
}

#[derive(Serialize)]
pub struct Restored {
    #[serde(flatten)]
    pub change: Change,
    /// Edits made after the session clashed with its own, and were overwritten too.
    pub overwrote: bool,
}

/// A file that the user should know was not taken back.
pub struct Left {
    pub path: String,
    pub why: WhyLeft,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WhyLeft {
    EditedSince,
    MayBeAPersons,
    TooLarge,
    /// It is ignored, or outside the work tree.
    Unversioned,
    /// An undo put a person's later version of a file at this path.
    KeptAside,
    /// An undo merged a person's later edits into the file.
    Merged,
}

impl std::fmt::Display for Left {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match self.why {
            WhyLeft::EditedSince => "is left as it is: it has been edited since",
            WhyLeft::MayBeAPersons => "is left as it is: it may be a person's work, and not the agent's",
            WhyLeft::TooLarge => "is left as it is: no snapshot holds a file over 100 MiB",
            WhyLeft::Unversioned => "cannot be brought back: git would not commit it, so no snapshot holds it",
            WhyLeft::Merged => "also keeps the edits that were made after the restore",
            WhyLeft::KeptAside => "holds the edits that were made after the restore",
        };
        write!(f, "{} {what}", self.path)
    }
}

impl Selection<'_> {
    fn covers(&self, path: &str) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|asked| is_within(path, asked))
    }

    fn names(&self, path: &str) -> bool {
        self.paths.iter().any(|asked| asked == path)
    }

    /// The journal position at which the selected turns begin.
    fn start(&self, journal: &Journal) -> Result<Option<usize>> {
        let Some(turn) = self.from_turn else { return Ok(None) };
        let turns = turns(journal);
        let start = turns.get(turn).filter(|_| turn > 0).map(|turn| Some(turn.positions.start));
        start.with_context(|| problem!("the session has no turn {turn}"; "its turns are 1 to {}", turns.len() - 1))
    }
}

impl Plan {
    /// Later edits to other lines are kept.
    pub fn new(workspace: &Workspace, card: &Card, selection: &Selection) -> Result<Self> {
        let journal = workspace.snapshot_journal(card)?;
        let start = selection.start(&journal)?;
        let mut changes = workspace.changes(card, start)?;
        let lost_work =
            journal.events().any(|event| matches!(event, Event::Command(command) if command.at_risk.is_some()));
        if start.is_none() && (!selection.paths.is_empty() || (changes.is_empty() && lost_work)) {
            changes.extend(last_steps_of_others(&changes, &Timeline::new(&journal, &workspace.repo.objects)));
        }
        let unversioned = unversioned(&journal, start.unwrap_or(0));
        let known = || changes.iter().map(|change| &change.path).chain(&unversioned);
        if let Some(path) = selection.paths.iter().find(|asked| !known().any(|path| is_within(path, asked))) {
            bail!(problem!("the session did not change {path}"; "`git foreman show` lists what it changed"));
        }
        // Taking back only the new name of a renamed file would leave no file at all.
        let renamed = card.assessment.files.iter().filter(|file| selection.covers(&file.path));
        let old_names: HashSet<&String> = renamed.filter_map(|file| file.from.as_ref()).collect();
        changes.retain(|change| selection.covers(&change.path) || old_names.contains(&change.path));
        let mut plan = Self::taking_back(workspace, card, &changes, &|path| selection.names(path))?;
        let lost = unversioned.into_iter().filter(|path| selection.covers(path));
        plan.left.extend(lost.map(|path| Left { path, why: WhyLeft::Unversioned }));
        Ok(plan)
    }

    /// Takes back the last restore that the journal names.
    pub(super) fn undoing_journaled_restore(workspace: &Workspace, card: &Card) -> Result<Self> {
        let journal = workspace.local_journal(card)?;
        let last = journal.events().rev().find_map(|event| match event {
            Event::Restored { changes } => Some(changes),
            _ => None,
        });
        Self::taking_back(workspace, card, last.context("nothing of this session was restored")?, &|_| true)
    }

    /// `is_named` says of a path whether the user wants it back whatever stands there now.
    fn taking_back(
        workspace: &Workspace,
        card: &Card,
        changes: &[Change],
        is_named: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let (repo, mut plan) = (&workspace.repo, Self::default());
        let unsure = card.assessment.files.iter().filter(|file| file.unsure);
        let unsure: HashSet<&str> = unsure.map(|file| file.path.as_str()).collect();
        let mut by_path: BTreeMap<&str, Vec<&Change>> = BTreeMap::new();
        for change in changes.iter().filter(|change| sides(change).all(|side| side.kind != FileKind::Submodule)) {
            by_path.entry(&change.path).or_default().push(change);
        }
        for (path, changes) in by_path {
            let versions = || changes.iter().flat_map(|change| sides(change));
            let mut leave = |why| plan.left.push(Left { path: path.to_owned(), why });
            if !is_named(path) && versions().any(|version| repo.objects.is_too_large(version.id)) {
                leave(WhyLeft::TooLarge);
                continue;
            }
            workspace.require_snapshots(&card.assessment.session, || workspace.lacks_any(versions().map(Some)))?;
            let restored = without_edits(repo, path, &changes)?;
            match restored {
                _ if restored.change.before == restored.change.after => {}
                _ if !is_named(path) && restored.overwrote => leave(WhyLeft::EditedSince),
                // Bringing back a file that is gone takes nothing from anyone.
                _ if !is_named(path) && unsure.contains(path) && restored.change.before.is_some() => {
                    leave(WhyLeft::MayBeAPersons)
                }
                _ => plan.files.push(restored),
            }
        }
        Ok(plan)
    }
}

fn sides(change: &Change) -> impl Iterator<Item = Version> + use<> {
    [change.before, change.after].into_iter().flatten()
}

/// The last edit of each file that `changes` lack. Work that the session made and then destroyed leaves no net change,
/// but its last version can come back.
fn last_steps_of_others(changes: &[Change], timeline: &Timeline) -> Vec<Change> {
    let changed: HashSet<&String> = changes.iter().map(|change| &change.path).collect();
    let steps = timeline.steps.iter().map(|step| &step.change).filter(|change| !changed.contains(&change.path));
    let last: BTreeMap<&String, &Change> = steps.map(|change| (&change.path, change)).collect();
    last.into_values().cloned().collect()
}

/// The files that the session overwrote or removed after a position, and that no snapshot can hold.
fn unversioned(journal: &Journal, after: usize) -> BTreeSet<String> {
    let events = journal.entries.iter().filter(|(position, _)| *position > after).map(|(_, entry)| &entry.event);
    let paths = events.flat_map(|event| match event {
        Event::UnversionedWrite { site, path, .. } => {
            vec![path.strip_prefix(&format!("{}/", site.root)).unwrap_or(path).to_owned()]
        }
        Event::Lost(lost) => lost.ignored.iter().map(|file| file.path.clone()).collect(),
        _ => Vec::new(),
    });
    paths.collect()
}

/// The file as it is now, and as it would be without the session's `edits` of it.
fn without_edits(repo: &Repo, path: &str, edits: &[&Change]) -> Result<Restored> {
    let now = match repo.store_file(path)? {
        StoredFile::File(now) => now,
        StoredFile::Ignored if repo.location.absolute(path)?.symlink_metadata().is_err() => None,
        StoredFile::Ignored => bail!(problem!(
            "{path} is ignored now, so it could not be saved first";
            "name the other paths to restore, or move it away"
        )),
    };
    ensure!(
        now.is_none_or(|now| !repo.objects.is_too_large(now.id)),
        problem!("{path} is too large to be saved first"; "move it away, or use `git restore`")
    );
    let mut restored = Restored { change: Change { path: path.to_owned(), before: now, after: now }, overwrote: false };
    for edit in edits.iter().rev() {
        ensure!(
            edit.before.is_none_or(|old| repo.objects.blob(old.id).is_some()),
            "no snapshot holds the earlier {path}"
        );
        let merged = without_edit(repo, edit, restored.change.after)?;
        restored.overwrote |= merged.is_none();
        restored.change.after = merged.unwrap_or(edit.before);
    }
    Ok(restored)
}

/// `now` without one edit, or `None` if later edits clash with it.
fn without_edit(repo: &Repo, edit: &Change, now: Option<Version>) -> Result<Option<Option<Version>>> {
    if [edit.after, edit.before].map(id_of).contains(&id_of(now)) {
        return Ok(Some(edit.before));
    }
    let (Some(version), Some(_), Some(_)) = (now, edit.after, edit.before) else { return Ok(None) };
    let [now, after, before] = [now, edit.after, edit.before].map(|side| Content::Bytes(repo.objects.content(side)));
    let Some(merged) = now.merged(&repo.location, &after, &before)? else { return Ok(None) };
    Ok(Some(Some(Version { id: repo.objects.write_blob(&merged)?, ..version })))
}
