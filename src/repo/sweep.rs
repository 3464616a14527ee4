//! Removing objects from the private store while hooks write to it, with no lock for them to wait on.
//!
//! Whoever is about to rely on an object renews its time, and a sweep spares what was renewed after it began. Caches
//! that name objects are keyed by the time of the last sweep, so none outlives what it names.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use gix::objs::FindExt;

use super::Repo;
use crate::{model::Oid, text};

/// How long an object that nothing names is spared, as it may belong to a step that is not journaled yet.
const GRACE: Duration = Duration::from_hours(1);
const LAST_SWEEP: &str = "swept";
/// A file that has the time when a sweep was last due.
const LAST_DUE: &str = "due";
/// A file with a byte for each `GROWTH_UNIT` of large objects that were written since then.
const GROWTH: &str = "growth";
const GROWTH_UNIT: usize = 256 << 10;
/// A sweep is due after this long, or this many bytes.
const DUE: (Duration, usize) = (Duration::from_hours(24), 64 << 20);
/// The start of the name of each cache that names objects.
const VERSIONS: &str = "stat-";
/// The extension of an object that is being removed.
const REMOVING: &str = "leaving";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Fate {
    Unclaimed,
    Removed,
    Kept,
}

struct Stored {
    bytes: u64,
    /// `None` if it is only in a pack.
    renewed: Option<SystemTime>,
    fate: Fate,
}

pub struct Sweep<'a> {
    repo: &'a Repo,
    /// By the file system's clock.
    pub began: SystemTime,
    stored: HashMap<Oid, Stored>,
    /// Those of them that are in a pack.
    packed: HashSet<Oid>,
    /// `None` if nothing is to be changed.
    lock: Option<File>,
}

impl Repo {
    /// Where to cache something that names objects of this work tree.
    pub fn cache_of_versions(&self, what: &str) -> PathBuf {
        let store = self.objects.private_dir();
        let swept = format!("{:?}", modified(&store.join(LAST_SWEEP)).ok());
        store
            .with_file_name("cache")
            .join(VERSIONS.to_owned() + &text::short_digest([&self.location.id(), what, &swept]))
    }

    /// Whether it is time for a sweep. It says so once.
    pub fn sweep_has_come_due(&self) -> bool {
        let (last, growth) = (self.objects.private_dir().join(LAST_DUE), self.objects.private_dir().join(GROWTH));
        let age = modified(&last).ok().map(|at| at.elapsed().unwrap_or(DUE.0));
        let is_due =
            age >= Some(DUE.0) || fs::metadata(&growth).is_ok_and(|it| it.len() as usize * GROWTH_UNIT >= DUE.1);
        if is_due {
            fs::remove_file(growth).ok();
        }
        let is_noted = (is_due || age.is_none()) && fs::write(last, ".").is_ok();
        is_due && is_noted
    }
}

pub(super) fn note_growth(store: &Path, bytes: usize) {
    let file = File::options().append(true).create(true).open(store.join(GROWTH));
    file.and_then(|mut file| file.write_all(&vec![b'.'; bytes / GROWTH_UNIT])).ok();
}

fn modified(file: &Path) -> io::Result<SystemTime> {
    fs::symlink_metadata(file)?.modified()
}

fn files_in(dir: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten()
}

/// Notes that a stored object is in use. Fails if it is not stored, or a power cut has emptied it.
pub(super) fn renew(object: &Path) -> io::Result<()> {
    let mut options = File::options();
    options.read(true);
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::access_mode(&mut options, 0x100); // FILE_WRITE_ATTRIBUTES
    options.open(object)?.set_modified(SystemTime::now())?;
    // A sweep may have taken it between the two calls.
    if fs::metadata(object)?.len() > 0 { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

impl<'a> Sweep<'a> {
    pub fn begin(repo: &'a Repo, dry_run: bool) -> Result<Self> {
        let (store, mut began, mut lock) = (repo.objects.private_dir(), SystemTime::now(), None);
        if !dry_run && store.exists() {
            let marker = File::options().read(true).append(true).create(true).open(store.join(LAST_SWEEP));
            let marker = lock.insert(marker.with_context(|| format!("cannot write to {}", store.display()))?);
            marker.lock()?;
            marker.write_all(b".")?;
            began = marker.metadata()?.modified()?;
            for cache in files_in(&store.with_file_name("cache")) {
                cache.file_name().to_string_lossy().starts_with(VERSIONS).then(|| fs::remove_file(cache.path()));
            }
        }
        let packed = repo.objects.packed.sizes()?.into_iter();
        let stored =
            HashMap::from_iter(packed.map(|(id, bytes)| (id, Stored { bytes, renewed: None, fate: Fate::Unclaimed })));
        let mut sweep = Self { repo, began, packed: stored.keys().copied().collect(), stored, lock };
        files_in(store).try_for_each(|entry| sweep.read_entry(&entry))?;
        Ok(sweep)
    }

    /// Reads one entry of the store's folder, and clears away what killed processes left.
    fn read_entry(&mut self, entry: &fs::DirEntry) -> Result<()> {
        let folder = entry.file_name().to_string_lossy().into_owned();
        let is_stale = || modified(&entry.path()).is_ok_and(|at| at + GRACE < self.began);
        if self.lock.is_some() && folder.starts_with(".tmp") && is_stale() {
            fs::remove_file(entry.path()).ok();
        }
        for file in files_in(&entry.path()) {
            let (path, object) = (file.path(), file.path().with_extension(""));
            let name = object.file_name().unwrap_or_default().to_string_lossy();
            let (Ok(id), Ok(found)) = (format!("{folder}{name}").parse(), file.metadata()) else { continue };
            if self.lock.is_some() && path.extension().is_some_and(|ending| ending == REMOVING) {
                fs::rename(&path, &object)?;
            }
            let renewed = Some(found.modified()?);
            self.stored.insert(id, Stored { bytes: found.len(), renewed, fate: Fate::Unclaimed });
        }
        Ok(())
    }

    /// Gives a fate to blobs, and to trees with all that they hold, unless they have a later one in [`Fate`]'s order.
    /// Returns the objects whose fate changed.
    pub fn raise(&mut self, blobs: &[Oid], trees: &[Oid], fate: Fate) -> Vec<Oid> {
        let mut waiting: Vec<_> =
            blobs.iter().map(|id| (*id, false)).chain(trees.iter().map(|id| (*id, true))).collect();
        let (mut raised, mut buffer) = (Vec::new(), Vec::new());
        while let Some((id, is_tree)) = waiting.pop() {
            let Some(stored) = self.stored.get_mut(&id).filter(|stored| stored.fate < fate) else { continue };
            stored.fate = fate;
            raised.push(id);
            if is_tree && let Ok(tree) = self.repo.objects.find_tree(&id.0, &mut buffer) {
                waiting.extend(tree.entries.iter().map(|entry| (Oid(entry.oid.to_owned()), entry.mode.is_tree())));
            }
        }
        raised
    }

    /// Marks objects for removal that `raise` has just marked as kept.
    pub fn give_up(&mut self, ids: &[Oid]) {
        for id in ids {
            self.stored.entry(*id).and_modify(|stored| stored.fate = Fate::Removed);
        }
    }

    pub fn bytes_of(&self, ids: &[Oid]) -> u64 {
        ids.iter().map(|id| self.stored[id].bytes).sum()
    }

    /// Removes what is to go, and packs what is kept. Returns how many bytes went, and how many are left.
    pub fn finish(self) -> Result<(u64, u64)> {
        let (mut removed, mut left) = (0, 0);
        for (id, stored) in &self.stored {
            let goes = match stored.fate {
                Fate::Unclaimed => stored.renewed.is_none_or(|at| at + GRACE < self.began),
                fate => fate == Fate::Removed && stored.renewed.is_none_or(|at| at < self.began),
            };
            let went = goes && (self.lock.is_none() || stored.renewed.is_none() || self.remove(*id)?);
            *(if went { &mut removed } else { &mut left }) += stored.bytes;
        }
        if self.lock.is_some() {
            let kept = self.packable();
            left = left - self.bytes_of(&kept) + self.pack(&kept)?;
        }
        Ok((removed, left))
    }

    /// The objects that are kept, but for those that are damaged.
    fn packable(&self) -> Vec<Oid> {
        let mut buffer = Vec::new();
        let kept = self.stored.iter().filter(|(_, stored)| stored.fate == Fate::Kept).map(|(id, _)| *id);
        kept.filter(|id| self.packed.contains(id) || self.repo.objects.read_private(&id.0, &mut buffer).is_some())
            .collect()
    }

    /// Leaves these objects in one pack, and returns its size.
    fn pack(&self, ids: &[Oid]) -> Result<u64> {
        let loose = Vec::from_iter(ids.iter().filter(|id| self.stored[id].renewed.is_some()));
        if !loose.is_empty() || ids.len() != self.packed.len() {
            self.repo.objects.packed.rewrite(self.repo, ids)?;
        }
        loose.into_iter().try_for_each(|id| self.remove(*id).map(drop))?;
        Ok(self.repo.objects.packed.sizes()?.values().sum())
    }

    /// Removes a loose object unless it was renewed.
    fn remove(&self, id: Oid) -> Result<bool> {
        let file = self.repo.objects.file_of(id);
        self.remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))
    }

    /// The file is moved aside first, where nobody can renew it, and checked again.
    fn remove_file(&self, file: &Path) -> io::Result<bool> {
        let (moved, is_renewed) = (file.with_extension(REMOVING), |file| modified(file).map(|at| at >= self.began));
        if is_renewed(file)? {
            return Ok(false);
        }
        fs::rename(file, &moved)?;
        if is_renewed(&moved)? {
            fs::rename(&moved, file).map(|()| false)
        } else {
            fs::remove_file(&moved).map(|()| true)
        }
    }
}
