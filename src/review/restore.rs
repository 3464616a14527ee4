//! Taking a session's edits back out of the work tree, and taking that back in turn.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::{Card, Workspace};
use crate::{
    error::problem,
    judge::timeline::{Timeline, is_within},
    lines,
    model::{Change, Event, FileKind, Observed, Rule, Version, id_of},
    repo::StoredFile,
    store::journal::{Journal, Writer},
};

#[derive(Serialize)]
pub struct Restored {
    #[serde(flatten)]
    pub change: Change,
    /// Edits made after the session clashed with its own, and were overwritten too.
    pub overwrote: bool,
}

impl Workspace {
    /// With no `paths`, restores everything that the session changed. Later edits to other lines are kept.
    pub fn restore(&self, card: &Card, paths: &[String]) -> Result<Vec<Restored>> {
        let journal = self.snapshot_journal(card)?;
        let mut wanted = self.changes(card, None)?;
        // Work that the session made and then destroyed leaves no net change, but its last version can come back.
        let bare_loss = wanted.is_empty()
            && card.assessment.findings.iter().any(|finding| finding.rule == Rule::DestructiveCommand);
        if bare_loss || !paths.is_empty() {
            let steps = Timeline::new(&journal, &self.repo.objects)
                .steps
                .into_iter()
                .map(|step| (step.change.path.clone(), step.change));
            let changed: HashSet<&String> = wanted.iter().map(|change| &change.path).collect();
            let last: BTreeMap<String, Change> = steps.filter(|(path, _)| !changed.contains(path)).collect();
            wanted.extend(last.into_values());
        }
        if let Some(path) = paths.iter().find(|path| !wanted.iter().any(|change| is_within(&change.path, path))) {
            bail!(problem!("the session did not change {path}"; "`git foreman show` lists what it changed"));
        }
        wanted.retain(|change| !self.is_too_large(change) || paths.contains(&change.path));
        wanted.retain(|change| paths.is_empty() || paths.iter().any(|path| is_within(&change.path, path)));
        self.take_back(card, &wanted)
    }

    /// Whether a side of a change was recorded by its id alone. `restore` leaves such a file, and does the rest.
    pub fn is_too_large(&self, change: &Change) -> bool {
        change.before.iter().chain(&change.after).any(|version| self.repo.objects.is_too_large(version.id))
    }

    /// Takes back the session's last `restore`.
    pub fn undo_restore(&self, card: &Card) -> Result<Vec<Restored>> {
        let journal = self.local_journal(card)?;
        let last = journal
            .events()
            .rev()
            .find_map(|event| if let Event::Restored { changes } = event { Some(changes) } else { None });
        self.take_back(card, last.context("nothing of this session was restored")?)
    }

    /// The work tree of the session's last edit, if that is another than this one.
    pub fn other_work_tree(&self, card: &Card) -> Result<Option<PathBuf>> {
        let journal = self.local_journal(card)?;
        let root = Timeline::new(&journal, &self.repo.objects).steps.last().map(|step| PathBuf::from(step.root));
        Ok(root.filter(|root| root.exists() && *root != self.repo.location.root))
    }

    /// The journal of a session whose code is known in full.
    pub(super) fn snapshot_journal(&self, card: &Card) -> Result<Journal> {
        ensure!(
            card.assessment.observed != Observed::Backfill,
            problem!(
                "this session was imported from a transcript, and has no snapshots";
                "`git foreman diff` shows what is known"
            )
        );
        self.local_journal(card)
    }

    pub(super) fn local_journal(&self, card: &Card) -> Result<Journal> {
        self.journal(&card.assessment.session)?
            .context("this session was recorded on another machine, where its snapshots are")
    }

    fn take_back(&self, card: &Card, changes: &[Change]) -> Result<Vec<Restored>> {
        // Held from the start, so that `gc` waits to hear of what is saved here.
        let mut journal = Writer::open(&self.repo.location, &card.assessment.session, "", Timestamp::now())?;
        let mut plan: BTreeMap<&str, Restored> = BTreeMap::new();
        let is_file = |version: Option<Version>| version.is_none_or(|version| version.kind != FileKind::Submodule);
        for change in changes.iter().rev().filter(|change| is_file(change.before) && is_file(change.after)) {
            let path = &change.path;
            if !plan.contains_key(path.as_str()) {
                let now = match self.repo.store_file(path)? {
                    StoredFile::File(now) => now,
                    StoredFile::Ignored if self.repo.location.absolute(path)?.symlink_metadata().is_err() => None,
                    StoredFile::Ignored => bail!(problem!(
                        "{path} is ignored now, so it could not be saved first";
                        "name the other paths to restore, or move it away"
                    )),
                };
                ensure!(
                    now.is_none_or(|now| self.repo.objects.blob(now.id).is_some()),
                    problem!("{path} is too large to be saved first"; "move it away, or use `git restore`")
                );
                plan.insert(
                    path,
                    Restored { change: Change { path: path.clone(), before: now, after: now }, overwrote: false },
                );
            }
            self.require_snapshots(&card.assessment.session, || self.lacks_any([change.before, change.after]))?;
            ensure!(
                change.before.is_none_or(|old| self.repo.objects.blob(old.id).is_some()),
                "no snapshot holds the earlier {path}"
            );
            let planned = plan.get_mut(path.as_str()).expect("it was just inserted");
            let merged = self.without(change, planned.change.after)?;
            planned.overwrote |= merged.is_none();
            planned.change.after = merged.unwrap_or(change.before);
        }
        let restored: Vec<Restored> =
            plan.into_values().filter(|planned| planned.change.before != planned.change.after).collect();
        let removed: HashSet<PathBuf> = restored
            .iter()
            .filter(|file| file.change.after.is_none())
            .map(|file| self.repo.location.absolute(&file.change.path))
            .collect::<Result<_>>()?;
        for path in restored.iter().filter(|file| file.change.after.is_some()).map(|file| &file.change.path) {
            if let Some(obstacle) = obstacle(&self.repo.location.absolute(path)?, &self.repo.location.root, &removed) {
                bail!(
                    problem!("restoring {path} would destroy {}", obstacle.display(); "move that away, and try again")
                );
            }
        }
        if !restored.is_empty() {
            // Journaled first, so that whatever happens next can be undone.
            let changes: Vec<Change> = restored.iter().map(|restored| restored.change.clone()).collect();
            journal.append(Event::Restored { changes: changes.clone() })?;
            drop(journal);
            self.write_files(&changes)?;
        }
        Ok(restored)
    }

    /// `now` without the edit `change`, or `None` if later edits clash with it.
    fn without(&self, change: &Change, now: Option<Version>) -> Result<Option<Option<Version>>> {
        if [change.after, change.before].map(id_of).contains(&id_of(now)) {
            return Ok(Some(change.before));
        }
        let (Some(version), Some(_), Some(_)) = (now, change.after, change.before) else { return Ok(None) };
        let (scratch, names) = (tempfile::tempdir()?, ["now", "after", "before"]);
        for (name, version) in names.iter().zip([now, change.after, change.before]) {
            let content = self.repo.objects.content(version);
            if lines::is_binary(&content) {
                return Ok(None);
            }
            fs::write(scratch.path().join(name), content)?;
        }
        let merged = self
            .repo
            .location
            .git()
            .args(["merge-file", "--stdout"])
            .args(names.map(|name| scratch.path().join(name)))
            .bytes();
        merged
            .ok()
            .map(|content| Ok(Some(Version { id: self.repo.objects.write_blob(&content)?, ..version })))
            .transpose()
    }

    fn write_files(&self, changes: &[Change]) -> Result<()> {
        let (objects, location) = (&self.repo.objects, &self.repo.location);
        for change in changes.iter().filter(|change| change.after.is_none()) {
            let file = location.absolute(&change.path)?;
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", change.path))?;
            // As in a checkout, directories that this empties go too.
            file.ancestors().skip(1).take_while(|dir| *dir != location.root).find(|dir| fs::remove_dir(dir).is_err());
        }
        let written =
            changes.iter().filter(|change| change.after.is_some()).map(|change| (change.path.as_str(), change.after));
        self.repo.check_out(objects.edit_tree(objects.empty_tree(), written)?, &location.root)
    }
}

/// A file that is not being `removed`, and that stands where `target` needs a directory, or in a directory at its place.
fn obstacle(target: &Path, root: &Path, removed: &HashSet<PathBuf>) -> Option<PathBuf> {
    fn inside(dir: &Path, removed: &HashSet<PathBuf>) -> Option<PathBuf> {
        let entries = fs::read_dir(dir).ok().filter(|_| !dir.is_symlink())?.flatten();
        entries.into_iter().find_map(|entry| match entry.file_type() {
            Ok(kind) if kind.is_dir() => inside(&entry.path(), removed),
            _ => Some(entry.path()).filter(|file| !removed.contains(file)),
        })
    }
    let is_file = |path: &&Path| path.symlink_metadata().is_ok_and(|found| !found.is_dir()) && !removed.contains(*path);
    target
        .ancestors()
        .skip(1)
        .take_while(|dir| *dir != root)
        .find(is_file)
        .map(Path::to_owned)
        .or_else(|| inside(target, removed))
}
