//! Where a file can change with no event in its folder.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::repo::{Repo, Stamp};

/// With more hard-linked files, checking each would cost what events save.
const MAX_LINKED: usize = 1_000;

/// Files that can be written under another name, with how they were last seen.
pub struct Linked(BTreeMap<PathBuf, Option<Stamp>>);

impl Linked {
    /// Those of `files` that git would commit. `None` if they are too many.
    pub fn among(repo: &Repo, files: impl Iterator<Item = PathBuf>) -> Option<Self> {
        let ignored =
            |file: &Path| repo.location.relative(file).is_none_or(|path| repo.is_ignored(&path).unwrap_or(false));
        let linked = files.filter(|file| has_other_names(file) && !ignored(file)).take(MAX_LINKED + 1);
        Some(Self(linked.map(|file| (file, None)).collect())).filter(|linked| linked.0.len() <= MAX_LINKED)
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.0.keys().all(|file| self.0.contains_key(file))
    }

    /// Those that may have changed since the last call.
    pub fn changed(&mut self) -> impl Iterator<Item = PathBuf> {
        self.0.iter_mut().filter_map(|(file, seen)| {
            let earlier = std::mem::replace(seen, Stamp::of(file));
            (earlier.is_none() || earlier != *seen).then(|| file.clone())
        })
    }
}

#[cfg(unix)]
fn has_other_names(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|found| found.is_file() && std::os::unix::fs::MetadataExt::nlink(&found) > 1)
}

#[cfg(not(unix))]
fn has_other_names(_: &Path) -> bool {
    false
}
