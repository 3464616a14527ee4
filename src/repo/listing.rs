//! The names in one folder, each with a stamp that changes whenever its file does.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::ffi::OsStrExt,
    path::Path,
    time::{Duration, SystemTime},
};

use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat};
use serde::{Deserialize, Serialize};

use super::{folders::is_local, stat_cache::SETTLED};
use crate::text;

/// The stamp of what could still change without its times changing.
const UNSETTLED: u64 = 0;
/// The stamp of a folder inside another. Its own listing tells what changed in it.
const FOLDER: u64 = 1;

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// While this stamp of the folder itself holds, so do the names.
    folder: u64,
    /// Each name is followed by a slash.
    names: String,
    stamps: Vec<u64>,
}

impl Listing {
    fn entries(&self) -> impl Iterator<Item = (&str, u64)> {
        self.names.split('/').zip(self.stamps.iter().copied())
    }

    pub fn changed_since<'a>(&'a self, old: &'a Self) -> BTreeSet<&'a str> {
        if self == old && !old.stamps.contains(&UNSETTLED) {
            return BTreeSet::new();
        }
        let [old, new] = [old, self].map(|listing| BTreeSet::from_iter(listing.entries()));
        let unsettled = old.iter().filter(|(_, stamp)| *stamp == UNSETTLED);
        old.symmetric_difference(&new).chain(unsettled).map(|(name, _)| *name).collect()
    }
}

pub struct Lister {
    /// The time since 1970 after which a change is too recent to rely on.
    settled: Duration,
    /// The work tree's root, if the dates of folders on its device can be relied on.
    local_root: Option<Stat>,
}

impl Lister {
    pub fn new(root: &Path) -> Self {
        let settled = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(SETTLED);
        Self { settled, local_root: rustix::fs::stat(root).ok().filter(|_| is_local(root)) }
    }

    /// A folder that is gone has an empty listing.
    pub fn list(&self, dir: &Path, last: Option<&Listing>) -> Listing {
        let Ok(open) = rustix::fs::open(dir, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).map(File::from) else {
            return Listing::default();
        };
        let is_dated = |folder: &Stat| self.local_root.is_some_and(|root| root.st_dev == folder.st_dev);
        let folder = rustix::fs::fstat(&open).ok().filter(is_dated).map_or(UNSETTLED, |it| self.stamp(&it));
        let stamp = |name: &str| match rustix::fs::statat(
            &open,
            text::path_from_text(name).as_slice(),
            AtFlags::SYMLINK_NOFOLLOW,
        ) {
            Ok(found) if FileType::from_raw_mode(found.st_mode).is_dir() => FOLDER,
            found => found.map_or(UNSETTLED, |found| self.stamp(&found)),
        };
        if let Some(last) = last.filter(|last| last.folder == folder && folder != UNSETTLED) {
            let stamps = last.entries().map(|(name, old)| if old == FOLDER { old } else { stamp(name) }).collect();
            return Listing { folder, names: last.names.clone(), stamps };
        }
        let mut listing = Listing { folder, ..Listing::default() };
        // Names that could not all be read must be read again.
        for entry in fs::read_dir(dir).map_err(|_| listing.folder = UNSETTLED).into_iter().flatten() {
            let Ok(entry) = entry.map_err(|_| listing.folder = UNSETTLED) else { break };
            let name = text::path_to_text(entry.file_name().as_bytes().into());
            listing.stamps.push(stamp(&name));
            listing.names.extend([&name, "/"]);
        }
        listing
    }

    fn stamp(&self, it: &Stat) -> u64 {
        let mut hasher = DefaultHasher::new();
        (it.st_ctime, it.st_ctime_nsec, it.st_mtime, it.st_mtime_nsec, it.st_size, it.st_ino, it.st_mode)
            .hash(&mut hasher);
        if i128::from(it.st_ctime) < self.settled.as_secs().into() { hasher.finish() } else { UNSETTLED }
    }
}
