//! Finds what has changed in a large work tree with no watcher, by comparing each folder's listing with its last one.
//!
//! It reads every file's metadata, as a full scan does, but needs no index and no whole paths, and uses every core.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, DirEntry},
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
    thread,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    Repo, Stamp,
    folders::{is_repository, is_rule_file},
    stat_cache::SETTLED,
    watcher::{Changed, LogPosition},
};
use crate::{cache, text};

/// The stamp of a file that could still change without its times changing.
const UNSETTLED: u64 = 0;
/// The stamp of a folder, whose own listing tells what changed in it.
const FOLDER: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Listings {
    /// Ties it to the scan that followed it.
    id: u64,
    rules: String,
    index: Option<Stamp>,
    entered: BTreeMap<PathBuf, Listing>,
    /// The folders that git does not look into, and whether each is a repository.
    skipped: BTreeMap<PathBuf, bool>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Listing {
    /// Each name is followed by a slash.
    names: String,
    stamps: Vec<u64>,
}

impl Listing {
    /// A folder that is gone has an empty one.
    fn of(dir: &Path, settled: Duration) -> Self {
        let mut listing = Self::default();
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            listing.names.extend([&text::path_to_text(entry.file_name().as_bytes().into()), "/"]);
            listing.stamps.push(stamp(&entry, settled).unwrap_or(UNSETTLED));
        }
        listing
    }

    fn entries(&self) -> BTreeSet<(&str, u64)> {
        self.names.split('/').zip(self.stamps.iter().copied()).collect()
    }

    fn changed_since<'a>(&'a self, old: &'a Self) -> BTreeSet<&'a str> {
        if self == old && !old.stamps.contains(&UNSETTLED) {
            return BTreeSet::new();
        }
        let (old, new) = (old.entries(), self.entries());
        let unsettled = old.iter().filter(|(_, stamp)| *stamp == UNSETTLED);
        old.symmetric_difference(&new).chain(unsettled).map(|(name, _)| *name).collect()
    }
}

/// `settled` is the time since 1970 after which a change is too recent to rely on.
fn stamp(entry: &DirEntry, settled: Duration) -> Option<u64> {
    if entry.file_type().ok()?.is_dir() {
        return Some(FOLDER);
    }
    let (it, mut hasher) = (entry.metadata().ok()?, DefaultHasher::new());
    [it.ctime(), it.ctime_nsec(), it.mtime(), it.mtime_nsec()].hash(&mut hasher);
    [it.size(), it.ino(), it.mode().into()].hash(&mut hasher);
    (it.ctime() < settled.as_secs().cast_signed()).then(|| hasher.finish())
}

fn list_all(dirs: Vec<PathBuf>) -> BTreeMap<PathBuf, Listing> {
    let settled = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(SETTLED);
    let threads = thread::available_parallelism().map_or(1, usize::from).min(dirs.len());
    let share = |first| dirs.iter().skip(first).step_by(threads).map(|dir| (dir.clone(), Listing::of(dir, settled)));
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..threads).map(|first| scope.spawn(move || Vec::from_iter(share(first)))));
        workers.into_iter().flat_map(|worker| worker.join().expect("listing does not panic")).collect()
    })
}

impl Repo {
    /// Answers as a watcher would.
    pub(super) fn poll(&self, since: Option<LogPosition>) -> Result<Changed> {
        let (file, rules, index) = (self.cache_of_versions("listings"), self.rules(), self.index_stamp());
        let is_usable = |last: &Listings| last.rules == rules && since.is_some_and(|since| since.epoch == last.id);
        let last = cache::read_compact(&file).filter(is_usable);
        let (mut listings, paths) = match last.map(|last| self.compare(last, index)).transpose()?.flatten() {
            Some((listings, paths)) => (listings, Some(paths)),
            None => (self.add_folders(Listings::default(), vec![self.location.root.clone()])?, None),
        };
        if listings.index != index || paths.as_ref().is_none_or(|paths| !paths.is_empty()) {
            (listings.id, listings.index) = (getrandom::u64()?, index);
            listings.rules.clone_from(&rules);
            // A folder whose name is not UTF-8 cannot be kept, and so leaves every scan a full one.
            if listings.entered.keys().chain(listings.skipped.keys()).all(|dir| dir.to_str().is_some()) {
                cache::write_compact(&file, &listings);
            }
        }
        Ok(Changed { now: LogPosition { epoch: listings.id, tick: 0 }, rules, paths })
    }

    /// The listings as they are now, and the paths that differ. `None` if git may now look into other folders.
    fn compare(&self, last: Listings, index: Option<Stamp>) -> Result<Option<(Listings, Vec<String>)>> {
        let tracks_more =
            || Ok::<_, anyhow::Error>(!self.folders(last.skipped.keys().cloned().collect())?.entered.is_empty());
        if last.skipped.iter().any(|(dir, was)| is_repository(dir) != *was) || last.index != index && tracks_more()? {
            return Ok(None);
        }
        let entered = list_all(last.entered.keys().cloned().collect());
        let mut changed = Vec::new();
        for ((dir, new), old) in entered.iter().zip(last.entered.values()) {
            for name in new.changed_since(old) {
                if is_rule_file(name.into()) || name == ".git" || name.starts_with('"') {
                    return Ok(None);
                }
                changed.push(dir.join(name));
            }
        }
        let mut now = Listings { entered, ..last };
        for top in &changed {
            let below = |dir: &PathBuf| dir.starts_with(top);
            let stale = Vec::from_iter(now.entered.range(top.clone()..).map(|(dir, _)| dir.clone()).take_while(below));
            stale.iter().for_each(|dir| drop(now.entered.remove(dir)));
        }
        let tops = BTreeSet::from_iter(changed.iter().map(PathBuf::as_path));
        now.skipped.retain(|dir, _| !dir.ancestors().any(|above| tops.contains(above)));
        let paths = changed.iter().filter_map(|path| self.location.relative(path)).collect();
        Ok(Some((self.add_folders(now, changed)?, paths)))
    }

    fn add_folders(&self, mut listings: Listings, tops: Vec<PathBuf>) -> Result<Listings> {
        let folders = self.folders(tops)?;
        listings.entered.extend(list_all(folders.entered));
        listings.skipped.extend(folders.skipped.into_iter().map(|dir| (dir.clone(), is_repository(&dir))));
        Ok(listings)
    }
}
