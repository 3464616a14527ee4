//! What other recorders have seen or are about to see, so that no edit is recorded twice.

use std::{
    collections::HashMap,
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use jiff::Timestamp;

use super::Observer;
use crate::{
    capture,
    judge::timeline::Timeline,
    model::{Change, Observed, id_of},
    repo::{Location, Repo, files_in, slashed},
    store::journal::{self, Journal},
};

/// How long after a file tool has written its hook may take to report it.
const TO_REPORT: Duration = Duration::from_secs(5);
/// Git writes the files, then the index, and only then the reflog. It is given this long to finish.
const GIT_SETTLES: Duration = Duration::from_millis(300);
/// An older lock was left behind, or waits for a commit message.
const GIT_HOLDS_LOCK: Duration = Duration::from_secs(30);
/// File times are coarser than the clock.
const TICK: Duration = Duration::from_millis(20);
/// Only this many journals, the latest, are compared with.
const MAX_JOURNALS: usize = 100;

/// When a file was last modified. For a missing file, 1970.
pub fn modified(file: &Path) -> SystemTime {
    fs::symlink_metadata(file).and_then(|found| found.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
}

/// The journals that were written to since a time. They are read without a lock: their writers may be waiting for ours.
fn journals(location: &Location, since: SystemTime) -> impl Iterator<Item = Journal> {
    let files = files_in(&journal::dir(location)).map(|file| (modified(&file), file));
    let mut files: Vec<_> = files.filter(|(at, _)| *at + TICK >= since).collect();
    files.sort_unstable();
    files.into_iter().rev().take(MAX_JOURNALS).filter_map(|(_, file)| Journal::parse(&fs::read(file).ok()?).ok())
}

/// Whether a recorder that outranks `way`, such as hooks or `run`, is about to record what is changing now.
pub fn are_busy(location: &Location, way: Observed) -> bool {
    let (root, now) = (slashed(&location.root), Timestamp::now());
    let supervises = |other: Observer| other.info.way == Observed::Run && other.info.root == root && other.is_live();
    let runs_command = |journal: &Journal| {
        capture::running(journal, now).iter().any(|call| call.backgrounded.is_none() && call.command.site.root == root)
    };
    (way > Observed::Run && Observer::all(location).any(supervises))
        || journals(location, SystemTime::now() - capture::ABANDONED.unsigned_abs())
            .any(|journal| runs_command(&journal) || is_writing(&journal, location))
}

pub fn git_is_at_work(location: &Location) -> bool {
    let younger = |name: &str, limit| modified(&location.git_dir.join(name)).elapsed().is_ok_and(|age| age < limit);
    younger("index.lock", GIT_HOLDS_LOCK) || younger("index", GIT_SETTLES)
}

/// Whether a file tool has just written a file, and not yet said so.
fn is_writing(journal: &Journal, location: &Location) -> bool {
    let open = capture::unfinished_edits(journal.entries.iter().map(|(_, entry)| entry));
    let mut files = open.into_keys().filter_map(|path| location.absolute(path).ok());
    files.any(|file| modified(&file).elapsed().is_ok_and(|age| age < TO_REPORT))
}

/// Edits to one work tree that are on record, by path and in order.
pub struct Others(HashMap<String, Vec<Recorded>>);

struct Recorded {
    at: Timestamp,
    change: Change,
    by_filter: bool,
}

impl Others {
    /// Those recorded since a time by recorders that outrank `way`. The filter also counts its own, as it sees an edit
    /// again each time that it is staged.
    pub fn since(repo: &Repo, way: Observed, since: SystemTime) -> Self {
        let (root, mut edits) = (slashed(&repo.location.root), HashMap::<_, Vec<_>>::new());
        for journal in journals(&repo.location, since) {
            let observed = journal.observed();
            let by_filter = observed == Observed::Filter;
            if observed >= way && !(by_filter && observed == way) {
                continue;
            }
            // A hook dates its events by when it began, which may be some time before it wrote them.
            let recent = |at: Timestamp| {
                way == Observed::Filter || SystemTime::try_from(at).is_ok_and(|at| at + TO_REPORT >= since)
            };
            for step in Timeline::new(&journal, &repo.objects).steps {
                if step.root == root && recent(step.at) {
                    let steps = edits.entry(step.change.path.clone()).or_default();
                    steps.push(Recorded { at: step.at, change: step.change, by_filter });
                }
            }
        }
        for steps in edits.values_mut() {
            steps.sort_by_key(|step| step.at);
            steps.drain(..steps.iter().rposition(|step| step.by_filter).unwrap_or(0));
        }
        Self(edits)
    }

    /// The part of an edit that comes after what is on record.
    pub fn unrecorded(&self, mut edit: Change) -> Option<Change> {
        for Recorded { change, .. } in self.0.get(&edit.path).into_iter().flatten() {
            if change.after == edit.after {
                return None;
            }
            if id_of(change.before) == id_of(edit.before) {
                edit.before = change.after;
            }
        }
        Some(edit)
    }

    /// Whether the filter recorded the version that `edit` replaces.
    pub fn filter_made(&self, edit: &Change) -> bool {
        self.0.get(&edit.path).into_iter().flatten().any(|step| step.by_filter && step.change.after == edit.before)
    }
}
