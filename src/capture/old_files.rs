//! Files that seem to have been created or deleted between two snapshots, and were on the disk all along.

use std::{cell::LazyCell, collections::HashSet, fs, time::SystemTime};

use jiff::Timestamp;

use super::{origin::CLOCK_MARGIN, request::Request};
use crate::{
    lines,
    model::{Change, Snapshot, id_of},
    repo::{Repo, last_changed, last_written},
};

/// How many deleted files are compared with an old one that appeared, to see whether it was renamed and then edited.
const MAX_RENAME_CANDIDATES: usize = 20;

/// Takes out of a snapshot the files that only entered or left git's view, and fills in its `older`.
pub fn sort_out(repo: &Repo, previous: &Snapshot, snapshot: &mut Snapshot, request: &Request) {
    let disk = Disk { repo, since: previous.taken - CLOCK_MARGIN };
    let earlier: HashSet<_> =
        snapshot.changes.iter().chain(&snapshot.edits).filter_map(|it| id_of(it.before)).collect();
    let was_here = |change: &Change| id_of(change.after).is_some_and(|id| earlier.contains(&id));
    let rules_changed = snapshot.changes.iter().any(|change| change.path.ends_with(".gitignore"));
    let may_unignore = LazyCell::new(|| !request.brings_files && (rules_changed || disk.has_new_settings()));
    // Such a file shows in this repository only once the one that held it has lost its `.git`.
    let was_nested = |change: &Change| previous.is_nested(&change.path);
    let crossed_view = |change: &Change| match (change.before, change.after) {
        (_, None) => disk.written(&change.path).is_some() && repo.is_ignored(&change.path).unwrap_or(false),
        (None, _) => {
            disk.is_old(disk.written(&change.path)) && !was_here(change) && (was_nested(change) || *may_unignore)
        }
        _ => false,
    };
    snapshot.edits.retain(|edit| !crossed_view(edit));
    // A file that may have been moved here stays among the changes, since it can make a check stale.
    let stayed = |change: &Change| request.only_arrival || disk.is_untouched(&change.path);
    snapshot.changes.retain(|change| !(crossed_view(change) && stayed(change)));

    let deleted = || snapshot.edits.iter().filter(|edit| edit.after.is_none()).take(MAX_RENAME_CANDIDATES);
    let is_renamed = |edit: &Change| {
        let content = |version| repo.objects.content(version);
        was_here(edit) || deleted().any(|source| lines::are_alike(&content(source.before), &content(edit.after)))
    };
    let names = LazyCell::new(|| request.names());
    let is_older = |edit: &&Change| {
        let is_new = edit.before.is_none();
        let came_in = is_new && (was_nested(edit) || (request.moves_in && (*names)(&edit.path)));
        edit.after.is_some()
            && (came_in || ((is_new || request.brings_files) && disk.has_old_content(&edit.path, is_new)))
            && !is_renamed(edit)
    };
    snapshot.older = snapshot.edits.iter().filter(is_older).map(|edit| edit.path.clone()).collect();
}

/// The times of a work tree's files, compared with that of the previous snapshot.
struct Disk<'a> {
    repo: &'a Repo,
    since: Timestamp,
}

impl Disk<'_> {
    fn is_old(&self, time: Option<SystemTime>) -> bool {
        time.and_then(|time| Timestamp::try_from(time).ok()).is_some_and(|time| time < self.since)
    }

    fn written(&self, path: &str) -> Option<SystemTime> {
        last_written(&self.repo.location.absolute(path).ok()?)
    }

    /// Whether neither a file nor a folder above it can have been written or moved.
    fn is_untouched(&self, path: &str) -> bool {
        let location = &self.repo.location;
        location.absolute(path).is_ok_and(|file| {
            file.ancestors().take_while(|part| *part != location.root).all(|part| self.is_old(last_changed(part)))
        })
    }

    /// Moving a file keeps the time of its content. A new file that was written to since may still show when it was made.
    fn has_old_content(&self, path: &str, is_new: bool) -> bool {
        let found = self.repo.location.absolute(path).ok().and_then(|file| fs::symlink_metadata(file).ok());
        found.is_some_and(|found| {
            !found.is_dir() && (self.is_old(found.modified().ok()) || (is_new && self.is_old(found.created().ok())))
        })
    }

    /// Whether the repository's own list of ignored files, or its configuration, was written.
    fn has_new_settings(&self) -> bool {
        let written = ["info/exclude", "config"].map(|name| last_written(&self.repo.location.common_dir.join(name)));
        written.into_iter().any(|time| time.is_some() && !self.is_old(time))
    }
}
