//! Tells edits from content that git brought in, and from what file tools wrote, between two snapshots.
//!
//! Each changed path is replayed through the reflog: a checkout, pull or rebase moves it with no author, and a
//! commit shows an edit even if the work tree has since moved on.

use std::{cell::LazyCell, collections::BTreeMap};

use anyhow::Result;
use gix::bstr::ByteSlice;
use jiff::{SignedDuration, Timestamp};

use crate::{
    lines,
    model::{Change, FileKind, Oid, Snapshot, Version, id_of},
    repo::{Repo, Scan, history::Move, last_written},
    shell::{Effect, Git, Script},
};

/// File times come from a coarser clock than ours.
pub(super) const CLOCK_MARGIN: SignedDuration = SignedDuration::from_millis(10);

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

    fn follow(&mut self, change: &Change, authored: bool, request: &GitRequest) {
        if authored && !request.only_arrival && !self.known.contains(&id_of(change.after)) {
            self.edit(change.after);
        } else if authored || id_of(self.current) == id_of(change.before) {
            self.current = change.after;
        } else {
            self.carried.push(change.clone());
        }
        self.known.push(id_of(change.after));
    }
}

/// What the command between the snapshots asked of git.
#[derive(Default)]
struct GitRequest {
    /// It brings content in, as a checkout, pull or merge does.
    arrival: bool,
    /// Nothing else in it changes files, so what it commits was there before or was brought in.
    only_arrival: bool,
    stages: bool,
    /// It checks out a branch, which with force throws uncommitted edits away.
    switches: bool,
}

impl GitRequest {
    fn of(script: &Script) -> Self {
        let effects: Vec<Effect> = script.commands.iter().map(|command| command.effect()).collect();
        let arrival = effects.contains(&Effect::Arrival);
        let quiet = |effect: &Effect| matches!(effect, Effect::ReadOnly | Effect::NoEdit | Effect::Arrival);
        let verbs = || script.commands.iter().filter_map(Git::of).map(|git| git.subcommand);
        Self {
            arrival,
            only_arrival: arrival && script.understood && effects.iter().all(quiet),
            switches: verbs().any(|verb| matches!(verb, "checkout" | "switch")),
            stages: verbs().any(|verb| matches!(verb, "add" | "commit" | "rm" | "mv" | "apply" | "restore" | "reset")),
        }
    }
}

/// Fills in the snapshot's `edits` and `committed`.
pub fn trace(
    repo: &Repo,
    previous: &Snapshot,
    snapshot: &mut Snapshot,
    scan: &Scan,
    ran: Option<&Script>,
    written: &dyn Fn() -> Vec<Change>,
) -> Result<()> {
    let now = &*snapshot;
    let request = ran.map(GitRequest::of).unwrap_or_default();
    let mut moves = repo.moves(previous.site.head, previous.reflog, now.reflog);
    if let Some(to) = now.site.head.filter(|_| moves.is_empty() && now.site.head != previous.site.head) {
        moves.push(Move { from: previous.site.head, to, authored: !request.arrival });
    }
    // A commit that `git gc` has taken since explains nothing.
    let moves: Vec<(Vec<Change>, bool)> = moves
        .iter()
        .map(|step| (repo.changes_between(step.from, Some(step.to)).unwrap_or_default(), step.authored))
        .collect();

    let committed = moves.iter().filter(|(_, authored)| *authored).flat_map(|(changes, _)| changes);
    // A new stash, like a commit, can hold an edit that the work tree no longer shows.
    let is_new = |_: &Oid| now.stash != previous.stash && repo.commit("refs/stash@{1}").ok() == previous.stash;
    let put_aside = now.stash.filter(is_new).map(|stash| stash_changes(repo, stash)).unwrap_or_default();

    let mut histories: BTreeMap<&str, (PathHistory, Option<Version>)> = BTreeMap::new();
    for change in &now.changes {
        histories.insert(&change.path, (PathHistory::new(change.before), change.after));
    }
    for change in committed.clone().chain(&put_aside) {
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
    for (changes, authored) in &moves {
        for change in changes {
            if let Some((history, _)) = histories.get_mut(change.path.as_str()) {
                history.follow(change, *authored, &request);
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
    let ignore_rules_changed = now.changes.iter().any(|change| change.path.ends_with(".gitignore"));
    edits.retain(|edit| !only_crossed_ignore_rules(repo, edit, ignore_rules_changed.then_some(previous.taken)));
    (snapshot.edits, snapshot.committed) =
        (edits, committed.map(|change| (change.path.clone(), change.after)).collect());
    Ok(())
}

/// Whether a file only seems deleted or created, because it became ignored or stopped being ignored.
fn only_crossed_ignore_rules(repo: &Repo, edit: &Change, rules_changed_since: Option<Timestamp>) -> bool {
    let written = || repo.location.absolute(&edit.path).ok().and_then(|file| last_written(&file));
    match (edit.before, edit.after, rules_changed_since) {
        (_, None, _) => written().is_some() && repo.is_ignored(&edit.path).unwrap_or(false),
        (None, _, Some(since)) => written()
            .is_some_and(|written| Timestamp::try_from(written).is_ok_and(|written| written < since - CLOCK_MARGIN)),
        _ => false,
    }
}

/// What a stash holds, with its untracked files.
fn stash_changes(repo: &Repo, stash: Oid) -> Vec<Change> {
    let parent = |number: u8| repo.commit(&format!("{stash}^{number}")).ok();
    let tracked = repo.changes_between(parent(1), Some(stash)).unwrap_or_default();
    tracked.into_iter().chain(repo.changes_between(None, parent(3)).unwrap_or_default()).collect()
}

/// Stands for a difference that can no longer be listed, so that earlier checks go stale.
pub fn unknown_change(previous: &Snapshot, now: &Snapshot) -> Change {
    let version = |snapshot: &Snapshot| Some(Version { id: snapshot.tree, kind: FileKind::Plain });
    Change { path: "the work tree".to_owned(), before: version(previous), after: version(now) }
}
