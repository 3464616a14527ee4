//! Importing past transcripts.
//!
//! Each agent's definition says where its transcripts are and how to read their rows. `replay` journals the result.

mod replay;
mod rows;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::RangeInclusive,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;

use crate::{
    agents::{
        AGENTS, Agent, codex,
        transcript::{Header, Source, Transcripts},
        usage,
    },
    cache,
    model::{Event, Observed},
    repo::{Location, Repo, files_in, slashed},
    store::{
        self,
        home::Home,
        journal::{self, Journal},
    },
};

/// No agent keeps transcripts further below its folder.
const MAX_DEPTH: usize = 6;

/// The agents whose transcripts can be read.
pub fn readable() -> impl Iterator<Item = (&'static Agent, &'static Transcripts)> {
    AGENTS.iter().filter_map(|agent| Some((agent, agent.transcripts.as_ref()?)))
}

/// An agent's transcripts. Those that cannot be told whose they are go to `damaged`, each with the cause.
fn parts_of(agent: &Agent, format: &Transcripts, damaged: &mut Vec<(PathBuf, String)>) -> Vec<Part> {
    match &format.source {
        Source::Files { header, .. } => {
            let part = |file: PathBuf| match rows::header(&file, *header) {
                Some(header) => Some(Part { bytes: file.metadata().map_or(0, |found| found.len()), file, header }),
                None => {
                    damaged.extend(rows::damage(&file).map(|cause| (file, cause.to_owned())));
                    None
                }
            };
            files_of(agent).into_iter().filter_map(part).collect()
        }
        Source::Database(database) => {
            let Some(file) = database.file.path().filter(|file| file.is_file()) else { return Vec::new() };
            let found = (database.sessions)(&file).unwrap_or_else(|error| {
                damaged.push((file.clone(), format!("it is no database that this version can read ({error})")));
                Vec::new()
            });
            found.into_iter().map(|(header, bytes)| Part { file: file.clone(), header, bytes }).collect()
        }
    }
}

fn files_of(agent: &Agent) -> Vec<PathBuf> {
    match (agent.user_folder(), agent.transcripts.as_ref().map(|format| &format.source)) {
        (Some(user), Some(Source::Files { folder, .. })) => transcripts(&user.join(folder), MAX_DEPTH),
        _ => Vec::new(),
    }
}

/// The transcript that Codex keeps of a session.
pub fn codex_transcript(session: &str) -> Option<PathBuf> {
    let name = format!("-{session}.jsonl");
    files_of(&codex::AGENT).into_iter().find(|file| file.to_string_lossy().ends_with(&name))
}

/// A session's own transcript, or a subagent's.
struct Part {
    file: PathBuf,
    header: Header,
    bytes: u64,
}

pub struct Session {
    id: String,
    agent: &'static str,
    format: &'static Transcripts,
    /// The work tree in which it began.
    location: Location,
    /// The earliest first.
    parts: Vec<Part>,
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Imported,
    /// It was imported before, and has grown.
    Updated,
    Unchanged,
    /// Hooks or `run` recorded it.
    Recorded,
    /// It did nothing that a card would show.
    Empty,
    /// None of its rows is in a format that this version knows.
    Unknown,
}

#[derive(Serialize)]
pub struct Import {
    pub session: String,
    pub agent: &'static str,
    pub fate: Fate,
    pub unreadable_rows: usize,
}

/// The sessions whose transcripts began in a work tree of this repository, and the transcripts that are too damaged
/// to tell whose they are, each with the cause.
pub fn find(location: &Location) -> (Vec<Session>, Vec<(PathBuf, String)>) {
    let mut damaged = Vec::new();
    let mut sessions = BTreeMap::<String, Session>::new();
    let mut places: HashMap<PathBuf, Option<Location>> = HashMap::new();
    for (agent, format) in readable() {
        for part in parts_of(agent, format, &mut damaged) {
            let header = &part.header;
            if !journal::is_valid_id(&header.session) || !header.cwd.is_absolute() {
                continue;
            }
            let place = places.entry(header.cwd.clone()).or_insert_with(|| Location::find(&header.cwd));
            let Some(place) = place.as_ref().filter(|place| place.common_dir == location.common_dir) else { continue };
            let (id, agent) = (header.session.clone(), agent.adapter.name);
            let new = Session { id: id.clone(), agent, format, location: place.clone(), parts: vec![], bytes: 0 };
            let session = sessions.entry(id).or_insert(new);
            if header.actor.is_none() {
                session.location = place.clone();
            }
            session.bytes += part.bytes;
            session.parts.push(part);
        }
    }
    sessions.values_mut().for_each(|session| session.parts.sort_by_key(|part| (part.header.at, part.file.clone())));
    (sessions.into_values().collect(), damaged)
}

fn transcripts(dir: &Path, depth: usize) -> Vec<PathBuf> {
    let below = |path: PathBuf| match path.extension().is_some_and(|end| end == "jsonl") && path.is_file() {
        true => vec![path],
        false if depth > 0 => transcripts(&path, depth - 1),
        false => Vec::new(),
    };
    files_in(dir).flat_map(below).collect()
}

/// Imports each session, adding to `read` as it goes. One that fails does not stop the others.
pub fn import(location: &Location, home: &Home, sessions: &[Session], read: &AtomicU64) -> Result<Vec<Result<Import>>> {
    store::prepare(location)?;
    let cache_file = location.private_dir().join("cache/transcripts");
    let mut sizes: BTreeMap<String, u64> = cache::read(&cache_file).unwrap_or_default();
    let supervised = runs(location);
    let mut one = |session: &Session| {
        let has_journal = journal::path(location, &journal::name(&session.id)).exists();
        let under_run = supervised.iter().any(|run| run.covers(session));
        let end = read.load(Ordering::Relaxed) + session.bytes;
        let (fate, unreadable_rows) = match has_journal {
            true if sizes.get(&session.id) == Some(&session.bytes) => (Fate::Unchanged, 0),
            false if under_run => (Fate::Recorded, 0),
            _ => replay::replay(&Repo::open(session.location.clone())?, home, session, read)?,
        };
        read.store(end, Ordering::Relaxed);
        if matches!(fate, Fate::Imported | Fate::Updated) && matches!(session.format.source, Source::Files { .. }) {
            for part in session.parts.iter().filter(|part| part.header.actor.is_none()) {
                usage::import(location, &session.id, session.agent, &part.file);
            }
        }
        if fate != Fate::Recorded {
            sizes.insert(session.id.clone(), session.bytes);
        }
        anyhow::Ok(Import { session: session.id.clone(), agent: session.agent, fate, unreadable_rows })
    };
    let named = |session: &Session| format!("cannot import {}", session.parts[0].file.display());
    let imports = sessions.iter().map(|session| one(session).with_context(|| named(session))).collect();
    cache::write(&cache_file, &sizes);
    Ok(imports)
}

/// What `run` recorded, under an id other than the transcript's.
struct Run {
    during: RangeInclusive<Timestamp>,
    /// The work trees that it saw.
    roots: BTreeSet<String>,
}

impl Run {
    fn of(journal: &Journal) -> Option<Self> {
        journal.events().find(|event| matches!(event, Event::Observed(Observed::Run)))?;
        let roots = journal.events().filter_map(|event| match event {
            Event::Snapshot(snapshot) => Some(snapshot.site.root.clone()),
            Event::Command(command) => Some(command.site.root.clone()),
            _ => None,
        });
        let times = || journal.entries.iter().map(|(_, entry)| entry.at);
        Some(Self { during: times().min()?..=times().max()?, roots: roots.collect() })
    }

    fn covers(&self, session: &Session) -> bool {
        self.during.contains(&session.parts[0].header.at) && self.roots.contains(&slashed(&session.location.root))
    }
}

fn runs(location: &Location) -> Vec<Run> {
    let is_run = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(Observed::Run.as_str()))
    };
    files_in(&journal::dir(location)).filter(is_run).filter_map(|file| Run::of(&Journal::read(&file).ok()??)).collect()
}
