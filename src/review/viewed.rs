//! Which files of a card the user has marked as read. The marks stay on this machine, and decide nothing.
//!
//! Each mark is a file of its own, named after a path and a version, so that two pages never overwrite each other's.

use std::{collections::BTreeSet, fs, io, path::PathBuf};

use anyhow::{Context, Result};

use crate::{
    model::Version,
    repo::{Location, files_in},
    text,
};

pub struct Viewed {
    dir: PathBuf,
    names: BTreeSet<String>,
}

fn stored(version: Option<Version>) -> String {
    version.map(String::from).unwrap_or_default()
}

fn name(path: &str, version: Option<Version>) -> String {
    text::short_digest([path]) + &text::short_digest([stored(version)])
}

impl Viewed {
    /// `card` is a session's id, or any other name that stays the same while the card changes.
    pub fn of(location: &Location, card: &str) -> Self {
        let dir = location.private_dir().join("viewed").join(text::short_digest([card]));
        let names = files_in(&dir).filter_map(|file| Some(file.file_name()?.to_str()?.to_owned())).collect();
        Self { dir, names }
    }

    /// Whether the file was read in this version, which is `None` if it is deleted.
    pub fn has(&self, path: &str, version: Option<Version>) -> bool {
        self.names.contains(&name(path, version))
    }

    /// The version in which a file was last read, if it ever was.
    pub fn latest(&self, path: &str) -> Option<Option<Version>> {
        let start = text::short_digest([path]);
        let marks = self.names.range(start.clone()..).take_while(|name| name.starts_with(&start));
        let last =
            marks.map(|name| self.dir.join(name)).max_by_key(|mark| mark.metadata().and_then(|it| it.modified()).ok());
        Some(fs::read_to_string(last?).ok()?.parse().ok())
    }

    pub fn set(&self, path: &str, version: Option<Version>, is_viewed: bool) -> Result<()> {
        let mark = self.dir.join(name(path, version));
        let written = match is_viewed {
            true => fs::create_dir_all(&self.dir).and_then(|()| fs::write(&mark, stored(version))),
            false => fs::remove_file(&mark).or_else(|error| match error.kind() {
                io::ErrorKind::NotFound => Ok(()),
                _ => Err(error),
            }),
        };
        written.context("the mark could not be saved")
    }
}
