//! Removing objects from the private store while hooks write to it, with no lock for them to wait on.
//!
//! Whoever is about to rely on an object renews its time, and a sweep spares what was renewed after it began. Caches
//! that name objects are keyed by the time of the last sweep, so none outlives what it names.

use std::{
    collections::HashMap,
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
    renewed: SystemTime,
    fate: Fate,
}

pub struct Sweep<'a> {
    repo: &'a Repo,
    /// By the file system's clock.
    pub began: SystemTime,
    stored: HashMap<Oid, Stored>,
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
        let mut sweep = Self { repo, began, stored: HashMap::new(), lock };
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
            self.stored.insert(id, Stored { bytes: found.len(), renewed: found.modified()?, fate: Fate::Unclaimed });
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

    /// Returns how many bytes went, and how many are left.
    pub fn finish(self) -> Result<(u64, u64)> {
        let (mut removed, mut left) = (0, 0);
        for (id, stored) in &self.stored {
            let goes = match stored.fate {
                Fate::Unclaimed => stored.renewed + GRACE < self.began,
                fate => fate == Fate::Removed && stored.renewed < self.began,
            };
            let file = self.repo.objects.file_of(*id);
            let remove = || self.remove(&file).with_context(|| format!("cannot remove {}", file.display()));
            *(if goes && (self.lock.is_none() || remove()?) { &mut removed } else { &mut left }) += stored.bytes;
        }
        Ok((removed, left))
    }

    /// Removes an object unless it was renewed. It is moved aside first, where nobody can renew it, and checked again.
    fn remove(&self, file: &Path) -> io::Result<bool> {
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
