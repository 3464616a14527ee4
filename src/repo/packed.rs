//! The packs of the private store. A sweep moves what it keeps into one, where similar versions share their bytes.
//! Hooks only ever write loose objects, so whatever they rely on is renewed there.

use std::{
    cell::RefCell,
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use gix::{
    objs::{Find, Kind},
    odb::pack,
};

use super::{Repo, files_in};
use crate::model::Oid;

pub struct Packed {
    dir: PathBuf,
    hash: gix::hash::Kind,
    /// Opened on demand, as few hooks need it.
    handle: RefCell<Option<gix::odb::Handle>>,
}

impl Packed {
    pub fn in_store(store: &Path, hash: gix::hash::Kind) -> Self {
        Self { dir: store.join("pack"), hash, handle: RefCell::default() }
    }

    fn with<T>(&self, read: impl FnOnce(&gix::odb::Handle) -> Option<T>) -> Option<T> {
        let mut handle = self.handle.borrow_mut();
        if handle.is_none() && self.dir.exists() {
            *handle = gix::odb::at(self.dir.parent()?, self.hash).ok();
        }
        read(handle.as_ref()?)
    }

    pub fn read(&self, id: &gix::oid, buffer: &mut Vec<u8>) -> Option<Kind> {
        self.with(|packs| Some(packs.try_find(id, buffer).ok()??.kind))
    }

    pub fn contains(&self, id: Oid) -> bool {
        self.with(|packs| Some(gix::objs::Exists::exists(packs, &id.0))) == Some(true)
    }

    /// The bytes that each object takes. A damaged pack is an error, so that no sweep throws it away.
    pub fn sizes(&self) -> Result<HashMap<Oid, u64>> {
        let mut sizes = HashMap::new();
        for file in files_in(&self.dir).filter(|file| file.extension().is_some_and(|ending| ending == "idx")) {
            let unreadable = || format!("cannot read {}", file.display());
            let index = pack::index::File::at(&file, self.hash).with_context(unreadable)?;
            let mut entries = Vec::from_iter(index.iter().map(|entry| (entry.pack_offset, Oid(entry.oid))));
            entries.sort_unstable();
            let mut end = fs::metadata(file.with_extension("pack")).with_context(unreadable)?.len();
            for (start, id) in entries.into_iter().rev() {
                sizes.insert(id, std::mem::replace(&mut end, start).saturating_sub(start));
            }
        }
        Ok(sizes)
    }

    /// Replaces the packs with one that holds these objects of the store.
    pub fn rewrite(&self, repo: &Repo, ids: &[Oid]) -> Result<()> {
        let mut written = String::new();
        if !ids.is_empty() {
            fs::create_dir_all(&self.dir)?;
            let options = ["pack-objects", "--quiet", "--delta-base-offset", "--threads=1", "--window-memory=256m"];
            let git = repo.git_in_private_store().args(["-c", "core.fsync=pack,pack-metadata"]).args(options);
            let list = String::from_iter(ids.iter().map(|id| format!("{id}\n")));
            written = git.args([self.dir.join("pack")]).input(list).text().context("cannot pack the snapshots")?;
        }
        // Windows removes no file that is mapped. One that another process has mapped goes the next time.
        self.handle.take();
        let mut old = Vec::from_iter(files_in(&self.dir));
        old.retain(|file| !written.lines().any(|name| file.to_string_lossy().contains(name)));
        // An index sorts before its pack, which must outlive it.
        old.sort();
        old.iter().try_for_each(fs::remove_file).ok();
        Ok(())
    }
}
