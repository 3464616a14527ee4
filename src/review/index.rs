//! One short row per card, cached, so that listing and gating neither read nor judge history again.
//!
//! The cache follows the notes by diffing their trees, and the journals by size and time.

use std::{collections::HashMap, fs, panic::resume_unwind, thread, time::UNIX_EPOCH};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Card, CardSummary, Workspace, autopilot, note_cache::NoteCache};
use crate::{
    cache,
    capture::{self, Recorder},
    error::problem,
    model::{Closed, Event, Oid},
    repo::Location,
    store::{
        self, gaps,
        journal::{self, Journal},
        records,
    },
    text,
};

/// How many records are written to the notes at once, which bounds memory when many journals are new.
const BATCH: usize = 2_000;

/// A journal's size and time.
pub(super) type Stamp = (u64, u128);

/// The name and stamp of every journal.
pub(super) fn stamps(location: &Location) -> Result<Vec<(String, Stamp)>> {
    let dir = journal::dir(location);
    let files = match fs::read_dir(&dir) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        files => files.with_context(|| format!("cannot read {}", dir.display()))?,
    };
    let mut stamps = Vec::new();
    for file in files {
        let file = file?;
        if let Some(name) = file.file_name().to_str().and_then(|name| name.strip_suffix(".jsonl")) {
            let metadata = file.metadata()?;
            let time = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            stamps.push((name.to_owned(), (metadata.len(), time.as_nanos())));
        }
    }
    Ok(stamps)
}

/// What was last seen of a journal.
#[derive(Serialize, Deserialize)]
struct JournalState {
    /// `None` while a command of it is running.
    stamp: Option<Stamp>,
    /// The blob of its note then. A record that has been removed or changed since must be sealed again.
    note: Option<Oid>,
    key: Oid,
    task: Option<String>,
    mid_turn: bool,
}

pub struct Index {
    /// Each row with the blob of its note.
    rows: NoteCache<(Oid, Box<CardSummary>)>,
    journals: HashMap<String, JournalState>,
}

impl Index {
    /// Seals every session that has moved on, and brings the rows up to date.
    pub fn update(workspace: &Workspace) -> Result<Self> {
        let location = &workspace.repo.location;
        if location.private_dir().exists() {
            store::prepare(location)?;
        }
        crate::observe::catch_up(location)?;
        gaps::absorb(location, &workspace.home)?;
        super::kept_flags::reconcile(workspace)?;
        let (rows_file, journals_file) =
            (location.private_dir().join("cache/rows"), location.private_dir().join("cache/journals"));
        let rules = serde_json::to_string(&workspace.config.rules)?;
        let basis = text::short_digest([workspace.judged_by(), workspace.trust.digest(), rules]);
        // With a long history, these take about as long as each other.
        let (rows, journals, stamps) = thread::scope(|scope| {
            let stamps = scope.spawn(|| stamps(location));
            let journals =
                scope.spawn(|| cache::read_compact::<(String, _)>(&journals_file).filter(|cached| cached.0 == basis));
            (NoteCache::load(&rows_file, basis.clone()), journals.join(), stamps.join())
        });
        let stamps = stamps.unwrap_or_else(|panic| resume_unwind(panic))?;
        let mut index = Self { rows, journals: journals.ok().flatten().map(|cached| cached.1).unwrap_or_default() };

        let mut rows_changed = index.follow(workspace)?;
        let examined = index.examine_journals(workspace, stamps)?;
        rows_changed |= index.follow(workspace)?;
        if rows_changed {
            cache::write_compact(&rows_file, &index.rows);
        }
        if !examined.is_empty() {
            for (name, mut state) in examined {
                state.note = index.rows.entries.get(&state.key).map(|entry| entry.0);
                index.journals.insert(name, state);
            }
            let cached = (basis, index.journals);
            cache::write_compact(&journals_file, &cached);
            index.journals = cached.1;
        }
        Ok(index)
    }

    fn follow(&mut self, workspace: &Workspace) -> Result<bool> {
        let card = |key, note| Ok(Card::new(&workspace.records_in(key, Some(note))?, &workspace.config.rules));
        self.rows.follow(workspace, |key, note| {
            card(key, note).map(|card| card.map(|card| (note, Box::new(CardSummary::new(&card)))))
        })
    }

    fn examine_journals(
        &self,
        workspace: &Workspace,
        stamps: Vec<(String, Stamp)>,
    ) -> Result<Vec<(String, JournalState)>> {
        let (mut examined, mut sealed) = (Vec::new(), Vec::new());
        for (name, stamp) in stamps {
            let note = |key| self.rows.entries.get(key).map(|entry: &(Oid, Box<CardSummary>)| entry.0);
            if self
                .journals
                .get(&name)
                .is_some_and(|state| state.stamp == Some(stamp) && state.note == note(&state.key))
            {
                continue;
            }
            let (state, record) = self.examine(workspace, &name, stamp)?;
            sealed.extend(record);
            examined.push((name, state));
            if sealed.len() == BATCH {
                records::append(&workspace.repo, &std::mem::take(&mut sealed), "Seal sessions")?;
            }
        }
        records::append(&workspace.repo, &sealed, "Seal sessions")?;
        Ok(examined)
    }

    fn examine(
        &self,
        workspace: &Workspace,
        name: &str,
        stamp: Stamp,
    ) -> Result<(JournalState, Option<records::Record>)> {
        let location = &workspace.repo.location;
        let read = || Journal::read(&journal::path(location, name)).map(Option::unwrap_or_default);
        let (mut journal, now) = (read()?, Timestamp::now());
        let known = || self.rows().find(|row| journal::name(&row.session) == name).map(|row| row.session.as_str());
        let session = journal.start().map(|(session, _)| session).filter(|session| journal::name(session) == name);
        let session = session.or_else(known).unwrap_or(name).to_owned();
        let running = !capture::running(&journal, now).is_empty();
        if running {
            Recorder::new(location.clone(), &workspace.home, &session, "", now).catch_up()?;
            journal = read()?;
        }
        let key = workspace.key(Some(&session))?;
        let records = workspace.records_in(key, self.rows.entries.get(&key).map(|entry| entry.0))?;
        let task = task(&journal).map(|task| text::clip(task, 100));
        let mid_turn = autopilot::is_mid_turn(&journal);
        let is_current = workspace.is_current(&records, &journal);
        let record = if is_current { None } else { workspace.judge_and_sign(&session, journal, &records)?.1 };
        Ok((JournalState { stamp: (!running).then_some(stamp), note: None, key, task, mid_turn }, record))
    }

    pub fn rows(&self) -> impl Iterator<Item = &CardSummary> {
        self.rows.entries.values().map(|entry| &*entry.1)
    }

    /// Rows that `keep` takes, by rank.
    pub fn ranked(&self, keep: impl Fn(&CardSummary) -> bool) -> Vec<&CardSummary> {
        let mut rows: Vec<&CardSummary> = self.rows().filter(|row| keep(row)).collect();
        rows.sort_by_key(|row| row.rank());
        rows
    }

    /// The session's first prompt, which only the machine that recorded it knows.
    pub fn task(&self, row: &CardSummary) -> Option<&str> {
        self.journals.get(&journal::name(&row.session))?.task.as_deref()
    }

    /// Whether a card may be approved unread, in bulk or by autopilot: it is low, and its session did not end on a
    /// failed check, shipped nothing and is not in the middle of a turn.
    pub fn is_routine(&self, row: &CardSummary) -> bool {
        row.is_quiet() && !self.is_mid_turn(row)
    }

    pub fn is_mid_turn(&self, row: &CardSummary) -> bool {
        self.journals.get(&journal::name(&row.session)).is_some_and(|state| state.mid_turn)
    }

    /// Takes cards out of the queue for a reason that their records cannot tell. The cache is not told.
    pub fn close(&mut self, reason: impl Fn(&CardSummary) -> Option<Closed>) {
        for (_, row) in self.rows.entries.values_mut() {
            row.closed = row.closed.or_else(|| reason(row));
        }
    }

    /// The names of this machine's journals.
    pub fn journals(&self) -> impl Iterator<Item = &str> {
        self.journals.keys().map(String::as_str)
    }

    /// The sessions that have a command running.
    pub fn running(&self) -> impl Iterator<Item = &str> {
        self.journals.iter().filter(|(_, state)| state.stamp.is_none()).map(|(name, _)| name.as_str())
    }

    /// The blob of a session's note, as it was indexed.
    pub fn note(&self, workspace: &Workspace, session: &str) -> Result<Option<Oid>> {
        Ok(self.rows.entries.get(&workspace.key(Some(session))?).map(|entry| entry.0))
    }

    /// The card as its records give it.
    pub fn card(&self, workspace: &Workspace, row: &CardSummary) -> Result<Card> {
        let records = workspace.records_in(workspace.key(Some(&row.session))?, self.note(workspace, &row.session)?)?;
        Card::new(&records, &workspace.config.rules).context("a card's records are gone")
    }

    /// The session with this id, or the only one whose id starts so.
    pub fn find(&self, id: &str) -> Result<&CardSummary> {
        let found: Vec<&CardSummary> =
            self.rows().filter(|row| !id.is_empty() && row.session.starts_with(id)).collect();
        match (found.iter().find(|row| row.session == id), found.as_slice()) {
            (Some(row), _) | (None, [row]) => Ok(row),
            (None, []) => bail!(problem!("no session starts with `{id}`"; "`git foreman list --all` shows them")),
            (None, _) => {
                let ids: Vec<&str> = found.iter().map(|row| row.session.as_str()).collect();
                bail!(problem!("`{id}` could be {}", text::some_of(&ids); "give more of the id"))
            }
        }
    }

    /// The shortest handy form of each id that still finds its session.
    pub fn abbreviator(&self) -> impl Fn(&str) -> String + use<'_> {
        const SHORT: usize = 8;
        const READABLE: usize = 20;
        let mut ids: Vec<&str> = self.rows().map(|row| row.session.as_str()).collect();
        ids.sort_unstable();
        move |id| {
            let at = ids.partition_point(|other| *other < id);
            let shared = |other: &&str| other.bytes().zip(id.bytes()).take_while(|(a, b)| a == b).count();
            let neighbours = ids[at.saturating_sub(1)..ids.len().min(at + 2)].iter().filter(|other| **other != id);
            let needed = neighbours.map(shared).max().unwrap_or(0) + 1;
            id[..if id.len() <= READABLE { id.len() } else { id.ceil_char_boundary(needed.max(SHORT)) }].to_owned()
        }
    }
}

pub fn task(journal: &Journal) -> Option<&str> {
    journal.events().find_map(|event| if let Event::Prompt { text, .. } = event { Some(text.as_str()) } else { None })
}
