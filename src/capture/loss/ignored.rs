//! The names, sizes and times of ignored files. Their contents are never read.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    fs,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{judge::destructive::names, model::LostFile, repo::Location};

/// How many names are looked at before one command, in all and in one folder.
const MAX_NAMES: usize = 500;
const MAX_IN_FOLDER: usize = 100;

#[derive(Serialize, Deserialize)]
pub struct File {
    pub path: String,
    size: u64,
    /// Where the file system does not say, this is when it was last written.
    pub born: Timestamp,
    written: Timestamp,
    /// The command line says that it removes or replaces this file.
    named: bool,
}

impl File {
    /// `None` unless it is a regular file.
    pub fn read(location: &Location, path: &str, named: bool) -> Option<Self> {
        let found = location.absolute(path).ok()?.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        let written = found.modified().ok()?;
        let born = found.created().unwrap_or(written).try_into().ok()?;
        Some(Self { path: path.to_owned(), size: found.len(), born, written: written.try_into().ok()?, named })
    }

    /// It is lost if it is gone, has shrunk to less than half, or was replaced as the command line said.
    pub fn loss(&self, location: &Location) -> Option<LostFile> {
        let now = Self::read(location, &self.path, false);
        let is_lost = |now: &Self| now.size < self.size / 2 || (self.named && now.written != self.written);
        (self.size > 0 && now.as_ref().is_none_or(is_lost)).then(|| LostFile {
            path: self.path.clone(),
            before: Some(self.size),
            after: now.map(|now| now.size),
        })
    }
}

/// Of a scan's ignored files and folders, those that may be data or hold some.
pub fn possible_data(ignored: &[String]) -> BTreeSet<String> {
    ignored.iter().filter(|path| is_worth_listing(path, false)).take(MAX_NAMES).cloned().collect()
}

fn is_worth_listing(path: &str, named: bool) -> bool {
    match (path.ends_with('/'), named) {
        (true, true) => !names::is_rebuilt(path),
        (true, false) => !names::is_disposable(path),
        (false, _) => (named || names::is_data(path)) && !names::is_output(path),
    }
}

/// The files at or below the paths that a command names, and the data at or below the others. Shallow ones come first.
pub fn list(location: &Location, named: &[&String], others: &BTreeSet<String>) -> Vec<File> {
    let named = named.iter().filter(|path| !names::is_output(path)).map(|&path| (path.clone(), true));
    let mut waiting: VecDeque<(String, bool)> = named.chain(others.iter().map(|path| (path.clone(), false))).collect();
    let (mut files, mut names_left) = (BTreeMap::new(), MAX_NAMES);
    while let Some((path, named)) = waiting.pop_front() {
        if !path.ends_with('/') {
            if let Some(file) = File::read(location, &path, named) {
                files.entry(path).or_insert(file);
            }
            continue;
        }
        // A linked work tree is measured as a work tree.
        let Some(dir) = location.absolute(&path).ok().filter(|dir| !dir.join(".git").is_file()) else { continue };
        for entry in fs::read_dir(dir).into_iter().flatten().flatten().take(MAX_IN_FOLDER.min(names_left)) {
            names_left -= 1;
            let slash = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
            let inner = format!("{path}{}{slash}", entry.file_name().to_string_lossy());
            if entry.file_name() != ".git" && is_worth_listing(&inner, named) {
                waiting.push_back((inner, named));
            }
        }
    }
    files.into_values().collect()
}
