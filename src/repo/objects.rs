//! Reading objects from the private store or the repository's, and writing them to the private one.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use gix::{
    ObjectId,
    bstr::ByteSlice,
    diff::tree::recorder::Change as TreeChange,
    objs::{Data, Exists, Find, FindExt, FindHeader, Kind, Write, tree::EntryMode},
};

use super::{Repo, git::Git, packed::Packed, promisor::Promisor, sweep};
use crate::{
    model::{Change, FileKind, Oid, Version},
    text,
};

/// Up to this size, setting up gix's compressor takes longer than compressing.
const SMALL: usize = 256 << 10;

pub struct Objects {
    main: gix::OdbHandle,
    private: gix::odb::loose::Store,
    pub(super) packed: Packed,
    pub(super) promisor: Option<Promisor>,
}

impl Repo {
    /// Git, writing to the private store and also reading the repository's.
    pub(super) fn git_in_private_store(&self) -> Git {
        let git = self.location.git().env("GIT_OBJECT_DIRECTORY", self.objects.private_dir());
        git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.location.common_dir.join("objects"))
            .env("GIT_NO_LAZY_FETCH", "1")
    }
}

impl Objects {
    /// A larger file is recorded by its id alone: it has no diff and cannot be restored.
    pub const MAX_BLOB: u64 = 100 << 20;

    pub(super) fn new(git: &gix::Repository, dir: PathBuf) -> Self {
        let mut main = git.objects.clone();
        // A push sends the real objects, whatever replace refs show in their place.
        main.ignore_replacements = true;
        main.set_object_cache(|| Box::new(gix::odb::pack::cache::object::MemoryCappedHashmap::new(4 << 20)));
        let packed = Packed::in_store(&dir, git.object_hash());
        Self { main, packed, private: gix::odb::loose::Store::at(dir, git.object_hash()), promisor: None }
    }

    pub fn private_dir(&self) -> &Path {
        self.private.path()
    }

    pub(super) fn file_of(&self, id: Oid) -> PathBuf {
        self.private.object_path(&id.0)
    }

    pub fn empty_tree(&self) -> Oid {
        Oid(ObjectId::empty_tree(self.private.object_hash()))
    }

    pub fn hash(&self, kind: Kind, data: &[u8]) -> Result<Oid> {
        Ok(Oid(gix::objs::compute_hash(self.private.object_hash(), kind, data)?))
    }

    /// Stores a blob even if the repository has it, as `git gc` may take that copy.
    pub fn write_blob(&self, data: &[u8]) -> Result<Oid> {
        let id = self.hash(Kind::Blob, data)?;
        self.write_private(Kind::Blob, data, id)?;
        Ok(id)
    }

    pub(super) fn write_private(&self, kind: Kind, data: &[u8], id: Oid) -> Result<()> {
        if sweep::renew(&self.file_of(id)).is_err() {
            let written = if data.len() <= SMALL {
                write_small(
                    &self.file_of(id),
                    &[&gix::objs::encode::loose_header(kind, data.len() as u64), data].concat(),
                )
            } else {
                sweep::note_growth(self.private_dir(), data.len());
                self.private.write_buf_with_known_id(kind, data, id.0).map(drop).map_err(Into::into)
            };
            written.context("cannot write a snapshot")?;
        }
        Ok(())
    }

    pub(super) fn write_tree(&self, tree: &gix::objs::Tree) -> Result<ObjectId> {
        let mut data = Vec::new();
        gix::objs::WriteTo::write_to(tree, &mut data)?;
        let id = self.hash(Kind::Tree, &data)?;
        self.write_private(Kind::Tree, &data, id)?;
        Ok(id.0)
    }

    /// Copies a version into the private store, out of the reach of `git gc`.
    pub fn keep(&self, version: Option<Version>) -> Result<()> {
        let Some(Version { id, .. }) = version.filter(|version| sweep::renew(&self.file_of(version.id)).is_err())
        else {
            return Ok(());
        };
        self.blob(id).map_or(Ok(()), |data| self.write_private(Kind::Blob, &data, id))
    }

    /// Notes that a blob was left out for its size, to tell it from one that was lost.
    pub(super) fn note_too_large(&self, id: Oid) -> Result<()> {
        Ok(fs::write(self.too_large_marker(id), "")?)
    }

    fn too_large_marker(&self, id: Oid) -> PathBuf {
        self.private_dir().join(format!("large-{id}"))
    }

    /// Fetches, in one step, those of some objects of the history that a partial clone left out.
    pub fn fetch(&self, ids: impl IntoIterator<Item = Oid>) {
        if let Some(promisor) = &self.promisor {
            promisor.fetch(ids.into_iter().filter(|&id| !id.0.is_empty_tree() && self.is_lost(id)).collect());
        }
    }

    /// The same for both sides of changes.
    pub fn fetch_versions<'a>(&self, changes: impl IntoIterator<Item = &'a Change>) {
        let versions = changes.into_iter().flat_map(|change| [change.before, change.after]).flatten();
        self.fetch(versions.filter(|version| version.kind != FileKind::Submodule).map(|version| version.id));
    }

    pub fn is_too_large(&self, id: Oid) -> bool {
        !self.private.contains(&id.0)
            && (self.too_large_marker(id).exists() || self.is_too_large_in_git(id))
            && !self.packed.contains(id)
    }

    fn is_too_large_in_git(&self, id: Oid) -> bool {
        self.main.try_header(&id.0).ok().flatten().is_some_and(|header| header.size > Self::MAX_BLOB)
    }

    pub fn is_lost(&self, id: Oid) -> bool {
        self.read_private(&id.0, &mut Vec::new()).is_none()
            && !self.main.exists(&id.0)
            && !self.packed.contains(id)
            && !self.too_large_marker(id).exists()
    }

    /// A file that a power cut has emptied or cut short is as good as none.
    pub(super) fn read_private(&self, id: &gix::oid, buffer: &mut Vec<u8>) -> Option<Kind> {
        Some(self.private.try_find(id, buffer).ok()??.kind)
    }

    /// `None` if it is missing, too large or no blob.
    pub fn blob(&self, id: Oid) -> Option<Vec<u8>> {
        if !self.private.contains(&id.0) && self.is_too_large_in_git(id) {
            return None;
        }
        let mut data = Vec::new();
        let blob = self.find_blob(&id.0, &mut data).ok()?.data.to_vec();
        Some(blob)
    }

    /// What a file holds; nothing if it is absent or cannot be read.
    pub fn content(&self, version: Option<Version>) -> Vec<u8> {
        version.and_then(|version| self.blob(version.id)).unwrap_or_default()
    }

    /// The tree of a commit, or the empty tree for none.
    pub fn tree_of(&self, commit: Option<Oid>) -> Result<Oid> {
        let Some(commit) = commit else { return Ok(self.empty_tree()) };
        self.tree_id(commit).inspect(|&tree| self.fetch([tree]))
    }

    pub(super) fn tree_id(&self, commit: Oid) -> Result<Oid> {
        let mut data = Vec::new();
        let mut fields =
            self.find_commit_iter(&commit.0, &mut data).with_context(|| format!("cannot read {commit}"))?;
        Ok(Oid(fields.tree_id()?))
    }

    pub fn version_at(&self, tree: Oid, path: &str) -> Result<Option<Version>> {
        Ok(self.entry_at(tree, path)?.and_then(|entry| version(entry.mode, entry.oid)))
    }

    /// The tree of a folder.
    pub fn folder_at(&self, tree: Oid, path: &str) -> Result<Option<Oid>> {
        Ok(self.entry_at(tree, path)?.filter(|entry| entry.mode.is_tree()).map(|entry| Oid(entry.oid)))
    }

    /// The files at or below `path`. The empty string is the root.
    pub fn files_below(&self, tree: Oid, path: &str) -> Result<BTreeMap<String, Version>> {
        let (tree, prefix) = match if path.is_empty() { None } else { Some(self.entry_at(tree, path)?) } {
            None => (tree, String::new()),
            Some(Some(entry)) if entry.mode.is_tree() => (Oid(entry.oid), format!("{path}/")),
            Some(entry) => {
                return Ok(entry
                    .and_then(|entry| Some((path.to_owned(), version(entry.mode, entry.oid)?)))
                    .into_iter()
                    .collect());
            }
        };
        let files = self.diff(self.empty_tree(), tree)?.into_iter();
        Ok(files.filter_map(|file| Some((format!("{prefix}{}", file.path), file.after?))).collect())
    }

    pub fn paths_below(&self, tree: Oid, path: &str) -> Result<Vec<String>> {
        Ok(self.files_below(tree, path)?.into_keys().collect())
    }

    fn entry_at(&self, tree: Oid, path: &str) -> Result<Option<gix::objs::tree::Entry>> {
        let (mut root, mut data) = (Vec::new(), Vec::new());
        let path = text::path_from_text(path);
        Ok(self.find_tree_iter(&tree.0, &mut root)?.lookup_entry(self, &mut data, path.split_str("/"))?)
    }

    /// The text of a file in a commit.
    pub fn text_at(&self, commit: Option<Oid>, path: &str) -> Result<Option<String>> {
        let version = self.version_at(self.tree_of(commit)?, path)?;
        self.fetch(version.map(|version| version.id));
        let read = |version: Version| self.blob(version.id).with_context(|| format!("cannot read {path}"));
        Ok(version.map(read).transpose()?.map(|data| text::decode(&data).into_owned()))
    }

    /// The files that differ between two trees, ordered by path.
    pub fn diff(&self, old: Oid, new: Oid) -> Result<Vec<Change>> {
        if old == new {
            return Ok(Vec::new());
        }
        let (mut old_data, mut new_data) = (Vec::new(), Vec::new());
        let (old, new) = (self.find_tree_iter(&old.0, &mut old_data)?, self.find_tree_iter(&new.0, &mut new_data)?);
        let mut recorder = gix::diff::tree::Recorder::default();
        gix::diff::tree(old, new, gix::diff::tree::State::default(), self, &mut recorder)?;
        let mut changes: Vec<Change> = recorder
            .records
            .into_iter()
            .map(|change| match change {
                TreeChange::Addition { entry_mode, oid, path, .. } => (path, None, version(entry_mode, oid)),
                TreeChange::Deletion { entry_mode, oid, path, .. } => (path, version(entry_mode, oid), None),
                TreeChange::Modification { previous_entry_mode, previous_oid, entry_mode, oid, path } => {
                    (path, version(previous_entry_mode, previous_oid), version(entry_mode, oid))
                }
            })
            .filter(|(_, before, after)| before != after)
            .map(|(path, before, after)| Change { path: text::path_to_text(path.as_ref()), before, after })
            .collect();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// Whether two trees differ in nothing that can alter a check's result.
    pub fn have_same_code(&self, a: Oid, b: Oid) -> bool {
        self.diff(a, b).is_ok_and(|changes| !changes.iter().any(|change| crate::paths::affects_checks(&change.path)))
    }

    /// `tree` with some files replaced or removed.
    pub fn edit_tree<'a>(&self, tree: Oid, files: impl IntoIterator<Item = (&'a str, Option<Version>)>) -> Result<Oid> {
        let mut files: Vec<_> = files.into_iter().collect();
        if files.is_empty() {
            return Ok(tree);
        }
        // Removals go first: a file may take the place of a directory, and the other way round.
        files.sort_by_key(|(_, version)| version.is_some());
        let root = self.find_tree(&tree.0, &mut Vec::new())?.into();
        let mut editor = gix::objs::tree::Editor::new(root, self, self.private.object_hash());
        for (path, version) in files {
            let path = text::path_from_text(path);
            match version {
                Some(version) => editor.upsert(path.split_str("/"), version.kind.entry(), version.id.0)?,
                None => editor.remove_if_leaf(path.split_str("/"))?,
            };
        }
        editor.write(|tree| self.write_tree(tree)).map(Oid)
    }
}

fn write_small(file: &Path, object: &[u8]) -> Result<()> {
    let config = zlib_rs::DeflateConfig { level: 1, window_bits: 12, mem_level: 4, ..Default::default() };
    // A small window can make noise grow by more than zlib's own bound.
    let mut room = vec![0; zlib_rs::compress_bound(object.len()) + object.len() / 8];
    let (compressed, outcome) = zlib_rs::compress_slice(&mut room, object, config);
    ensure!(outcome == zlib_rs::ReturnCode::Ok, "zlib failed: {outcome:?}");
    let mut written = tempfile::NamedTempFile::new_in(file.ancestors().nth(2).expect("it lies in the store"))?;
    io::Write::write_all(&mut written, compressed)?;
    file.parent().map(fs::create_dir);
    // Windows does not replace a file that another hook has just written and is reading.
    written.persist(file).map(drop).or_else(|failed| if file.is_file() { Ok(()) } else { Err(failed.error.into()) })
}

pub(super) fn version(mode: EntryMode, id: ObjectId) -> Option<Version> {
    Some(Version { id: Oid(id), kind: FileKind::of(mode.kind())? })
}

impl Find for Objects {
    fn try_find<'a>(&self, id: &gix::oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        if id.is_empty_tree() {
            buffer.clear();
            return Ok(Some(Data::new(buffer, Kind::Tree, id.kind())));
        }
        let mut kind = self.read_private(id, buffer);
        if kind.is_none() {
            kind = self.main.try_find(id, buffer)?.map(|data| data.kind).or_else(|| self.packed.read(id, buffer));
        }
        Ok(kind.map(|kind| Data::new(buffer, kind, id.kind())))
    }
}
