//! One short row per card, cached, so that listing and gating neither read nor judge history again.
//!
//! The cache follows the notes by diffing their trees, and the journals by size and time.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    panic::resume_unwind,
    path::Path,
    thread,
    time::UNIX_EPOCH,
};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Card, Workspace};
use crate::{
    cache,
    capture::{self, Recorder},
    model::{Assessment, ClaimStatus, Event, Level, Oid, ReviewState, Rule},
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

#[derive(Serialize, Deserialize)]
pub struct CardSummary {
    pub session: String,
    pub agent: String,
    pub owner: String,
    pub branches: Vec<String>,
    pub updated: Timestamp,
    pub level: Level,
    pub score: u8,
    pub review: ReviewState,
    pub reopened: bool,
    pub autopilot: bool,
    /// How many claims are verified, and how many were made.
    pub claims: (usize, usize),
    /// The note of the flag that stands.
    pub flag: Option<String>,
    pub trusted: bool,
    pub history: bool,
    pub foreign: bool,
    pub shipped: bool,
    pub hazard: Option<Level>,
    pub bound_to_branch: bool,
    pub rules: Vec<Rule>,
    /// The worst finding.
    pub headline: Option<String>,
    pub paths: Vec<String>,
    pub added: usize,
    pub removed: usize,
}

impl CardSummary {
    /// Where it stands in a person's queue.
    pub fn standing(&self) -> ReviewState {
        if self.autopilot { ReviewState::Approved } else { self.review }
    }

    /// Those that wait for review come first, then the riskiest and the latest.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.standing() == ReviewState::Approved, std::cmp::Reverse((self.score, self.updated)))
    }

    pub fn new(card: &Card) -> Self {
        let Assessment { files, claims, .. } = &card.assessment;
        let mut rules: Vec<Rule> = card.findings.iter().map(|finding| finding.rule).collect();
        rules.dedup();
        let second = if card.needs_second_reviewer { "needs a second reviewer; " } else { "" };
        Self {
            flag: card
                .verdict
                .as_ref()
                .filter(|_| card.review == ReviewState::Flagged)
                .and_then(|flag| flag.note.as_deref())
                .map(|note| text::clip(note, 160)),
            level: card.level,
            score: card.score,
            review: card.review,
            reopened: card.lapsed().is_some(),
            autopilot: card.is_on_autopilot(),
            claims: (claims.iter().filter(|claim| claim.status == ClaimStatus::Verified).count(), claims.len()),
            trusted: card.trusted,
            foreign: card.foreign,
            shipped: !card.assessment.shipped.is_empty(),
            hazard: card.hazard,
            history: card.is_history(),
            bound_to_branch: card.is_bound_to_branch(),
            rules,
            headline: card.findings.first().map(|finding| format!("{second}{}", text::clip(&finding.detail, 160))),
            paths: files.iter().map(|file| file.path.clone()).collect(),
            added: files.iter().map(|file| file.added).sum(),
            removed: files.iter().map(|file| file.removed).sum(),
            updated: card.assessment.updated,
            session: card.assessment.session.clone(),
            agent: card.assessment.agent.clone(),
            owner: card.assessment.owner.clone(),
            branches: card.assessment.branches.clone(),
        }
    }
}

/// What some records of a session could bear on, whoever signed them and whatever the rules.
#[derive(Default, Serialize, Deserialize)]
pub struct Reach {
    pub paths: Vec<String>,
    pub branches: Vec<String>,
    pub bound_to_branch: bool,
    /// The blobs that the session left, abbreviated, and when it was last at work.
    pub results: Vec<String>,
    pub updated: Timestamp,
    /// The highest level of the gate that they could stop.
    pub hazard: Option<Level>,
}

impl Reach {
    pub fn of(assessment: &Assessment) -> Self {
        Self {
            paths: assessment.files.iter().map(|file| file.path.clone()).collect(),
            branches: assessment.branches.clone(),
            bound_to_branch: Self::is_unseen(assessment) || Self::has_gap(assessment),
            results: assessment.files.iter().filter_map(|file| Some(file.segments.last()?.after?.id.short())).collect(),
            updated: assessment.updated,
            hazard: Self::hazard(assessment),
        }
    }

    pub(super) fn hazard(assessment: &Assessment) -> Option<Level> {
        Some(if Self::has_gap(assessment) { Level::Critical } else { crate::judge::level(&assessment.findings) })
    }

    /// Whether it changed nothing, or changed files whose contents were not recorded.
    pub(super) fn is_unseen(assessment: &Assessment) -> bool {
        assessment.files.is_empty() || assessment.files.iter().any(|file| !file.is_traceable())
    }

    fn has_gap(assessment: &Assessment) -> bool {
        assessment.findings.iter().any(|finding| finding.rule == Rule::RecordingGap)
    }

    pub fn widen(&mut self, other: Self) {
        self.paths.extend(other.paths);
        self.branches.extend(other.branches);
        self.results.extend(other.results);
        self.updated = self.updated.max(other.updated);
        self.bound_to_branch |= other.bound_to_branch;
        self.hazard = self.hazard.max(other.hazard);
    }
}

/// Something derived from each note, kept up to date with the notes' tip.
#[derive(Serialize, Deserialize)]
pub(super) struct View<T> {
    /// The digest of what else the entries depend on.
    basis: String,
    tip: Option<Oid>,
    pub entries: BTreeMap<Oid, T>,
}

impl<T: Serialize + DeserializeOwned> View<T> {
    pub fn load(file: &Path, basis: String) -> Self {
        let cached = cache::read_compact::<Self>(file).filter(|view| view.basis == basis);
        cached.unwrap_or(Self { basis, tip: None, entries: BTreeMap::new() })
    }

    /// Returns whether anything changed. `derive` gets a note's key and blob.
    pub fn follow(&mut self, workspace: &Workspace, derive: impl Fn(Oid, Oid) -> Result<Option<T>>) -> Result<bool> {
        let notes = records::notes(&workspace.repo);
        let tip = notes.tip()?;
        if tip == self.tip {
            return Ok(false);
        }
        let changed = notes.changed(self.tip, tip).or_else(|_| {
            self.entries.clear();
            notes.changed(None, tip)
        });
        for (key, note) in
            changed.with_context(|| format!("cannot read {}\nhint: `git fsck` tells what is missing", records::REF))?
        {
            match note.map(|note| derive(key, note)).transpose()?.flatten() {
                Some(entry) => self.entries.insert(key, entry),
                None => self.entries.remove(&key),
            };
        }
        self.tip = tip;
        Ok(true)
    }
}

/// A journal's size and time.
type Stamp = (u64, u128);

/// The name and stamp of every journal.
fn stamps(location: &Location) -> Result<Vec<(String, Stamp)>> {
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
struct Seen {
    /// `None` while a command of it is running.
    stamp: Option<Stamp>,
    /// The blob of its note then. A record that has been removed or changed since must be sealed again.
    note: Option<Oid>,
    key: Oid,
    task: Option<String>,
}

pub struct Index {
    /// Each row with the blob of its note.
    rows: View<(Oid, Box<CardSummary>)>,
    journals: HashMap<String, Seen>,
}

impl Index {
    /// Seals every session that has moved on, and brings the rows up to date.
    pub fn refresh(workspace: &Workspace) -> Result<Self> {
        let location = &workspace.repo.location;
        if location.private_dir().exists() {
            store::prepare(location)?;
        }
        crate::observe::catch_up(location)?;
        crate::extras::wait::deliver::catch_up(location, &workspace.home);
        gaps::absorb(location, &workspace.home)?;
        let (rows_file, journals_file) =
            (location.private_dir().join("cache/rows"), location.private_dir().join("cache/journals"));
        let disabled = workspace.config.rules.disable_rules.iter().map(|rule| rule.to_string());
        let basis = text::short_digest([workspace.judged_by(), workspace.trust.digest()].into_iter().chain(disabled));
        // With a long history, these take about as long as each other.
        let (rows, journals, stamps) = thread::scope(|scope| {
            let stamps = scope.spawn(|| stamps(location));
            let journals =
                scope.spawn(|| cache::read_compact::<(String, _)>(&journals_file).filter(|cached| cached.0 == basis));
            (View::load(&rows_file, basis.clone()), journals.join(), stamps.join())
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
            for (name, mut seen) in examined {
                seen.note = index.rows.entries.get(&seen.key).map(|entry| entry.0);
                index.journals.insert(name, seen);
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

    fn examine_journals(&self, workspace: &Workspace, stamps: Vec<(String, Stamp)>) -> Result<Vec<(String, Seen)>> {
        let (mut examined, mut sealed) = (Vec::new(), Vec::new());
        for (name, stamp) in stamps {
            let note = |key| self.rows.entries.get(key).map(|entry: &(Oid, Box<CardSummary>)| entry.0);
            if self.journals.get(&name).is_some_and(|seen| seen.stamp == Some(stamp) && seen.note == note(&seen.key)) {
                continue;
            }
            let (seen, record) = self.examine(workspace, &name, stamp)?;
            sealed.extend(record);
            examined.push((name, seen));
            if sealed.len() == BATCH {
                records::append(&workspace.repo, &std::mem::take(&mut sealed), "Seal sessions")?;
            }
        }
        records::append(&workspace.repo, &sealed, "Seal sessions")?;
        Ok(examined)
    }

    fn examine(&self, workspace: &Workspace, name: &str, stamp: Stamp) -> Result<(Seen, Option<records::Record>)> {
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
        let key = records::notes(&workspace.repo).key(&records::subject(Some(&session)))?;
        let records = workspace.records_in(key, self.rows.entries.get(&key).map(|entry| entry.0))?;
        let task = task(&journal).map(|task| text::clip(task, 100));
        // An approved card is not judged again by new settings: only a change to the session reopens it.
        let current = records.assessment.as_ref().is_some_and(|sealed| {
            let settled =
                sealed.judged_by == workspace.judged_by() || self.rows.entries[&key].1.review == ReviewState::Approved;
            sealed.journal == journal.tip() && journal.damage.is_empty() && settled
        });
        let record = if current { None } else { workspace.assessment(&session, journal, &records)?.1 };
        Ok((Seen { stamp: (!running).then_some(stamp), note: None, key, task }, record))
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

    /// The names of this machine's journals.
    pub fn journals(&self) -> impl Iterator<Item = &str> {
        self.journals.keys().map(String::as_str)
    }

    /// The sessions that have a command running.
    pub fn running(&self) -> impl Iterator<Item = &str> {
        self.journals.iter().filter(|(_, seen)| seen.stamp.is_none()).map(|(name, _)| name.as_str())
    }

    pub fn records(&self, workspace: &Workspace, row: &CardSummary) -> Result<super::SessionRecords> {
        let key = records::notes(&workspace.repo).key(&records::subject(Some(&row.session)))?;
        workspace.records_in(key, self.rows.entries.get(&key).map(|entry| entry.0))
    }

    /// The card as its records give it.
    pub fn card(&self, workspace: &Workspace, row: &CardSummary) -> Result<Card> {
        Card::new(&self.records(workspace, row)?, &workspace.config.rules).context("a card's records are gone")
    }

    /// The session with this id, or the only one whose id starts so.
    pub fn find(&self, id: &str) -> Result<&CardSummary> {
        let found: Vec<&CardSummary> =
            self.rows().filter(|row| !id.is_empty() && row.session.starts_with(id)).collect();
        match (found.iter().find(|row| row.session == id), found.as_slice()) {
            (Some(row), _) | (None, [row]) => Ok(row),
            (None, []) => bail!("no session starts with `{id}`\nhint: `git foreman list --all` shows them"),
            (None, _) => {
                let ids: Vec<&str> = found.iter().map(|row| row.session.as_str()).collect();
                bail!("`{id}` could be {}\nhint: give more of the id", text::some_of(&ids))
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
