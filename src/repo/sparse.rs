//! Files that were written where a sparse checkout has none. The walk of the work tree does not go there.

use std::{collections::HashSet, fs};

use anyhow::Result;
use gix::{
    bstr::{BString, ByteSlice},
    index::{
        State,
        entry::{Flags, Mode},
    },
};

use super::{Repo, files_in};
use crate::{
    model::{Oid, Version},
    text,
};

impl Repo {
    /// Each such file that is not ignored, with its version in the `staged` tree.
    pub(super) fn outside_sparse_checkout(&self, index: &State, staged: Oid) -> Result<Vec<(String, Option<Version>)>> {
        if self.git.config_snapshot().boolean("core.sparseCheckout") != Some(true) {
            return Ok(Vec::new());
        }
        let mut excludes = self.excludes(index)?;
        let (mut found, mut waiting) = (Vec::new(), left_out(index));
        while let Some(bytes) = waiting.pop() {
            let path = text::path_to_text(bytes.as_ref());
            let full = self.location.absolute(&path)?;
            let Ok(metadata) = fs::symlink_metadata(&full) else { continue };
            let mode = if metadata.is_dir() { Mode::DIR } else { Mode::FILE };
            if excludes.at_entry(bytes.as_bstr(), Some(mode))?.is_excluded()
                && self.objects.paths_below(staged, &path)?.is_empty()
            {
                continue;
            }
            if !metadata.is_dir() {
                let version = self.objects.version_at(staged, &path)?;
                found.push((path, version));
            } else if !full.join(".git").exists() {
                let paths = files_in(&full).filter_map(|inside| self.location.relative(&inside));
                waiting.extend(paths.map(|path| text::path_from_text(&path)));
            }
        }
        Ok(found)
    }
}

/// The outermost folders, and the single files, that are not checked out.
fn left_out(index: &State) -> Vec<BString> {
    fn folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
        memchr::memchr_iter(b'/', path).map(|slash| &path[..slash])
    }
    let paths = |skipped: bool| {
        let entries = index.entries().iter().filter(move |entry| entry.flags.contains(Flags::SKIP_WORKTREE) == skipped);
        entries.map(|entry| entry.path(index).as_bytes())
    };
    let present: HashSet<&[u8]> = paths(false).flat_map(folders).collect();
    let mut outermost: Vec<&[u8]> =
        paths(true).map(|path| folders(path).find(|folder| !present.contains(folder)).unwrap_or(path)).collect();
    outermost.dedup();
    outermost.into_iter().map(BString::from).collect()
}
