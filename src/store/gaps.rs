//! Markers for events that a hook could not record. They wait, in the repository or else in the user's home, until
//! the journal can take them.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    home::Home,
    journal::{self, Writer},
};
use crate::{model::Event, repo::Location, secrets, text};

#[derive(Clone, Serialize, Deserialize)]
struct Gap {
    session: String,
    agent: String,
    cause: String,
}

fn dirs(location: &Location, home: &Home) -> impl Iterator<Item = PathBuf> {
    let in_home = home.dir.join("gaps").join(text::short_digest([location.common_dir.to_string_lossy()]));
    [location.private_dir().join("gaps"), in_home].into_iter()
}

#[derive(Clone)]
pub struct Marker {
    /// The files to try, in order.
    pub places: Vec<PathBuf>,
    gap: Gap,
}

impl Marker {
    /// How many of the last parts of a place may not exist yet.
    pub const DEPTH: usize = 4;

    /// `cause` must hold no secret.
    pub fn new(location: &Location, home: &Home, session: &str, agent: &str, cause: &str) -> Self {
        let gap = Gap { session: session.to_owned(), agent: agent.to_owned(), cause: cause.to_owned() };
        // A full disk usually still takes an empty file, whose name tells the session.
        let places = dirs(location, home).map(|dir| dir.join(journal::name(session))).collect();
        Self { places, gap }
    }

    /// The same with another cause, which may be any text.
    pub fn because(mut self, cause: &str) -> Self {
        self.gap.cause = text::clip(&secrets::mask(cause), 300);
        self
    }

    pub fn json(&self) -> Vec<u8> {
        serde_json::to_vec(&self.gap).expect("a gap is plain data")
    }

    /// Writes to the first place that works. A failure is ignored, as there is nowhere left to report it.
    pub fn write(&self) {
        let write = |file: &Path| {
            file.parent().map(super::create_private_dir).transpose().and_then(|_| fs::write(file, self.json()))
        };
        self.places.iter().find(|file| write(file).is_ok());
    }
}

pub fn mark(location: &Location, home: &Home, session: &str, agent: &str, cause: &str) {
    Marker::new(location, home, session, agent, "").because(cause).write();
}

/// Moves waiting markers into their journals.
pub fn absorb(location: &Location, home: &Home) -> Result<()> {
    for marker in dirs(location, home).filter_map(|dir| fs::read_dir(dir).ok()).flatten() {
        let marker = marker?;
        let json = match fs::read(marker.path()) {
            // Another process has just moved it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            json => json?,
        };
        let gap = serde_json::from_slice(&json).unwrap_or_else(|_| Gap {
            session: marker.file_name().to_string_lossy().into_owned(),
            agent: "unknown".to_owned(),
            cause: "the disk was full".to_owned(),
        });
        Writer::open(location, &gap.session, &gap.agent, Timestamp::now())
            .and_then(|mut journal| journal.append(Event::Gap { cause: gap.cause.clone() }))
            .with_context(|| format!("session {} was not fully recorded ({})", gap.session, gap.cause))?;
        fs::remove_file(marker.path()).ok();
    }
    Ok(())
}
