//! The edits that every session's file tools made and its commands named, in one log, so that another running command
//! is not blamed for them.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use anyhow::Result;
use gix::bstr::ByteSlice;

use crate::{model::Change, repo::Location};

fn path(location: &Location) -> PathBuf {
    location.private_dir().join("file-tools.log")
}

pub fn append(location: &Location, root: &str, change: &Change) -> Result<()> {
    let mut line = serde_json::to_vec(&(root, change))?;
    line.push(b'\n');
    Ok(fs::OpenOptions::new().append(true).create(true).open(path(location))?.write_all(&line)?)
}

pub fn position(location: &Location) -> u64 {
    fs::metadata(path(location)).map_or(0, |log| log.len())
}

/// The edits in the work tree `root` after a position.
pub fn since(location: &Location, root: &str, position: u64) -> Vec<Change> {
    let mut bytes = Vec::new();
    let read = File::open(path(location)).and_then(|mut log| {
        log.seek(SeekFrom::Start(position))?;
        log.read_to_end(&mut bytes)
    });
    let edits =
        bytes[..read.unwrap_or(0)].lines().filter_map(|line| serde_json::from_slice::<(String, Change)>(line).ok());
    edits.filter(|(edited, _)| edited == root).map(|(_, change)| change).collect()
}
