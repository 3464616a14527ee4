//! Recording changes where there are no hooks.
//!
//! `run` and `watch` are both an [`Observer`]: a chain of snapshots of one work tree, taken as its files change. While
//! one is open it has a marker file. Commands that read cards find it and take a snapshot first, so no card is behind.

mod blind_spots;
mod brought;
mod change_log;
pub mod collisions;
pub mod filter;
mod others;
pub mod watch;

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process,
};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::others::Others;
use crate::{
    capture,
    judge::timeline::is_within,
    model::{Command, Ending, Event, Observed, Outcome},
    repo::{Location, Repo, Scan, ScanMode, files_in, slashed},
    secrets,
    store::{self, gaps, home::Home, journal::Writer},
    text,
};

/// What an open session's marker holds.
#[derive(Serialize, Deserialize)]
pub struct SessionInfo {
    pub session: String,
    agent: String,
    pub way: Observed,
    root: String,
    /// The folder that it records, from the root.
    pub scope: String,
}

pub struct Observer {
    pub location: Location,
    pub info: SessionInfo,
    /// The marker, locked for as long as the process that records the session lives.
    marker: File,
}

/// What a snapshot waits for.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    No,
    /// The end of a step that hooks or `run` will record.
    ForOthers,
    /// The same, and the end of a running git command.
    ForOthersAndGit,
}

/// An id that no agent would give a session.
pub fn new_session(way: Observed) -> String {
    format!("{way}-{}", &text::short_digest([Timestamp::now().to_string(), process::id().to_string()])[..8])
}

fn markers(location: &Location) -> PathBuf {
    location.private_dir().join("observers")
}

/// Brings open sessions up to date, and closes those whose process was killed.
pub fn catch_up(location: &Location) -> Result<()> {
    for observer in Observer::all(location) {
        let context = format!("cannot bring session {} up to date", observer.info.session);
        if observer.marker.try_lock().is_ok() {
            observer.close().context(context)?;
        } else {
            let wait = if observer.info.way == Observed::Watch { Wait::ForOthers } else { Wait::No };
            observer.snapshot(wait).context(context)?;
        }
    }
    Ok(())
}

impl Observer {
    /// Opens a session with a first snapshot, against which changes are measured.
    pub fn open(location: Location, session: &str, agent: &str, way: Observed, scope: &str) -> Result<Self> {
        store::prepare(&location)?;
        catch_up(&location)?;
        let (dir, root) = (markers(&location), slashed(&location.root));
        let info =
            SessionInfo { session: session.to_owned(), agent: agent.to_owned(), way, root, scope: scope.to_owned() };
        let mut journal = Writer::open(&location, session, agent, Timestamp::now())?;
        journal.append(Event::Observed(way))?;
        let repo = Repo::open(location.clone())?;
        capture::append_snapshot(&repo, &mut journal, capture::compare(&repo, None, None, || repo.scan(false))?.0)?;

        // It is locked before anyone can find it, or it would seem abandoned.
        fs::create_dir_all(&dir)?;
        let mut marker = tempfile::NamedTempFile::new_in(location.private_dir())?;
        marker.write_all(&serde_json::to_vec(&info)?)?;
        marker.as_file().lock_shared()?;
        Ok(Self { marker: marker.persist(dir.join(session))?, location, info })
    }

    /// The repository's open sessions whose work trees still exist.
    pub fn all(location: &Location) -> impl Iterator<Item = Self> {
        files_in(&markers(location)).filter_map(|file| {
            let marker = File::open(&file).ok()?;
            let info: SessionInfo = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
            let here = |found: &Location| found.common_dir == location.common_dir && slashed(&found.root) == info.root;
            let location = Location::find(Path::new(&info.root)).filter(here)?;
            (file.file_name()? == &*info.session).then_some(Self { location, info, marker })
        })
    }

    /// Whether its process lives.
    pub fn is_live(&self) -> bool {
        self.marker.try_lock().is_err()
    }

    fn journal(&self) -> Result<Writer> {
        Writer::open(&self.location, &self.info.session, &self.info.agent, Timestamp::now())
    }

    fn snapshot(&self, wait: Wait) -> Result<Option<Vec<String>>> {
        self.snapshot_by(wait, |repo| repo.scan_incrementally(ScanMode::Thorough))
    }

    /// Records what has changed, and returns the edited paths. `None` if it must wait.
    fn snapshot_by(&self, wait: Wait, scan: impl FnOnce(&Repo) -> Result<Scan>) -> Result<Option<Vec<String>>> {
        let (repo, mut journal) = (Repo::open(self.location.clone())?, self.journal()?);
        let waits = || {
            (wait == Wait::ForOthersAndGit && others::git_is_at_work(&self.location))
                || (wait != Wait::No && others::are_busy(&self.location, self.info.way))
        };
        if waits() {
            return Ok(None);
        }
        let previous = capture::last_snapshot(&repo, &mut journal)?.context("its journal is damaged")?;
        let since = others::modified(&store::journal::path(&self.location, &self.info.session));
        let (mut snapshot, _) = capture::compare(&repo, Some(&previous), None, || scan(&repo))?;
        if snapshot.changes.is_empty()
            && snapshot.edits.is_empty()
            && snapshot.site == previous.site
            && snapshot.stash == previous.stash
        {
            return Ok(Some(Vec::new()));
        }
        // A step may have begun during the snapshot.
        if waits() {
            return Ok(None);
        }
        // A file that is newly ignored leaves the snapshot, and was not deleted.
        let on_disk = |path: &str| self.location.absolute(path).is_ok_and(|file| file.is_file());
        snapshot
            .edits
            .retain(|edit| is_within(&edit.path, &self.info.scope) && (edit.after.is_some() || !on_disk(&edit.path)));
        brought::leave_out(&repo, &mut journal, &previous, &mut snapshot)?;
        if !snapshot.edits.is_empty() {
            let others = Others::since(&repo, self.info.way, since);
            snapshot.edits = snapshot.edits.into_iter().filter_map(|edit| others.unrecorded(edit)).collect();
        }
        let edited = snapshot.edits.iter().map(|edit| edit.path.clone()).collect();
        capture::append_snapshot(&repo, &mut journal, snapshot)?;
        Ok(Some(edited))
    }

    /// Notes the supervised command and how it ended. What it ran in turn was not seen, so its line is not judged.
    pub fn ran(&self, line: &str, ending: Ending) -> Result<()> {
        let (site, mut journal) = (Repo::open(self.location.clone())?.site()?, self.journal()?);
        let (call, line) = (self.info.session.clone(), secrets::mask(line).into_owned());
        let command = Command { call: call.clone(), line, tool: true, late: true, site, ..Command::default() };
        journal.append(Event::Command(command))?;
        journal.append(Event::Outcome(Outcome::silent(call, ending)))
    }

    /// Takes a last snapshot, and ends the session. If that fails, the gate learns of the gap.
    pub fn close(self) -> Result<()> {
        let closed = self.snapshot(Wait::No).and_then(|_| self.journal()?.append(Event::End));
        if let (Err(error), Ok(home)) = (&closed, Home::locate()) {
            gaps::mark(&self.location, &home, &self.info.session, &self.info.agent, &format!("{error:#}"));
        }
        fs::remove_file(markers(&self.location).join(&self.info.session)).ok();
        closed
    }
}
