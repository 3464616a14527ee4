//! A watcher's memory of which paths changed when, kept from the file system's events.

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

use super::blind_spots::{self, Linked};
use crate::repo::{
    Location, Repo, Stamp,
    folders::{is_repository, is_rule_file},
    watcher::{self, Changed, Moment},
};

/// Past this many paths, they are forgotten.
const MAX_PATHS: usize = 10_000;
/// Elsewhere one watch covers a whole tree, and a watch on each folder would be slow or hold it open.
const WATCHES_EACH_FOLDER: bool = cfg!(not(any(target_os = "macos", windows)));

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("nothing panics under this lock")
}

/// The events that are not in the ledger yet.
#[derive(Default)]
pub struct Inbox {
    paths: BTreeSet<PathBuf>,
    lost: bool,
    /// When the first and the latest came, of those that no snapshot has followed.
    pub times: Option<(Instant, Instant)>,
}

impl Inbox {
    fn take(&mut self, event: notify::Result<notify::Event>) {
        match event {
            Ok(event) if !event.need_rescan() && self.paths.len() < MAX_PATHS => self.paths.extend(event.paths),
            _ => self.lost = true,
        }
        let now = Instant::now();
        self.times = Some((self.times.map_or(now, |times| times.0), now));
    }
}

pub struct Ledger {
    location: Location,
    /// The folder that is watched.
    top: PathBuf,
    inbox: Arc<Mutex<Inbox>>,
    /// Takes the questions of other processes, if they are to be answered.
    questions: Option<Sender<PathBuf>>,
    /// `None` until all of `top` is watched.
    coverage: Option<Coverage>,
    now: Moment,
    /// The tick at which each path last changed.
    ticks: HashMap<String, u64>,
}

/// The watches, and what could make them too few.
struct Coverage {
    watcher: RecommendedWatcher,
    /// The rules and index under which folders were passed over.
    basis: (String, Option<Stamp>),
    passed_over: BTreeSet<PathBuf>,
    nested: BTreeMap<PathBuf, bool>,
    /// Present while other processes may rely on the ledger.
    public: Option<(File, Linked)>,
}

impl Ledger {
    pub fn new(location: Location, top: PathBuf, inbox: Arc<Mutex<Inbox>>, questions: Option<Sender<PathBuf>>) -> Self {
        Self { location, top, inbox, questions, coverage: None, now: Moment { era: 0, tick: 0 }, ticks: HashMap::new() }
    }

    /// What has changed, going by the events so far. It fails where the system refuses to watch.
    pub fn changed(&mut self, since: Option<Moment>) -> Result<Changed> {
        let repo = Repo::open(self.location.clone())?;
        let basis = (repo.rules(), repo.index_stamp());
        let mut inbox = locked(&self.inbox);
        let (mut paths, lost) = (mem::take(&mut inbox.paths), mem::take(&mut inbox.lost));
        drop(inbox);
        // Watches count against the system's limit until they are gone, so old ones go before new ones come.
        let mut kept = self.coverage.take().filter(|_| !lost && !paths.contains(&self.top));
        if let Some(coverage) = &mut kept
            && !coverage.follow(&repo, &basis, &mut paths)?
        {
            kept = None;
        }
        if kept.is_none() || self.ticks.len() > MAX_PATHS {
            self.now.era = getrandom::u64()?;
            self.ticks.clear();
        }
        self.coverage = Some(kept.map_or_else(|| self.subscribe(&repo, basis.clone()), Ok)?);
        self.now.tick += 1;
        self.ticks.extend(paths.iter().filter_map(|path| Some((self.location.relative(path)?, self.now.tick))));
        let after = |since: Moment| {
            self.ticks.iter().filter(|(_, tick)| **tick > since.tick).map(|(path, _)| path.clone()).collect()
        };
        Ok(Changed { now: self.now, rules: basis.0, paths: since.filter(|since| since.era == self.now.era).map(after) })
    }

    pub fn is_watching(&self) -> bool {
        self.coverage.is_some()
    }

    /// What has changed, for another process.
    pub fn vouch(&mut self, since: Option<Moment>) -> Option<Changed> {
        let is_public = |ledger: &Self| ledger.coverage.as_ref().is_some_and(|coverage| coverage.public.is_some());
        is_public(self).then(|| self.changed(since))?.ok().filter(|_| is_public(self))
    }

    fn subscribe(&self, repo: &Repo, basis: (String, Option<Stamp>)) -> Result<Coverage> {
        ensure!(self.top.is_dir(), "{} is gone", self.top.display());
        let (inbox, questions) = (Arc::clone(&self.inbox), self.questions.clone());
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
            _ => locked(&inbox).take(event),
        };
        // Closing a file is the only sign of a write through a memory map.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let watcher =
            RecommendedWatcher::new(handler, Config::default().with_event_kinds(kinds).with_follow_symlinks(false))?;
        let mut coverage =
            Coverage { watcher, basis, passed_over: BTreeSet::new(), nested: BTreeMap::new(), public: None };
        if !WATCHES_EACH_FOLDER {
            coverage.watcher.watch(&self.top, RecursiveMode::Recursive)?;
            return Ok(coverage);
        }
        let watched = coverage.extend(repo, vec![self.top.clone()])?;
        if self.questions.is_some() && self.top == self.location.root && blind_spots::reports_every_write(&self.top) {
            let asked_in = watcher::questions(&self.location);
            fs::create_dir_all(&asked_in)?;
            let linked = Linked::among(repo, blind_spots::files_in(&watched));
            coverage.public = linked.and_then(|linked| Some((watcher::attend(&self.location)?, linked)));
            coverage.public.is_some().then(|| coverage.watch(&asked_in)).transpose()?;
        }
        Ok(coverage)
    }
}

impl Coverage {
    /// Watches the folders that now need it, and adds to `paths` what changed with no event. Returns whether the
    /// watches can be relied on.
    fn follow(&mut self, repo: &Repo, basis: &(String, Option<Stamp>), paths: &mut BTreeSet<PathBuf>) -> Result<bool> {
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
        if mem::replace(&mut self.basis, basis.clone()) != *basis || paths.iter().any(sets_rules) {
            tops.append(&mut self.passed_over);
        }
        let watched = self.extend(repo, tops.iter().cloned().collect())?;
        paths.extend(tops.intersection(&watched).cloned());
        let Some((_, linked)) = &mut self.public else { return Ok(true) };
        // A new link does not tell which other names its file has.
        let arrivals = paths.iter().cloned().chain(blind_spots::files_in(&watched));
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
            self.passed_over.extend(folders.passed_over);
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
