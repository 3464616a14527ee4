//! What we keep: journals beside the repository, signed records in its notes, keys and settings in the user's home.

pub mod config;
pub mod config_file;
pub mod file_log;
pub mod gaps;
pub mod home;
pub mod ignored_paths;
pub mod journal;
pub mod keys;
pub mod log;
pub mod outbox;
pub mod packs;
pub mod preferences;
pub mod records;
pub mod remotes;
pub mod repositories;
pub mod roster;
pub mod shared;
pub mod spans;
pub mod spool;
pub mod ssh;
pub mod team;

use std::{fs::DirBuilder, io, path::Path};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::repo::Location;

/// Makes the repository's private folder.
pub fn prepare(location: &Location) -> Result<()> {
    let dir = location.private_dir();
    ["sessions", "objects"]
        .iter()
        .try_for_each(|name| create_private_dir(&dir.join(name)))
        .with_context(|| format!("cannot write to {}", dir.display()))
}

/// The end of a sentence about stored data that this version cannot read. `how` is such as "in format 2".
pub fn written_by_newer(how: &str) -> String {
    format!("was written {how} by a newer git foreman; upgrade git foreman to read it")
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// A field of an event or statement that did not parse. Both are stored as `{"TYPE": {FIELDS}}`.
fn field_of<'a>(tagged: &'a Value, name: &str) -> Option<&'a Value> {
    tagged.as_object()?.values().find_map(|fields| fields.get(name))
}
