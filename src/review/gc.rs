//! `gc`: choosing the sessions whose snapshots go. Journals and records always stay.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    fs,
    time::SystemTime,
};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::{CardSummary, Workspace, collected, index::Index};
use crate::{
    model::{Change, Event, Level, Oid, ReviewState, id_of},
    observe::Observer,
    repo::sweep::{Fate, Sweep},
    store::journal::{self, Journal},
};

/// A card that needs no approval keeps its snapshots for this long, whatever the limits, as its session may go on.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

pub struct Limits {
    /// Sessions that were last at work before this lose their snapshots.
    pub cutoff: Timestamp,
    /// So do later ones, oldest first, until the rest fit in this many bytes.
    pub max_bytes: u64,
}

impl Limits {
    pub const DEFAULT_DAYS: i64 = 30;
    pub const DEFAULT_GIGABYTES: u64 = 1;

    pub fn new(age: SignedDuration, max_bytes: u64) -> Self {
        Self { cutoff: Timestamp::now().checked_sub(age).unwrap_or(Timestamp::MIN), max_bytes }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new(SignedDuration::from_hours(Self::DEFAULT_DAYS * 24), Self::DEFAULT_GIGABYTES * 1_000_000_000)
    }
}

#[derive(Default, Serialize)]
pub struct Collection {
    /// The sessions that lose their snapshots now, latest first.
    pub sessions: Vec<String>,
    pub removed_bytes: u64,
    pub kept_bytes: u64,
    /// The part of that which no limit removes, as open cards that are risky or recent need it.
    pub needed_bytes: u64,
}

/// The objects that a session names.
#[derive(Default)]
struct Named {
    blobs: Vec<Oid>,
    trees: Vec<Oid>,
    /// What stays as long as the journal: the task files that say what a command meant, and what a restore replaced.
    lasting: Vec<Oid>,
}

impl Named {
    fn by(journal: &Journal) -> Self {
        let mut named = Self::default();
        let ends = |change: &Change| [change.before, change.after].into_iter().filter_map(id_of);
        for event in journal.events() {
            match event {
                Event::Snapshot(snapshot) => {
                    named.trees.extend(snapshot.nested.values().map(|nested| nested.tree).chain([snapshot.tree]));
                    named.blobs.extend(snapshot.edits.iter().flat_map(ends));
                    named.blobs.extend(snapshot.committed.values().copied().filter_map(id_of));
                }
                Event::Edit(edit) => {
                    named.blobs.extend(ends(&edit.change));
                    named.blobs.extend(edit.passages.iter().flat_map(|&(old, new)| [old, new]));
                }
                Event::Lost(lost) => named.blobs.extend(lost.dropped.iter().flat_map(|it| &it.changes).flat_map(ends)),
                Event::Wait(wait) => named.trees.push(wait.tree),
                Event::BeforeEdit { version, .. } => named.blobs.extend(id_of(*version)),
                Event::Restored { changes } => named.lasting.extend(changes.iter().flat_map(ends)),
                Event::Command(command) => named.lasting.extend(command.consulted.values()),
                _ => {}
            }
        }
        named
    }
}

impl Workspace {
    /// `level` is the gate's. `in_use` gives the trees that something other than a session needs.
    pub fn collect(
        &self,
        limits: &Limits,
        level: Level,
        dry_run: bool,
        in_use: impl FnOnce() -> Result<Vec<Oid>>,
    ) -> Result<Collection> {
        let location = &self.repo.location;
        let mut sweep = Sweep::begin(&self.repo, dry_run)?;
        let index = Index::update(self)?;
        let mut collection = Collection::default();
        let mut keep = |sweep: &mut Sweep, blobs: &[Oid], trees: &[Oid]| {
            let raised = sweep.raise(blobs, trees, Fate::Kept);
            collection.needed_bytes += sweep.bytes_of(&raised);
        };
        let recently = Timestamp::now() - RECENT;
        let is_open = |row: &&CardSummary| match row.review {
            ReviewState::Approved => false,
            ReviewState::Flagged => true,
            ReviewState::Pending => {
                row.is_risky(level.min(Level::High)) || row.asked.is_some() || row.updated > recently
            }
        };
        // A card outlives a damaged journal.
        for row in index.rows().filter(is_open) {
            let files = index.card(self, row)?.assessment.files;
            let ends = files.iter().flat_map(|file| file.forms()).flat_map(|form| [form.before, form.after]);
            keep(&mut sweep, &ends.filter_map(id_of).collect::<Vec<_>>(), &[]);
        }
        keep(&mut sweep, &[], &in_use()?);
        let rows: HashMap<String, &CardSummary> = index.rows().map(|row| (journal::name(&row.session), row)).collect();
        let observed = Observer::all(location).map(|observer| journal::name(&observer.info.session));
        let running: HashSet<String> = index.running().map(str::to_owned).chain(observed).collect();
        let mut settled = Vec::new();
        for name in index.journals() {
            let (file, row) = (journal::path(location, name), rows.get(name));
            // Reading waits for a hook that is writing, so the time is asked afterwards.
            let Some(journal) = Journal::read(&file)? else { continue };
            let (named, written) = (Named::by(&journal), fs::metadata(&file)?.modified()?);
            keep(&mut sweep, &named.lasting, &[]);
            keep(&mut sweep, &being_edited(&journal), &[]);
            if row.is_some_and(is_open) || running.contains(name) || written >= sweep.began {
                keep(&mut sweep, &named.blobs, &named.trees);
            } else if !(named.blobs.is_empty() && named.trees.is_empty()) {
                let session = row.map(|row| row.session.as_str());
                settled.push((last_at_work(&journal, written), session, named));
            }
        }

        settled.sort_by_key(|(at, session, _)| Reverse((*at, *session)));
        let mut room = limits.max_bytes.checked_sub(collection.needed_bytes);
        for (at, session, named) in settled {
            room = room.filter(|_| at >= limits.cutoff);
            let raised =
                sweep.raise(&named.blobs, &named.trees, if room.is_some() { Fate::Kept } else { Fate::Removed });
            room = room.and_then(|room| room.checked_sub(sweep.bytes_of(&raised)));
            if room.is_none() {
                sweep.give_up(&raised);
                collection.sessions.extend(session.filter(|session| !self.is_collected(session)).map(str::to_owned));
            }
        }
        if !dry_run {
            // Marked first, so that a crash leaves no snapshot missing without a reason.
            collection.sessions.iter().try_for_each(|session| collected::mark(location, session))?;
        }
        (collection.removed_bytes, collection.kept_bytes) = sweep.finish()?;
        Ok(collection)
    }
}

/// The earlier versions of files whose tools have begun and not ended. No card names them yet.
fn being_edited(journal: &Journal) -> Vec<Oid> {
    let mut open = HashMap::new();
    for event in journal.events() {
        match event {
            Event::BeforeEdit { path, version, .. } => drop(open.insert(path, id_of(*version))),
            Event::Edit(edit) => drop(open.remove(&edit.change.path)),
            Event::Said { .. } | Event::End => open.clear(),
            _ => {}
        }
    }
    open.into_values().flatten().collect()
}

/// Events that `ingest` was given carry their own times, which may lie in the future.
fn last_at_work(journal: &Journal, written: SystemTime) -> Timestamp {
    let written = Timestamp::try_from(written).unwrap_or_default();
    journal.entries.iter().map(|(_, entry)| entry.at).max().map_or(written, |at| at.min(written))
}
