//! What is known of a session that works in several repositories, or that began outside any. It is kept in the user's
//! folder, as no one repository is the session's.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{Read, Seek, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{home::Home, journal};
use crate::repo::files_in;

pub const DIR: &str = "spans";
/// The files of a session that has been silent for this long are removed.
const FORGOTTEN: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Default, Serialize, Deserialize)]
pub struct Span {
    /// The work trees in which it is recorded, other than the one that it began in.
    pub roots: BTreeSet<PathBuf>,
    /// The latest prompts, masked, for the repositories that it has yet to enter.
    pub prompts: Vec<String>,
    /// For each command that has not ended, the work trees that were told of its start.
    pub running: BTreeMap<String, BTreeSet<PathBuf>>,
}

fn path(home: &Home, session: &str) -> PathBuf {
    home.dir.join(DIR).join(format!("{}.json", journal::name(session)))
}

pub fn exists(home: &Home, session: &str) -> bool {
    path(home, session).exists()
}

/// Changes a session's span, which is locked meanwhile.
pub fn update<T>(home: &Home, session: &str, change: impl FnOnce(&mut Span) -> Result<T>) -> Result<T> {
    if !exists(home, session) {
        let is_old = |file: &PathBuf| Some(file.metadata().ok()?.modified().ok()?.elapsed().ok()? > FORGOTTEN);
        for file in files_in(&home.folder(DIR)?).filter(|file| is_old(file) == Some(true)) {
            fs::remove_file(file).ok();
        }
    }
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path(home, session))?;
    let mut stored = Vec::new();
    file.lock()?;
    file.read_to_end(&mut stored)?;
    let mut span = serde_json::from_slice(&stored).unwrap_or_default();
    let result = change(&mut span)?;
    let json = serde_json::to_vec(&span)?;
    if json != stored {
        file.rewind()?;
        file.write_all(&json)?;
        file.set_len(json.len() as u64)?;
    }
    Ok(result)
}
