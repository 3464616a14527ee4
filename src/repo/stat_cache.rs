//! Remembers the versions of files that the index does not describe, so that they are not hashed at every step.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::Repo;
use crate::{cache, model::Version};

/// A file written this recently could change again without its times changing.
pub(super) const SETTLED: Duration = Duration::from_secs(2);

/// The metadata of a file or folder, and when it was last written or renamed.
fn stat_any(path: &Path) -> Option<(gix::index::entry::Stat, SystemTime, bool)> {
    let metadata = gix::index::fs::Metadata::from_path_no_follow(path).ok()?;
    let stat = gix::index::entry::Stat::from_fs(&metadata).ok()?;
    Some((stat, SystemTime::from(stat.mtime).max(stat.ctime.into()), metadata.is_file()))
}

/// The same for a regular file only.
fn stat(path: &Path) -> Option<(gix::index::entry::Stat, SystemTime)> {
    stat_any(path).and_then(|(stat, written, is_file)| is_file.then_some((stat, written)))
}

/// When a regular file was last written or renamed.
pub fn last_written(path: &Path) -> Option<SystemTime> {
    stat(path).map(|(_, written)| written)
}

/// The same for anything, such as a folder.
pub fn last_changed(path: &Path) -> Option<SystemTime> {
    stat_any(path).map(|(_, changed, _)| changed)
}

/// Times of change and modification, size and inode.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp([u32; 6]);

impl Stamp {
    /// `None` for what must be read each time.
    pub fn of(path: &Path) -> Option<Self> {
        stat(path).filter(|(_, written)| written.elapsed().is_ok_and(|age| age > SETTLED)).map(Self::new)
    }

    /// For a file that is only ever replaced whole.
    pub fn even_if_recent(path: &Path) -> Option<Self> {
        stat(path).map(Self::new)
    }

    fn new((stat, _): (gix::index::entry::Stat, SystemTime)) -> Self {
        Self([stat.mtime.secs, stat.mtime.nsecs, stat.ctime.secs, stat.ctime.nsecs, stat.size, stat.ino])
    }
}

#[derive(Default)]
pub struct StatCache {
    file: PathBuf,
    old: BTreeMap<String, (Stamp, Version)>,
    new: BTreeMap<String, (Stamp, Version)>,
}

impl StatCache {
    pub fn load(repo: &Repo) -> Self {
        let file = repo.cache_of_versions("files");
        Self { old: cache::read(&file).unwrap_or_default(), new: BTreeMap::new(), file }
    }

    pub fn get(&self, path: &str, stamp: Stamp) -> Option<Version> {
        self.old.get(path).filter(|known| known.0 == stamp).map(|known| known.1)
    }

    pub fn put(&mut self, path: &str, stamp: Stamp, version: Version) {
        self.new.insert(path.to_owned(), (stamp, version));
    }

    pub fn save(self) {
        if self.new.is_empty() && !self.old.is_empty() {
            fs::remove_file(self.file).ok();
        } else if self.new != self.old {
            cache::write(&self.file, &self.new);
        }
    }
}
