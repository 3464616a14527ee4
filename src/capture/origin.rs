//! Tells edits from content that git brought in, and from what file tools wrote, between two snapshots.
//!
//! Each changed path is replayed through the reflog: a checkout, pull or rebase moves it with no author, and a
//! commit shows an edit even if the work tree has since moved on.

use std::{cell::LazyCell, collections::BTreeMap};

use anyhow::Result;
use gix::bstr::ByteSlice;
use jiff::SignedDuration;

use super::{
    moves::{self, Source},
    old_files,
    request::Request,
};
use crate::{
    lines,
    model::{Change, FileKind, Oid, Snapshot, Version, id_of},
    repo::{Repo, Scan, folders::is_rule_file},
    shell::Script,
};

/// File times come from a coarser clock than ours.
pub(super) const CLOCK_MARGIN: SignedDuration = SignedDuration::from_millis(10);

/// A stash with more new files than this holds a folder of dependencies or of build output.
const MAX_STASHED_NEW: usize = 500;

/// What happened to one path between the previous snapshot and this one.
struct PathHistory {
    /// Its version so far.
    current: Option<Version>,
    /// The versions that it had or that git offered, none of which is the work of this step.
    known: Vec<Option<Oid>>,
    /// What git changed while the file had uncommitted edits.
    carried: Vec<Change>,
    edits: Vec<(Option<Version>, Option<Version>)>,
}

impl PathHistory {
    fn new(start: Option<Version>) -> Self {
        Self { current: start, known: vec![id_of(start)], carried: Vec::new(), edits: Vec::new() }
    }

    fn edit(&mut self, to: Option<Version>) {
        if to != self.current {
            self.edits.push((self.current, to));
        }
        self.current = to;
    }

    fn follow(&mut self, change: &Change, source: Source, request: &Request) {
        let is_next = id_of(self.current) == id_of(change.before);
        let is_new = !request.only_arrival && !self.known.contains(&id_of(change.after));
        if (source != Source::Git && is_new) || (source == Source::Resolution && is_next) {
            self.edit(change.after);
        } else if source != Source::Git || is_next {
            self.current = change.after;
        } else {
            self.carried.push(change.clone());
        }
        self.known.push(id_of(change.after));
    }
}

/// Fills in the snapshot's `edits`, `older` and `committed`.
pub fn trace(
    repo: &Repo,
    previous: &Snapshot,
    snapshot: &mut Snapshot,
    scan: &Scan,
    ran: Option<&Script>,
    written: &dyn Fn() -> Vec<Change>,
) -> Result<()> {
    let now = &*snapshot;
    let request = ran.map(Request::of).unwrap_or_default();
    let moves = moves::of_head(repo, previous, now, &request);
    let open_merge = moves::of_open_merge(repo, previous, now, &request).unwrap_or_default();

    let committed = moves.iter().filter(|(_, source)| *source != Source::Git).flat_map(|(changes, _)| changes);
    // A new stash, like a commit, can hold an edit that the work tree no longer shows.
    let is_new = |_: &Oid| now.stash != previous.stash && repo.commit("refs/stash@{1}").ok() == previous.stash;
    let put_aside = now.stash.filter(is_new).map(|stash| stash_changes(repo, stash)).unwrap_or_default();
    let put_aside = without_ignored(repo, put_aside, previous, now);

    let mut histories: BTreeMap<&str, (PathHistory, Option<Version>)> = BTreeMap::new();
    for change in &now.changes {
        histories.insert(&change.path, (PathHistory::new(change.before), change.after));
    }
    for change in committed.clone().chain(&put_aside).chain(open_merge.iter().flat_map(|(changes, _)| changes)) {
        if !histories.contains_key(change.path.as_str()) {
            let version = repo.objects.version_at(now.tree, &change.path)?;
            histories.insert(&change.path, (PathHistory::new(version), version));
        }
    }
    if histories.is_empty() {
        return Ok(());
    }
    for written in written() {
        if let Some((history, _)) = histories.get_mut(written.path.as_str()) {
            history.current = written.after;
            history.known.push(id_of(written.after));
        }
    }
    for (changes, source) in moves.iter().chain(&open_merge) {
        for change in changes {
            if let Some((history, _)) = histories.get_mut(change.path.as_str()) {
                history.follow(change, *source, &request);
            }
        }
    }
    for change in &put_aside {
        let (history, end) = histories.get_mut(change.path.as_str()).expect("it was just added");
        if !history.known.contains(&id_of(change.after)) {
            history.edit(change.after);
            history.current = *end;
        }
    }

    let stashed = LazyCell::new(|| {
        let touched = request.arrival || now.stash != previous.stash;
        [previous.stash, now.stash]
            .into_iter()
            .flatten()
            .filter(|_| touched)
            .flat_map(|stash| stash_changes(repo, stash))
            .collect::<Vec<_>>()
    });
    let mut edits = Vec::new();
    for (path, (mut history, end)) in histories {
        let same_as = |other: &Change| {
            let content = |version| repo.objects.content(version);
            lines::same_edit(
                (&content(history.current), &content(end)),
                (&content(other.before), &content(other.after)),
            )
        };
        let by_stash = |stash: &Change| {
            stash.path == path && ([history.current, end].map(id_of).contains(&id_of(stash.after)) || same_as(stash))
        };
        let by_git = || -> Result<bool> {
            // A soft reset moves `HEAD` and leaves the file as it was.
            let untouched = id_of(end) == history.known[0] && id_of(end) != id_of(history.current);
            let has_markers = |version| repo.objects.content(version).lines().any(|line| line.starts_with(b"<<<<<<<"));
            let conflicted = scan.conflicted.iter().any(|conflicted| conflicted == path)
                && has_markers(end)
                && !has_markers(history.current);
            if untouched || conflicted || stashed.iter().any(by_stash) || history.carried.iter().any(same_as) {
                return Ok(true);
            }
            if !request.arrival {
                return Ok(false);
            }
            // Throwing uncommitted edits away is the agent's doing.
            let committed =
                |snapshot: &Snapshot| repo.objects.version_at(repo.objects.tree_of(snapshot.site.head)?, path);
            let discarded = request.switches
                && history.current.is_some()
                && history.current != committed(previous)?
                && end == committed(now)?;
            let staged = !request.stages && end == repo.objects.version_at(scan.staged, path)?;
            Ok(!discarded && (request.only_arrival || staged))
        };
        // If the last edit was committed and is still checked out, any further change continues that edit.
        let continues = history.edits.last().is_some_and(|(_, to)| *to == history.current);
        if end != history.current && (continues || !by_git()?) {
            history.edit(end);
        }
        edits.extend(history.edits.into_iter().map(|(before, after)| Change { path: path.to_owned(), before, after }));
    }
    (snapshot.edits, snapshot.committed) =
        (edits, committed.map(|change| (change.path.clone(), change.after)).collect());
    old_files::sort_out(repo, previous, snapshot, &request);
    Ok(())
}

/// Leaves out of a new stash's changes the files that may have been ignored, as `git stash --all` takes those too.
/// If the rules have changed as well, that is every file that the previous snapshot did not have.
fn without_ignored(repo: &Repo, stashed: Vec<Change>, previous: &Snapshot, now: &Snapshot) -> Vec<Change> {
    if stashed.is_empty() {
        return stashed;
    }
    let rules_changed = stashed.iter().chain(&now.changes).any(|change| is_rule_file(change.path.as_str().into()));
    let was_seen = |path: &str| repo.objects.version_at(previous.tree, path).is_ok_and(|version| version.is_some());
    let (mut kept, new): (Vec<_>, Vec<_>) =
        stashed.into_iter().partition(|it| it.before.is_some() || was_seen(&it.path));
    if !rules_changed && new.len() <= MAX_STASHED_NEW {
        kept.extend(new.into_iter().filter(|change| repo.is_ignored(&change.path).is_ok_and(|ignored| !ignored)));
    }
    kept
}

/// What a stash holds, with its untracked files.
pub(super) fn stash_changes(repo: &Repo, stash: Oid) -> Vec<Change> {
    let parent = |number: u8| repo.commit(&format!("{stash}^{number}")).ok();
    let tracked = repo.changes_between(parent(1), Some(stash)).unwrap_or_default();
    tracked.into_iter().chain(repo.changes_between(None, parent(3)).unwrap_or_default()).collect()
}

/// Stands for a difference that can no longer be listed, so that earlier checks go stale.
pub fn unknown_change(previous: &Snapshot, now: &Snapshot) -> Change {
    let version = |snapshot: &Snapshot| Some(Version { id: snapshot.tree, kind: FileKind::Plain });
    Change { path: "the work tree".to_owned(), before: version(previous), after: version(now) }
}
