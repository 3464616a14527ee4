//! What the index says of one path, at a cost that does not depend on its size.
//!
//! The index cannot be searched without reading it all, but its tree can. So that tree's id is cached.

use std::fs;

use anyhow::Result;
use gix::index::{State, entry::Flags};

use super::{Repo, Stamp, scan::is_staged};
use crate::{
    cache,
    model::{Oid, Version},
    text,
};

/// A smaller index, of under some 2,000 files, is quick to read and to compare with the work tree.
const LARGE: u64 = 160 << 10;
/// A process that asks about more paths does better to read the index.
const MAX_LOOKUPS: u8 = 4;

impl Repo {
    pub(super) fn has_large_index(&self) -> bool {
        fs::metadata(self.git.index_path()).is_ok_and(|index| index.len() >= LARGE)
    }

    pub fn index_stamp(&self) -> Option<Stamp> {
        Stamp::even_if_recent(&self.git.index_path())
    }

    /// Gives `read` an index that is right about `path`, and may lack every other.
    pub(super) fn with_index_of<T>(&self, path: &str, read: impl FnOnce(&State) -> T) -> Result<T> {
        let lookups = self.lookups.replace(self.lookups.get().saturating_add(1));
        let found = (lookups < MAX_LOOKUPS && self.has_large_index()).then(|| self.look_up(path)).flatten();
        let Some(version) = found else { return Ok(read(&*self.git.index_or_empty()?)) };
        let mut index = State::new(self.git.object_hash());
        if let Some(Version { id, kind }) = version {
            let mode = gix::objs::tree::EntryMode::from(kind.entry()).into();
            index.dangerously_push_entry(
                Default::default(),
                id.0,
                Flags::empty(),
                mode,
                text::path_from_text(path).as_ref(),
            );
        }
        Ok(read(&index))
    }

    /// The staged version of `path`. `None` if the index holds more than its tree can show.
    fn look_up(&self, path: &str) -> Option<Option<Version>> {
        let (file, stamp) = (self.cache_of_versions("staged"), self.index_stamp()?);
        let tree = match cache::read::<(Stamp, Option<Oid>)>(&file).filter(|cached| cached.0 == stamp) {
            Some((_, tree)) => tree,
            None => {
                let is_whole = self.git.index_or_empty().ok()?.entries().iter().all(is_staged);
                let tree = is_whole.then(|| self.staged()).transpose().ok()?;
                if self.index_stamp() == Some(stamp) {
                    cache::write(&file, &(stamp, tree));
                }
                tree
            }
        };
        self.objects.version_at(tree?, path).ok()
    }
}
