//! A repository's spool: a folder in the temporary directory, for commands that a sandbox keeps from writing to `.git`.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{error::problem, repo::Location, text};

/// How the names of spools begin.
pub const PREFIX: &str = "git-foreman-await-";

pub struct Spool {
    /// Everywhere that it may be. An agent and the user's terminal need not agree on `TMPDIR`.
    pub places: Vec<PathBuf>,
    private: PathBuf,
}

impl Spool {
    pub fn of(location: &Location) -> Self {
        let name = format!("{PREFIX}{}", text::short_digest([location.common_dir.to_string_lossy()]));
        let temps = cfg!(unix).then(|| PathBuf::from("/tmp")).into_iter().chain([env::temp_dir()]);
        let mut places: Vec<PathBuf> = temps.map(|temp| temp.join(&name)).collect();
        places.dedup();
        Self { places, private: location.private_dir() }
    }

    /// The folders that exist, and are the user's own.
    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.places.iter().filter(|place| is_ours(place))
    }

    /// A folder that this process can write to, made if need be.
    pub fn writable(&self) -> Result<&Path> {
        let usable =
            |place: &&PathBuf| super::create_private_dir(place).is_ok() && is_ours(place) && is_writable(place);
        self.places.iter().find(usable).map(PathBuf::as_path).with_context(
            || problem!("cannot write to {} or a temporary directory", self.private.display(); "set TMPDIR"),
        )
    }
}

/// Whether only this user can write to a spool. Anyone can make a folder there, and a wait holds commands to run.
#[cfg(unix)]
fn is_ours(spool: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: it takes no arguments and cannot fail.
    let user = unsafe { libc::geteuid() };
    spool.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0)
}

#[cfg(not(unix))]
fn is_ours(spool: &Path) -> bool {
    spool.is_dir()
}

pub fn is_writable(dir: &Path) -> bool {
    tempfile::tempfile_in(dir).is_ok()
}
