//! Finds what has changed in a work tree with no watcher, by comparing each folder's listing with its last one.
//!
//! It reads every file's metadata, as a full scan does, but needs no index and no whole paths, and uses every core.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    Repo, Stamp,
    folders::{is_repository, is_rule_file},
    listing::{Lister, Listing},
    watcher::{Changed, LogPosition},
};
use crate::{cache, parallel};

/// Up to this many folders are listed sooner than a thread starts.
const FEW: usize = 100;

#[derive(Default, Serialize, Deserialize)]
struct Listings {
    /// Ties it to the scan that followed it.
    id: u64,
    rules: String,
    index: Option<Stamp>,
    entered: Vec<(PathBuf, Listing)>,
    /// The folders that git does not look into, and whether each is a repository.
    skipped: BTreeMap<PathBuf, bool>,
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
            if listings
                .entered
                .iter()
                .map(|(dir, _)| dir)
                .chain(listings.skipped.keys())
                .all(|dir| dir.to_str().is_some())
            {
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
        let entered = self.list_all(last.entered.iter().map(|(dir, last)| (dir, Some(last))));
        let mut changed = Vec::new();
        for ((dir, new), (_, old)) in entered.iter().zip(&last.entered) {
            for name in new.changed_since(old) {
                if is_rule_file(name.into()) || name == ".git" || name.starts_with('"') {
                    return Ok(None);
                }
                changed.push(dir.join(name));
            }
        }
        let mut now = Listings { entered, ..last };
        let tops = BTreeSet::from_iter(changed.iter().map(PathBuf::as_path));
        let is_current = |dir: &Path| tops.is_empty() || !dir.ancestors().any(|above| tops.contains(above));
        now.entered.retain(|(dir, _)| is_current(dir));
        now.skipped.retain(|dir, _| is_current(dir));
        let paths = changed.iter().filter_map(|path| self.location.relative(path)).collect();
        Ok(Some((self.add_folders(now, changed)?, paths)))
    }

    fn add_folders(&self, mut listings: Listings, tops: Vec<PathBuf>) -> Result<Listings> {
        if !tops.iter().any(|top| top.is_dir()) {
            return Ok(listings);
        }
        let folders = self.folders(tops)?;
        listings.entered.extend(self.list_all(folders.entered.iter().map(|dir| (dir, None))));
        listings.skipped.extend(folders.skipped.into_iter().map(|dir| (dir.clone(), is_repository(&dir))));
        Ok(listings)
    }

    /// Lists folders, each given with its last listing.
    fn list_all<'a>(&self, dirs: impl Iterator<Item = (&'a PathBuf, Option<&'a Listing>)>) -> Vec<(PathBuf, Listing)> {
        let lister = Lister::new(&self.location.root);
        parallel::map(&Vec::from_iter(dirs), FEW, |&(dir, last)| (dir.clone(), lister.list(dir, last)))
    }
}
