//! A session's journal: the log of what it did.

use std::{fs, io, path::PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::log::{self, Log, Versioned};
use crate::{
    model::{Event, Observed},
    repo::Location,
    text,
};

const MAX_SESSION_ID: usize = 200;

pub type Journal = Log<Event>;
pub type Writer = log::Writer<Event>;

impl Versioned for Event {
    const VERSION: u32 = 1;

    fn version(&self) -> Option<u32> {
        if let Self::Start { version, .. } = self { Some(*version) } else { None }
    }
}

pub fn is_valid_id(session: &str) -> bool {
    (1..=MAX_SESSION_ID).contains(&session.len()) && !session.contains(char::is_control)
}

pub fn dir(location: &Location) -> PathBuf {
    location.private_dir().join("sessions")
}

/// The id itself where every file system keeps it apart from other ids, and otherwise its digest.
pub fn name(session: &str) -> String {
    let plain = session.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
    if plain && !session.is_empty() { session.to_owned() } else { format!("+{}", text::short_digest([session])) }
}

pub fn path(location: &Location, name: &str) -> PathBuf {
    dir(location).join(format!("{name}.jsonl"))
}

/// Whether judging a session takes long enough for its agent to feel it. That is past some 700 steps, or 1,500 files,
/// or once it has changed some 20,000 lines.
pub fn is_long(location: &Location, session: &str) -> bool {
    fs::metadata(path(location, &name(session))).is_ok_and(|journal| journal.len() > 512 << 10)
        || many_lines_marker(location, session).exists()
}

pub fn note_changed_lines(location: &Location, session: &str, lines: usize) {
    if lines > 20_000 {
        crate::cache::write(&many_lines_marker(location, session), &());
    }
}

fn many_lines_marker(location: &Location, session: &str) -> PathBuf {
    location.private_dir().join(format!("cache/long-{}", name(session)))
}

impl Journal {
    /// Whether it still has the lines from which an assessment was sealed.
    pub fn holds(&self, sealed: &crate::model::Assessment) -> bool {
        self.links.get(sealed.position.wrapping_sub(1)) == Some(&sealed.journal)
    }

    /// The session's id and agent.
    pub fn start(&self) -> Option<(&str, &str)> {
        self.events().find_map(|event| match event {
            Event::Start { session, agent, .. } => Some((session.as_str(), agent.as_str())),
            _ => None,
        })
    }

    /// How the session was recorded. Hooks that report under `run`, or after an import, make it theirs.
    pub fn observed(&self) -> Observed {
        let (mut observed, mut importing) = (Observed::Hooks, false);
        for event in self.events() {
            match event {
                Event::Observed(way) => (observed, importing) = (*way, *way == Observed::Backfill),
                Event::End => importing = false,
                Event::Command(command) if command.proof || command.awaited || (command.tool && command.late) => {}
                Event::Command(_) | Event::Edit(_) if !importing && observed != Observed::Filter => {
                    return Observed::Hooks;
                }
                _ => {}
            }
        }
        observed
    }
}

impl Writer {
    /// Events will be dated `at`.
    pub fn open(location: &Location, session: &str, agent: &str, at: Timestamp) -> Result<Self> {
        ensure!(is_valid_id(session), "a session id must have 1 to {MAX_SESSION_ID} bytes, and no control characters");
        let path = path(location, &name(session));
        let open = || fs::OpenOptions::new().read(true).append(true).create(true).open(&path);
        let file = match open() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                super::prepare(location).and_then(|()| Ok(open()?))
            }
            file => file.map_err(Into::into),
        };
        let file = file.with_context(|| format!("cannot write to {}", path.display()))?;
        file.lock()?;
        let mut writer = Self::new(file, at)?;
        if writer.is_empty() {
            writer.append(Event::Start {
                version: Event::VERSION,
                session: session.to_owned(),
                agent: agent.to_owned(),
            })?;
        }
        Ok(writer)
    }
}
