//! Working with others: the roster, records that travel between clones, and audits of who did and approved what.

pub mod agent_trace;
pub mod blame;
pub mod commits;
pub mod export;
pub mod import;
pub mod manifest;
pub mod members;
pub mod notes;
pub mod share;
pub mod sync;
pub mod verify;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};

use crate::{
    cache,
    error::problem,
    repo::{Location, resolved},
};

/// Resolves a path in the team's folder. Refuses symbolic links, with which a commit could redirect our writes.
fn in_work_tree(location: &Location, path: &str) -> Result<PathBuf> {
    let file = location.absolute(path)?;
    ensure!(
        resolved(&file) == file,
        problem!("{path} is behind a symbolic link"; "put a plain file or folder in its place")
    );
    Ok(file)
}

fn write(location: &Location, path: &str, content: &[u8]) -> Result<()> {
    let file = in_work_tree(location, path)?;
    let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| cache::replace(&file, content));
    // A temporary file is private, and these are for everyone.
    #[cfg(unix)]
    let written =
        written.and_then(|()| fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o644)));
    written.with_context(|| format!("cannot write {path}"))
}
