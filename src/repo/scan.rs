//! The whole work tree as the tree that `git add -A; git write-tree` would give, without touching the index.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use gix::{
    ObjectId,
    bstr::{BStr, ByteSlice},
    dir::{entry::Status, walk::EmissionMode},
    index::{
        Entry, State,
        entry::{Flags, Stage},
        extension::Tree as CachedTree,
    },
    objs::tree::{self, EntryKind},
    status::plumbing::{
        index_as_worktree::{
            Change, EntryStatus,
            traits::{CompareBlobs, ReadData, SubmoduleStatus},
        },
        index_as_worktree_with_renames::{Entry as Found, Recorder},
    },
};

use super::{
    Repo, nested, objects,
    stat_cache::{Stamp, StatCache},
};
use crate::{
    model::{FileKind, Oid, Version, id_of},
    text,
};

pub struct Scan {
    pub tree: Oid,
    /// The tree of what is staged.
    pub staged: Oid,
    pub conflicted: Vec<String>,
    pub untracked: Vec<String>,
    /// Filled only on request. A directory that is ignored whole ends in a slash.
    pub ignored: Vec<String>,
    /// The folders of submodules and other repositories, which are in the tree only by their `HEAD`.
    pub repositories: Vec<String>,
}

/// While a command lives, an agent's sandbox covers the files that it must not create with empty, read-only ones.
fn is_mount_point(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() == 0 && it.permissions().readonly())
}

impl Repo {
    pub fn scan(&self, list_ignored: bool) -> Result<Scan> {
        let index = self.git.index_or_empty()?;
        let staged = self.tree_of_index(&index)?;
        let (conflicted, untracked, ignored) = Default::default();
        let repositories = nested::gitlinks(&index).collect();
        let mut scan = Scan { tree: staged, staged, conflicted, untracked, ignored, repositories };
        let mut files = BTreeMap::new();
        let mut candidates = self.outside_sparse_checkout(&index, staged)?;
        for found in self.possibly_changed(&index, list_ignored)? {
            match found {
                Found::Modification { entry, rela_path, status, .. } => {
                    let path = text::path_to_text(rela_path);
                    match status {
                        // A repository that takes the place of a tracked file is added, even under an ignored name.
                        EntryStatus::Change(Change::Removed)
                            if self.location.absolute(&path)?.join(".git").exists() =>
                        {
                            scan.repositories.push(path.clone());
                            candidates.push((path, None))
                        }
                        EntryStatus::Change(Change::Removed) => drop(files.insert(path, None)),
                        EntryStatus::Conflict { .. } => {
                            scan.conflicted.push(path.clone());
                            candidates.push((path, None));
                        }
                        EntryStatus::IntentToAdd => candidates.push((path, None)),
                        _ => candidates.push((
                            path,
                            entry.mode.to_tree_entry_mode().and_then(|mode| objects::version(mode, entry.id)),
                        )),
                    }
                }
                Found::DirectoryContents { entry, .. } => {
                    let path = text::path_to_text(entry.rela_path.as_ref());
                    match entry.status {
                        Status::Untracked => {
                            if entry.disk_kind == Some(gix::dir::entry::Kind::Repository) {
                                scan.repositories.push(path.clone());
                            }
                            scan.untracked.push(path.clone());
                            candidates.push((path, None));
                        }
                        Status::Ignored(_) if entry.disk_kind.is_some_and(|kind| kind.is_dir()) => {
                            scan.ignored.push(path + "/")
                        }
                        Status::Ignored(_) => scan.ignored.push(path),
                        _ => {}
                    }
                }
                Found::Rewrite { .. } => {}
            }
        }
        scan.untracked.sort_unstable();
        scan.ignored.sort_unstable();
        if !candidates.is_empty() {
            let mut cache = StatCache::load(self);
            files.extend(self.read_candidates(&index, candidates, &mut cache)?);
            cache.save();
        }
        scan.tree = self.objects.edit_tree(staged, files.iter().map(|(path, version)| (path.as_str(), *version)))?;
        Ok(scan)
    }

    /// The tree of what is staged.
    pub fn staged(&self) -> Result<Oid> {
        let index = self.git.index_or_empty()?;
        self.tree_of_index(&index)
    }

    fn tree_of_index(&self, index: &State) -> Result<Oid> {
        self.staged_tree(index, index.entries(), 0, index.tree()).map(Oid)
    }

    /// The paths that may differ from the index, going by their metadata alone.
    fn possibly_changed<'a>(&self, index: &'a State, list_ignored: bool) -> Result<Vec<Found<'a, (), ()>>> {
        let walk = self
            .git
            .dirwalk_options()?
            .emit_untracked(EmissionMode::Matching)
            .emit_ignored(list_ignored.then_some(EmissionMode::Matching));
        let options = gix::status::index_worktree::Options { dirwalk_options: Some(walk), ..Default::default() };
        let mut found = Recorder::default();
        let (everything, mut progress, interrupt) = (None::<&BStr>, gix::progress::Discard, false.into());
        self.git.index_worktree_status(
            index,
            everything,
            &mut found,
            AssumeChanged,
            AssumeChanged,
            &mut progress,
            &interrupt,
            options,
        )?;
        Ok(found.records)
    }

    /// Of files given with their staged versions, those that really differ.
    pub(super) fn read_candidates(
        &self,
        index: &State,
        candidates: Vec<(String, Option<Version>)>,
        cache: &mut StatCache,
    ) -> Result<Vec<(String, Option<Version>)>> {
        let (mut filters, file_system) = (self.filters(index)?, self.git.filesystem_options()?);
        let mut changed = Vec::new();
        for (path, staged) in candidates {
            let file = self.location.absolute(&path)?;
            if staged.is_none() && is_mount_point(&file) {
                continue;
            }
            let stamp = Stamp::of(&file);
            let found = match stamp.and_then(|stamp| cache.get(&path, stamp)) {
                Some(version) => Some(version),
                None => self.read_file(&mut filters, &path, id_of(staged))?,
            };
            if let (Some(stamp), Some(version)) = (stamp, found) {
                cache.put(&path, stamp, version);
            }
            let staged_kind = staged.map(|version| version.kind);
            let found = match found {
                // A submodule that is not checked out is an empty directory.
                None if staged_kind == Some(FileKind::Submodule) => staged,
                found => found.map(|version| Version {
                    kind: committed_kind(version.kind, staged_kind, &file_system),
                    ..version
                }),
            };
            if found != staged {
                changed.push((path, found));
            }
        }
        Ok(changed)
    }

    /// The tree of `entries`, whose paths share their first `prefix` bytes.
    fn staged_tree(
        &self,
        index: &State,
        mut entries: &[Entry],
        prefix: usize,
        cached: Option<&CachedTree>,
    ) -> Result<ObjectId> {
        if let Some(cached) = cached.filter(|cached| cached.num_entries == u32::try_from(entries.len()).ok()) {
            return Ok(cached.id);
        }
        let mut tree = gix::objs::Tree::empty();
        while let Some(first) = entries.first() {
            let path = first.path(index);
            let rest = &path[prefix..];
            let Some(slash) = rest.find_byte(b'/') else {
                if let Some(mode) = first.mode.to_tree_entry_mode().filter(|_| is_staged(first)) {
                    tree.entries.push(tree::Entry { mode, filename: rest.into(), oid: first.id });
                }
                entries = &entries[1..];
                continue;
            };
            let (name, dir) = (&rest[..slash], &path[..prefix + slash + 1]);
            let inside;
            (inside, entries) = entries.split_at(entries.partition_point(|entry| entry.path(index).starts_with(dir)));
            let oid = if first.mode.is_sparse() && path == dir {
                first.id
            } else {
                let cached = cached
                    .and_then(|cached| cached.children.iter().find(|child| child.name.as_slice() == name.as_bytes()));
                self.staged_tree(index, inside, dir.len(), cached)?
            };
            if !oid.is_empty_tree() {
                tree.entries.push(tree::Entry { mode: EntryKind::Tree.into(), filename: name.into(), oid });
            }
        }
        self.objects.write_tree(&tree)
    }
}

pub(super) fn is_staged(entry: &Entry) -> bool {
    entry.stage() == Stage::Unconflicted && !entry.flags.contains(Flags::INTENT_TO_ADD)
}

/// Where the file system cannot show a mode, git keeps the staged one.
fn committed_kind(found: FileKind, staged: Option<FileKind>, file_system: &gix_fs::Capabilities) -> FileKind {
    match (found, staged) {
        (FileKind::Symlink | FileKind::Submodule, _) => found,
        (_, Some(FileKind::Symlink)) if !file_system.symlink => FileKind::Symlink,
        _ if file_system.executable_bit => found,
        (_, Some(FileKind::Executable)) => FileKind::Executable,
        _ => FileKind::Plain,
    }
}

/// Tells gix that every file it would have to read has changed. We then read each one once, and store it.
#[derive(Clone)]
struct AssumeChanged;

impl CompareBlobs for AssumeChanged {
    type Output = ();

    fn compare_blobs<'a, 'b>(
        &mut self,
        _: &Entry,
        _: u64,
        _: impl ReadData<'a>,
        _: &mut Vec<u8>,
    ) -> gix::Result<Option<()>> {
        Ok(Some(()))
    }
}

impl SubmoduleStatus for AssumeChanged {
    type Output = ();

    fn status(&mut self, _: &Entry, _: &BStr) -> gix::Result<Option<()>> {
        Ok(Some(()))
    }
}
