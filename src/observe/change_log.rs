//! A watcher's log of which paths changed when, built from the file system's events.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::{self, File},
    mem,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, mpsc::Sender},
    time::Instant,
};

use anyhow::{Result, ensure};
use notify::{Config, ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::blind_spots::Linked;
use crate::repo::{
    Location, Repo, Stamp, files_in,
    folders::{is_local, is_repository, is_rule_file},
    watcher::{self, Changed, LogPosition},
};

/// Past this many paths the log starts afresh, and the next snapshot scans everything.
const MAX_PATHS: usize = 10_000;
/// Elsewhere one watch covers a whole tree, and a watch on each folder would be slow or hold it open.
const WATCHES_EACH_FOLDER: bool = cfg!(not(any(target_os = "macos", windows)));

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("nothing panics under this lock")
}

/// The events that are not in the log yet.
#[derive(Default)]
pub struct PendingEvents {
    paths: BTreeSet<PathBuf>,
    lost: bool,
    /// The times of the first and the latest event since the last snapshot.
    pub times: Option<(Instant, Instant)>,
}

impl PendingEvents {
    fn take(&mut self, event: notify::Result<notify::Event>) {
        match event {
            Ok(event) if !event.need_rescan() && self.paths.len() < MAX_PATHS => self.paths.extend(event.paths),
            _ => self.lost = true,
        }
        let now = Instant::now();
        self.times = Some((self.times.map_or(now, |times| times.0), now));
    }
}

pub struct ChangeLog {
    location: Location,
    /// The folder that is watched.
    top: PathBuf,
    pending: Arc<Mutex<PendingEvents>>,
    /// Takes the questions of other processes, if they are to be answered.
    questions: Option<Sender<PathBuf>>,
    /// `None` until all of `top` is watched.
    watches: Option<Watches>,
    now: LogPosition,
    /// The tick at which each path last changed.
    ticks: HashMap<String, u64>,
}

/// The watched folders, and what must be checked to know that no other folder needs watching.
struct Watches {
    watcher: RecommendedWatcher,
    /// The ignore rules and the index by which folders were skipped.
    rules_and_index: (String, Option<Stamp>),
    skipped: BTreeSet<PathBuf>,
    nested: BTreeMap<PathBuf, bool>,
    /// Present while other processes may rely on the log.
    shared: Option<(File, Linked)>,
}

impl ChangeLog {
    pub fn new(
        location: Location,
        top: PathBuf,
        pending: Arc<Mutex<PendingEvents>>,
        questions: Option<Sender<PathBuf>>,
    ) -> Self {
        let now = LogPosition { epoch: 0, tick: 0 };
        Self { location, top, pending, questions, watches: None, now, ticks: HashMap::new() }
    }

    /// What has changed, going by the events so far. It fails where the system refuses to watch.
    pub fn changed(&mut self, since: Option<LogPosition>) -> Result<Changed> {
        let repo = Repo::open(self.location.clone())?;
        let rules_and_index = (repo.rules(), repo.index_stamp());
        let mut pending = locked(&self.pending);
        let (mut paths, lost) = (mem::take(&mut pending.paths), mem::take(&mut pending.lost));
        drop(pending);
        // Watches count against the system's limit until they are gone, so old ones go before new ones come.
        let mut kept = self.watches.take().filter(|_| !lost && !paths.contains(&self.top));
        if let Some(watches) = &mut kept
            && !watches.follow(&repo, &rules_and_index, &mut paths)?
        {
            kept = None;
        }
        if kept.is_none() || self.ticks.len() > MAX_PATHS {
            self.now.epoch = getrandom::u64()?;
            self.ticks.clear();
        }
        self.watches = Some(kept.map_or_else(|| self.subscribe(&repo, rules_and_index.clone()), Ok)?);
        self.now.tick += 1;
        self.ticks.extend(paths.iter().filter_map(|path| Some((self.location.relative(path)?, self.now.tick))));
        let after = |since: LogPosition| {
            self.ticks.iter().filter(|(_, tick)| **tick > since.tick).map(|(path, _)| path.clone()).collect()
        };
        Ok(Changed {
            now: self.now,
            rules: rules_and_index.0,
            paths: since.filter(|since| since.epoch == self.now.epoch).map(after),
        })
    }

    pub fn is_watching(&self) -> bool {
        self.watches.is_some()
    }

    /// What has changed, for another process. `None` unless the log is sure to be complete.
    pub fn answer(&mut self, since: Option<LogPosition>) -> Option<Changed> {
        let is_shared = |log: &Self| log.watches.as_ref().is_some_and(|watches| watches.shared.is_some());
        is_shared(self).then(|| self.changed(since))?.ok().filter(|_| is_shared(self))
    }

    fn subscribe(&self, repo: &Repo, rules_and_index: (String, Option<Stamp>)) -> Result<Watches> {
        ensure!(self.top.is_dir(), "{} is gone", self.top.display());
        let (pending, questions) = (Arc::clone(&self.pending), self.questions.clone());
        let (git_dir, asked_in) = (self.location.root.join(".git"), watcher::questions(&self.location));
        let handler = move |event: notify::Result<notify::Event>| match event
            .as_ref()
            .ok()
            .and_then(|event| Some((event.kind, event.paths.first()?)))
        {
            Some((kind, path)) if path.starts_with(&asked_in) => {
                questions.as_ref().filter(|_| kind.is_create()).map(|questions| questions.send(path.clone()));
            }
            Some((_, path)) if path.starts_with(&git_dir) => {}
            _ => locked(&pending).take(event),
        };
        // Closing a file is the only sign of a write through a memory map.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let watcher =
            RecommendedWatcher::new(handler, Config::default().with_event_kinds(kinds).with_follow_symlinks(false))?;
        let mut watches =
            Watches { watcher, rules_and_index, skipped: BTreeSet::new(), nested: BTreeMap::new(), shared: None };
        if !WATCHES_EACH_FOLDER {
            watches.watcher.watch(&self.top, RecursiveMode::Recursive)?;
            return Ok(watches);
        }
        let watched = watches.extend(repo, vec![self.top.clone()])?;
        if self.questions.is_some() && self.top == self.location.root && is_local(&self.top) {
            let asked_in = watcher::questions(&self.location);
            fs::create_dir_all(&asked_in)?;
            let linked = Linked::among(repo, watched.iter().flat_map(|dir| files_in(dir)));
            watches.shared = linked.and_then(|linked| Some((watcher::attend(&self.location)?, linked)));
            watches.shared.is_some().then(|| watches.watch(&asked_in)).transpose()?;
        }
        Ok(watches)
    }
}

impl Watches {
    /// Watches the folders that now need it, and adds to `paths` what changed with no event. Returns whether the
    /// watches can be relied on.
    fn follow(
        &mut self,
        repo: &Repo,
        rules_and_index: &(String, Option<Stamp>),
        paths: &mut BTreeSet<PathBuf>,
    ) -> Result<bool> {
        if !WATCHES_EACH_FOLDER {
            return Ok(true);
        }
        self.nested.retain(|dir, was_repository| {
            let same = dir.join(".git").exists() && is_repository(dir) == *was_repository;
            paths.extend((!same).then(|| dir.join(".git")));
            same
        });
        let holder = |path: &'_ PathBuf| if path.ends_with(".git") { path.with_file_name("") } else { path.clone() };
        let mut tops: BTreeSet<PathBuf> = paths.iter().map(|path| holder(path).components().collect()).collect();
        let sets_rules = |path: &PathBuf| is_rule_file(path.as_os_str().as_encoded_bytes().into());
        if mem::replace(&mut self.rules_and_index, rules_and_index.clone()) != *rules_and_index
            || paths.iter().any(sets_rules)
        {
            tops.append(&mut self.skipped);
        }
        let watched = self.extend(repo, tops.iter().cloned().collect())?;
        paths.extend(tops.intersection(&watched).cloned());
        let Some((_, linked)) = &mut self.shared else { return Ok(true) };
        // A new link does not tell which other names its file has.
        let arrivals = paths.iter().cloned().chain(watched.iter().flat_map(|dir| files_in(dir)));
        let complete = Linked::among(repo, arrivals).is_some_and(|new| linked.includes(&new));
        paths.extend(linked.changed());
        Ok(complete)
    }

    /// Watches folders and those below them, and returns them all.
    fn extend(&mut self, repo: &Repo, tops: Vec<PathBuf>) -> Result<BTreeSet<PathBuf>> {
        let mut watched = BTreeSet::new();
        // A folder that is made before its parent is watched raises no event, so the list is taken until it is stable.
        loop {
            let mut folders = repo.folders(tops.clone())?;
            self.skipped.extend(folders.skipped);
            self.nested.extend(folders.nested);
            folders.entered.retain(|dir| watched.insert(dir.clone()));
            if folders.entered.is_empty() {
                return Ok(watched);
            }
            folders.entered.iter().try_for_each(|dir| self.watch(dir))?;
        }
    }

    fn watch(&mut self, dir: &Path) -> Result<()> {
        match self.watcher.watch(dir, RecursiveMode::NonRecursive) {
            Err(error) if dir.is_dir() && !matches!(error.kind, ErrorKind::PathNotFound) => Err(error.into()),
            _ => Ok(()),
        }
    }
}
