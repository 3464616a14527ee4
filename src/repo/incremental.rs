//! Incremental scans: the previous scan, amended with the paths that a watcher or a poll says have changed since.
//!
//! Only plain cases are amended. Whatever is unusual, unknown or large is left to a full scan.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::Result;
use gix::{
    AttributeStack,
    bstr::{BStr, ByteSlice},
    index::{
        Entry, State,
        entry::{Flags, Mode},
    },
};
use serde::{Deserialize, Serialize};

use super::{
    Repo, Scan,
    folders::is_rule_file,
    scan::is_staged,
    stat_cache::{Stamp, StatCache},
    watcher::{self, Changed, LogPosition},
};
use crate::{
    cache,
    model::{FileKind, Oid, Version},
    text,
};

/// Past this many changed paths, or files to read, a full scan costs less.
const MAX_FILES: usize = 500;

/// The latest scan, and the state that it was made from.
#[derive(Serialize, Deserialize)]
struct LastScan {
    /// It shows at least the changes up to here.
    moment: LogPosition,
    rules: String,
    index: Option<Stamp>,
    /// The index holds nothing unusual, so the `staged` tree can stand in for it.
    plain: bool,
    staged: Oid,
    tree: Oid,
    conflicted: Vec<String>,
    repositories: Vec<String>,
    ignored: BTreeSet<String>,
}

/// How the work tree is scanned for a snapshot.
#[derive(Clone, Copy)]
pub enum ScanMode<'a> {
    /// Trusts a watcher's list of changes. Untracked files are listed at least within these places.
    Quick(&'a [String]),
    /// Reads every file's metadata, which also shows the rare change that raises no event.
    Thorough,
}

impl<'a> ScanMode<'a> {
    fn places(self) -> &'a [String] {
        if let Self::Quick(places) = self { places } else { &[] }
    }
}

impl Repo {
    /// Scans the work tree with the help of a running `watch`, or else of a poll.
    pub fn scan_incrementally(&self, scan_mode: ScanMode) -> Result<Scan> {
        if self.has_large_index() && watcher::is_attended(&self.location) {
            return self.scan_incrementally_by("", scan_mode, |since| watcher::ask(&self.location, since));
        }
        #[cfg(unix)]
        return self.scan_incrementally_by("", ScanMode::Quick(scan_mode.places()), |since| self.poll(since).ok());
        // There a file's metadata can be set back to what it was.
        #[cfg(not(unix))]
        self.scan(matches!(scan_mode, ScanMode::Quick(_)))
    }

    /// The same, asking the watcher of the folder `scope`.
    pub fn scan_incrementally_by(
        &self,
        scope: &str,
        scan_mode: ScanMode,
        ask: impl FnOnce(Option<LogPosition>) -> Option<Changed>,
    ) -> Result<Scan> {
        let file = self.cache_of_versions(&format!("scan {scope}"));
        let last = cache::read::<LastScan>(&file).filter(|_| matches!(scan_mode, ScanMode::Quick(_)));
        let (changed, rules) = (ask(last.as_ref().map(|last| last.moment)), self.rules());
        let Some(Changed { now, paths, .. }) = changed.filter(|changed| changed.rules == rules) else {
            return self.scan(true);
        };
        let index = self.index_stamp();
        let amend = |(last, paths): (LastScan, _)| self.amend(last, index, paths, scan_mode.places()).ok().flatten();
        let (scan, plain) = match last.filter(|last| last.rules == rules).zip(paths).and_then(amend) {
            Some(amended) => amended,
            None => (self.scan(true)?, self.is_plain(&*self.git.index_or_empty()?)),
        };
        let Scan { staged, tree, .. } = scan;
        let (conflicted, repositories) = (scan.conflicted.clone(), scan.repositories.clone());
        if self.index_stamp() == index {
            let ignored = scan.ignored.iter().cloned().collect();
            cache::write(
                &file,
                &LastScan { moment: now, rules, index, plain, staged, tree, conflicted, repositories, ignored },
            );
        }
        Ok(scan)
    }

    fn is_plain(&self, index: &State) -> bool {
        // Git reads such rules from the index.
        let is_missing_rule_file = |path: &BStr| {
            is_rule_file(path) && !self.location.absolute(&text::path_to_text(path)).is_ok_and(|file| file.exists())
        };
        !index.entries().iter().any(|entry| is_unusual(entry) || is_missing_rule_file(entry.path(index)))
    }

    /// `None` where it takes a full scan.
    fn amend(
        &self,
        mut last: LastScan,
        index: Option<Stamp>,
        mut paths: Vec<String>,
        places: &[String],
    ) -> Result<Option<(Scan, bool)>> {
        if last.index != index {
            if !last.plain || !self.is_plain(&*self.git.index_or_empty()?) {
                return Ok(None);
            }
            let staged = self.staged()?;
            paths.extend(self.objects.diff(last.staged, staged)?.into_iter().map(|change| change.path));
            last.staged = staged;
        }
        let (empty, whole) =
            (State::new(self.git.object_hash()), (!last.plain).then(|| self.git.index_or_empty()).transpose()?);
        let index: &State = whole.as_ref().map_or(&empty, |index| index);
        let paths = BTreeSet::from_iter(paths);
        if paths.len() > MAX_FILES || index.is_sparse() || paths.iter().any(|path| is_rule_file(path.as_str().into())) {
            return Ok(None);
        }
        let mut walk = Walk { repo: self, last: &last, index, excludes: self.excludes(index)? };
        let (mut held, mut found) = (BTreeMap::new(), Listing::default());
        for top in paths.iter().filter(|path| !folders_above(path).any(|dir| paths.contains(dir))) {
            if !walk.list(top, &mut found)? {
                return Ok(None);
            }
            held.extend(self.objects.files_below(last.tree, top)?);
        }
        // Such a file may be a known one under another spelling.
        let is_ambiguous =
            self.git.filesystem_options()?.ignore_case && found.files.iter().any(|(path, _)| !held.contains_key(path));
        let mut listed = Listing::default();
        if is_ambiguous || !places.iter().all(|place| walk.list_place(place, &mut listed).unwrap_or(false)) {
            return Ok(None);
        }
        // A repository moves to another commit with no change in the work tree.
        for path in last.repositories.iter().filter(|path| self.location.absolute(path).is_ok_and(|dir| dir.is_dir())) {
            if index.entry_by_path(text::path_from_text(path).as_ref()).is_some_and(is_unusual) {
                return Ok(None);
            }
            held.extend(self.objects.files_below(last.tree, path)?);
            let staged = self.objects.version_at(last.staged, path)?;
            found.files.push((path.clone(), staged.filter(|staged| staged.kind == FileKind::Submodule)));
        }
        let mut files: BTreeMap<String, Option<Version>> = held.keys().map(|path| (path.clone(), None)).collect();
        files.extend(found.files.iter().cloned());
        files.extend(self.read_candidates(index, found.files, &mut StatCache::default())?);
        files.retain(|path, version| held.get(path) != version.as_ref());
        let tree = self.objects.edit_tree(last.tree, files.iter().map(|(path, version)| (path.as_str(), *version)))?;

        let untracked = listed.files.into_iter().filter(|(_, staged)| staged.is_none()).map(|(path, _)| path);
        let in_order = |paths: BTreeSet<String>| paths.into_iter().collect();
        let LastScan { staged, conflicted, repositories, plain, mut ignored, .. } = last;
        let was_listed = |path: &str| paths.contains(path) || places.iter().any(|place| place == path);
        ignored.retain(|path| !folders_above(path).chain([path.as_str()]).any(was_listed));
        ignored.extend(found.ignored.into_iter().chain(listed.ignored));
        let (untracked, ignored) = (in_order(untracked.collect()), in_order(ignored));
        Ok(Some((Scan { tree, staged, conflicted, untracked, ignored, repositories }, plain)))
    }
}

fn is_unusual(entry: &Entry) -> bool {
    !is_staged(entry) || entry.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID)
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

#[derive(Default)]
struct Listing {
    /// What git would commit, with the versions that are staged.
    files: Vec<(String, Option<Version>)>,
    ignored: BTreeSet<String>,
}

/// Lists parts of the work tree as git sees them.
struct Walk<'a> {
    repo: &'a Repo,
    last: &'a LastScan,
    index: &'a State,
    excludes: AttributeStack<'a>,
}

impl Walk<'_> {
    /// Of a place inside a folder that is ignored whole, only that folder is listed.
    fn list_place(&mut self, place: &str, listing: &mut Listing) -> Result<bool> {
        for dir in folders_above(place) {
            let is_excluded = self.excludes.at_entry(dir.as_bytes().as_bstr(), Some(Mode::DIR))?.is_excluded();
            if is_excluded && self.repo.objects.folder_at(self.last.staged, dir)?.is_none() {
                return self.list(dir, listing);
            }
        }
        self.list(place, listing)
    }

    /// Adds what lies at or below `top`. Returns whether that is a plain case.
    fn list(&mut self, top: &str, listing: &mut Listing) -> Result<bool> {
        let (location, objects) = (&self.repo.location, &self.repo.objects);
        let holds_git = |dir: &Path| dir.join(".git").symlink_metadata().is_ok();
        let is_barrier = |dir: &str| {
            let dir = location.root.join(dir);
            dir.is_symlink() || holds_git(&dir)
        };
        let overlaps = |other: &String| Path::new(top).starts_with(other) || Path::new(other).starts_with(top);
        let is_odd =
            |path: &str| path.starts_with('"') || path.split('/').any(|part| part.eq_ignore_ascii_case(".git"));
        if top.is_empty()
            || is_odd(top)
            || folders_above(top).any(is_barrier)
            || self.last.repositories.iter().any(overlaps)
            || self.index.prefixed_entries(top.into()).is_some_and(|entries| entries.iter().any(is_unusual))
        {
            return Ok(false);
        }
        let staged = objects.files_below(self.last.staged, top)?;
        let is_special = |path: &str| is_odd(path) || is_rule_file(path.into());
        if staged.iter().any(|(path, version)| is_special(path) || version.kind == FileKind::Submodule) {
            return Ok(false);
        }
        let mut waiting = vec![top.to_owned()];
        while let Some(path) = waiting.pop() {
            let full = location.root.join(&path);
            let Ok(kind) = full.symlink_metadata().map(|found| found.file_type()) else { continue };
            let mode = if kind.is_dir() { Mode::DIR } else { Mode::FILE };
            let is_excluded = self.excludes.at_entry(path.as_bytes().as_bstr(), Some(mode))?.is_excluded();
            if kind.is_dir() {
                let dir = format!("{path}/");
                if is_excluded && !staged.range(dir.clone()..).next().is_some_and(|(next, _)| next.starts_with(&dir)) {
                    listing.ignored.insert(dir);
                    continue;
                }
                for entry in fs::read_dir(&full)? {
                    match entry?.file_name().to_str().filter(|name| !is_odd(name)) {
                        Some(name) => waiting.push(format!("{dir}{name}")),
                        None => return Ok(false),
                    }
                }
            } else if staged.contains_key(&path) || (!is_excluded && (kind.is_file() || kind.is_symlink())) {
                listing.files.push((path.clone(), staged.get(&path).copied()));
            } else if is_excluded {
                listing.ignored.insert(path);
            }
            if listing.files.len() + listing.ignored.len() + waiting.len() > MAX_FILES {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
