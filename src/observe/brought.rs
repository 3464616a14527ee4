//! Content that git brought in without moving `HEAD`. Hooks know it by the command, which an observer never sees.

use std::collections::HashSet;

use anyhow::Result;

use crate::{
    model::{Change, Event, Oid, Snapshot, Version},
    repo::Repo,
    store::journal::Writer,
};

/// The files by which git remembers a merge that is not yet committed.
const MERGING: [&str; 3] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "SQUASH_MSG"];

/// Takes out of a snapshot's edits what an open merge or an applied stash wrote, and the undoing of that.
pub fn leave_out(repo: &Repo, journal: &mut Writer, previous: &Snapshot, snapshot: &mut Snapshot) -> Result<()> {
    let tree = |commit: Option<Oid>| repo.objects.tree_of(Some(commit?)).ok();
    let named = |name: &str| repo.reference(name).ok().flatten();
    let merging = MERGING.iter().any(|name| repo.location.git_dir.join(name).exists());
    // Older versions of git keep no result of a merge, and then only the other side's versions are known.
    let merge = merging.then(|| named("AUTO_MERGE").or_else(|| tree(named("MERGE_HEAD")))).flatten();
    let stash = tree(previous.stash);
    let holds = |tree: Oid, path: &str, version| repo.objects.version_at(tree, path).is_ok_and(|held| held == version);
    let head = repo.objects.tree_of(snapshot.site.head)?;
    // Git merges only into files that have no uncommitted edits.
    let merged = |edit: &Change| {
        let mut offered = [merge, stash.filter(|_| edit.after.is_some())].into_iter().flatten();
        offered.any(|tree| holds(tree, &edit.path, edit.after)) && holds(head, &edit.path, edit.before)
    };
    snapshot.edits.retain(|edit| !merged(edit));

    let earlier_head = repo.objects.tree_of(previous.site.head).unwrap_or(head);
    let reverts = |edit: &Change| holds(earlier_head, &edit.path, edit.after);
    if snapshot.edits.iter().any(reverts) {
        let journal = journal.journal()?;
        let foreign = foreign_versions(journal.events());
        snapshot.edits.retain(|edit| !(reverts(edit) && foreign.contains(&(edit.path.as_str(), edit.before))));
    }
    Ok(())
}

/// The versions that the session saw arrive, and did not make.
fn foreign_versions<'a>(events: impl Iterator<Item = &'a Event>) -> HashSet<(&'a str, Option<Version>)> {
    let version = |change: &'a Change| (change.path.as_str(), change.after);
    let (mut seen, mut made) = (HashSet::new(), HashSet::new());
    for event in events {
        match event {
            Event::Snapshot(snapshot) => {
                seen.extend(snapshot.changes.iter().map(version));
                made.extend(snapshot.edits.iter().map(version));
            }
            Event::Edit(edit) => drop(made.insert(version(&edit.change))),
            _ => {}
        }
    }
    &seen - &made
}
