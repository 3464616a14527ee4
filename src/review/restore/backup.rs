//! The exact bytes and modes of the files that each restore replaced: a stack for each session, which `gc` leaves alone.

use std::{fs, path::PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::{self, Stage};
use crate::{
    repo::Location,
    store::{self, journal},
};

const LIST: &str = "files.json";

/// A session's stack. Each restore has a numbered folder in it.
pub struct Backups {
    dir: PathBuf,
}

/// What one restore replaced. For the path at index N, `N.saved` is what it held and `N.written` what it got.
/// Either is missing if there was no such file.
#[derive(Serialize, Deserialize)]
pub struct Backup {
    #[serde(skip)]
    dir: PathBuf,
    /// The work tree.
    pub root: PathBuf,
    pub paths: Vec<String>,
    /// It also tells one restore from another.
    #[serde(default)]
    pub at: Timestamp,
}

impl Backups {
    pub fn of(location: &Location, session: &str) -> Self {
        Self { dir: location.private_dir().join("restores").join(journal::name(session)) }
    }

    /// Whether any restore was ever saved here.
    pub fn exist(&self) -> bool {
        self.dir.exists()
    }

    fn top(&self) -> Result<Option<usize>> {
        Ok(fs::read_dir(&self.dir)?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).max())
    }

    /// Saves all that a stage will replace. The backup appears whole or not at all.
    pub fn push(&self, stage: &Stage) -> Result<Backup> {
        store::create_private_dir(&self.dir)?;
        let (draft, paths) = (tempfile::tempdir_in(&self.dir)?, stage.paths().map(str::to_owned).collect());
        let backup =
            Backup { dir: draft.path().to_owned(), root: stage.location.root.clone(), paths, at: Timestamp::now() };
        for ((_, saved, written), replacement) in backup.files().zip(&stage.replacements) {
            files::copy_durably(&replacement.target, &saved)?;
            files::copy(&replacement.staged, &written)?;
        }
        let list = draft.path().join(LIST);
        fs::write(&list, serde_json::to_vec(&backup)?)?;
        files::sync(&list);
        let dir = self.dir.join((self.top()?.unwrap_or(0) + 1).to_string());
        fs::rename(draft.path(), &dir)?;
        Ok(Backup { dir, ..backup })
    }

    pub fn latest(&self) -> Result<Option<Backup>> {
        if !self.exist() {
            return Ok(None);
        }
        let Some(dir) = self.top()?.map(|top| self.dir.join(top.to_string())) else { return Ok(None) };
        let backup = serde_json::from_slice(&fs::read(dir.join(LIST))?)?;
        Ok(Some(Backup { dir, ..backup }))
    }
}

impl Backup {
    /// Each path, with the copies of what it held and of what the restore wrote there.
    pub fn files(&self) -> impl Iterator<Item = (&str, PathBuf, PathBuf)> {
        let copy = |index: usize, side: &str| self.dir.join(format!("{index}.{side}"));
        self.paths.iter().enumerate().map(move |(index, path)| (&**path, copy(index, "saved"), copy(index, "written")))
    }

    /// Takes it off the stack in one step, so that no crash leaves half of it there.
    pub fn discard(self) -> Result<()> {
        let bin = tempfile::tempdir_in(self.dir.parent().unwrap_or(&self.dir))?;
        Ok(fs::rename(&self.dir, bin.path().join("discarded"))?)
    }
}
