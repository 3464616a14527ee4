//! Asking a running `watch` which paths have changed.
//!
//! A question is a new file in a folder that the watcher watches along with the work tree. Events arrive in order, so
//! when it sees that file it has seen every earlier change. It writes its answer into the file.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::Location;

/// A watcher that takes longer is stopped or overloaded.
const TIMEOUT: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_micros(50);

/// A point in a watcher's log of changes. A new epoch begins whenever it may have missed something.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LogPosition {
    #[serde(rename = "era")]
    pub epoch: u64,
    pub tick: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Changed {
    pub now: LogPosition,
    /// The digest of the rules by which the watcher left folders out.
    pub rules: String,
    /// The files and folders that changed after the position that was asked about. `None` if that is not known.
    pub paths: Option<Vec<String>>,
}

pub fn questions(location: &Location) -> PathBuf {
    location.private_dir().join("questions").join(location.id())
}

/// Whether a watcher answers questions about this work tree.
pub fn is_attended(location: &Location) -> bool {
    File::open(questions(location))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

/// `None` if no watcher answers in time.
pub fn ask(location: &Location, since: Option<LogPosition>) -> Option<Changed> {
    let dir = questions(location);
    let has_watcher = || is_attended(location);
    let prefix = since.map(|LogPosition { epoch, tick }| format!("{epoch}.{tick}.")).unwrap_or_default();
    let mut question = has_watcher().then(|| tempfile::Builder::new().prefix(&prefix).tempfile_in(&dir))?.ok()?;
    let (asked, mut answer) = (Instant::now(), Vec::new());
    while !answer.ends_with(b"\n") {
        if asked.elapsed() > TIMEOUT || !has_watcher() {
            return None;
        }
        thread::sleep(POLL + asked.elapsed() / 8);
        question.read_to_end(&mut answer).ok()?;
    }
    serde_json::from_slice(&answer).ok()
}

/// Announces that this watcher answers questions, for as long as the returned file is open. `None` if another does.
pub fn attend(location: &Location) -> Option<File> {
    let (lock, began) = (File::open(questions(location)).ok()?, Instant::now());
    // A process that is checking for a watcher holds the lock for a moment.
    while lock.try_lock().is_err() {
        thread::sleep((began.elapsed() < TIMEOUT).then_some(POLL)?);
    }
    Some(lock)
}

pub fn answer(question: &Path, changed: impl FnOnce(Option<LogPosition>) -> Option<Changed>) -> io::Result<()> {
    let mut file = File::options().append(true).open(question)?;
    let name = question.file_name().unwrap_or_default().to_string_lossy();
    let mut numbers = name.split('.').map_while(|number| number.parse().ok());
    let since = numbers.next().zip(numbers.next()).map(|(epoch, tick)| LogPosition { epoch, tick });
    file.write_all(format!("{}\n", serde_json::to_string(&changed(since))?).as_bytes())
}
