//! Single files of the work tree, read as git would commit them and written as git would check them out.

use std::{
    fs,
    io::{self, Read, Seek},
    path::Path,
};

use anyhow::{Context, Result};
use gix::{
    filter::{Pipeline, plumbing::pipeline::convert::ToGitOutcome},
    index::{State, entry::Mode},
    objs::Kind,
    worktree::stack::state::{attributes, ignore},
};

use super::{Location, Objects, Repo};
use crate::{
    model::{FileKind, Oid, Version},
    text,
};

/// What a path of the work tree holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StoredFile {
    /// Git would not commit it, so it was not read.
    Ignored,
    File(Option<Version>),
}

impl Repo {
    /// Stores one file. Its cost does not depend on the size of the repository, as the index is read only where
    /// the answer needs it.
    pub fn store_file(&self, path: &str) -> Result<StoredFile> {
        if let Some((holder, folder, rest)) = self.holder_of(path) {
            return if self.is_excluded(folder, true)? { Ok(StoredFile::Ignored) } else { holder.store_file(rest) };
        }
        if self.is_excluded(path, false)? {
            return Ok(StoredFile::Ignored);
        }
        let empty = State::new(self.git.object_hash());
        Ok(StoredFile::File(self.read_file(&mut self.filters(&empty)?, path, None)?))
    }

    /// Stores reported text as the content of `path`.
    pub fn store_content(&self, path: &str, content: &[u8]) -> Result<Version> {
        let empty = State::new(self.git.object_hash());
        let clean = self.clean(&mut self.filters(&empty)?, path, content.to_vec())?;
        Ok(Version { id: self.objects.write_blob(&clean)?, kind: FileKind::Plain })
    }

    pub fn is_ignored(&self, path: &str) -> Result<bool> {
        self.is_ignored_as(path, false)
    }

    pub fn is_folder_ignored(&self, path: &str) -> Result<bool> {
        self.is_ignored_as(path, true)
    }

    /// Inside a nested repository, its own rules apply.
    fn is_ignored_as(&self, path: &str, is_folder: bool) -> Result<bool> {
        match self.holder_of(path) {
            Some((holder, folder, rest)) => {
                Ok(self.is_excluded(folder, true)? || holder.is_ignored_as(rest, is_folder)?)
            }
            None => self.is_excluded(path, is_folder),
        }
    }

    fn is_excluded(&self, path: &str, is_folder: bool) -> Result<bool> {
        if path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
            return Ok(true);
        }
        let (bytes, mut excludes) = (text::path_from_text(path), self.excludes(&State::new(self.git.object_hash()))?);
        Ok(excludes.at_entry(bytes.as_ref() as &gix::bstr::BStr, is_folder.then_some(Mode::DIR))?.is_excluded()
            && self.with_index_of(path, |index| index.entry_range(bytes.as_ref()).is_none())?)
    }

    pub(super) fn excludes(&self, index: &State) -> Result<gix::AttributeStack<'_>> {
        Ok(self.git.excludes(index, None, ignore::Source::WorktreeThenIdMappingIfNotSkipped)?)
    }

    pub(super) fn filters(&self, index: &State) -> Result<Pipeline<'_>> {
        let stack = self.git.attributes_only(index, attributes::Source::WorktreeThenIdMapping)?;
        Ok(Pipeline::new(&self.git, stack.detach())?)
    }

    /// Reads and stores a file, unless it turns out to be the `known` blob.
    pub(super) fn read_file(&self, filters: &mut Pipeline, path: &str, known: Option<Oid>) -> Result<Option<Version>> {
        let full = self.location.absolute(path)?;
        let metadata = match fs::symlink_metadata(&full) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            other => other.with_context(|| format!("cannot read {path}"))?,
        };
        if metadata.is_dir() {
            return self.nested_head(&full);
        }
        let (data, kind) = if metadata.is_symlink() {
            (gix::path::into_bstr(fs::read_link(&full)?)?.to_vec(), FileKind::Symlink)
        } else if metadata.is_file() {
            let kind = if gix_fs::is_executable(&metadata) { FileKind::Executable } else { FileKind::Plain };
            let mut file = match fs::File::open(&full) {
                // Git could not add it either, and a build may remove its files during a scan.
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => {
                    return Ok(known.map(|id| Version { id, kind }));
                }
                other => other.with_context(|| format!("cannot read {path}"))?,
            };
            if metadata.len() > Objects::MAX_BLOB {
                match self.lfs_pointer(filters, path, &file)? {
                    Some(pointer) => (pointer, kind),
                    None => return Ok(Some(Version { id: self.hash_large(&mut file, metadata.len())?, kind })),
                }
            } else {
                let mut data = Vec::with_capacity(metadata.len() as usize);
                file.read_to_end(&mut data)?;
                (self.clean(filters, path, data)?, kind)
            }
        } else {
            return Ok(None);
        };
        let id = self.objects.hash(Kind::Blob, &data)?;
        if known != Some(id) {
            self.objects.write_private(Kind::Blob, &data, id)?;
        }
        Ok(Some(Version { id, kind }))
    }

    fn clean(&self, filters: &mut Pipeline, path: &str, data: Vec<u8>) -> Result<Vec<u8>> {
        let relative = gix::path::from_bstring(text::path_from_text(path))?;
        let mut convert = |index: &State| match filters.convert_to_git(data.as_slice(), &relative, index)? {
            ToGitOutcome::Unchanged(_) => anyhow::Ok(None),
            mut outcome => {
                let mut converted = Vec::new();
                outcome.read_to_end(&mut converted)?;
                Ok(Some(converted))
            }
        };
        // Whether git converts line endings depends on those of the staged version.
        let converted = if data.contains(&b'\r') {
            self.with_index_of(path, convert)?
        } else {
            convert(&State::new(self.git.object_hash()))
        };
        Ok(converted?.unwrap_or(data))
    }

    /// What Git LFS commits in the place of a large file. Any other filter's output could be as large as the file.
    fn lfs_pointer(&self, filters: &mut Pipeline, path: &str, file: &fs::File) -> Result<Option<Vec<u8>>> {
        let relative = gix::path::from_bstring(text::path_from_text(path))?;
        let attribute = || self.location.git().args(["check-attr", "filter", "--"]).args([&relative]).text();
        if self.setting("filter.lfs.clean").is_none() || !attribute()?.ends_with(": filter: lfs") {
            return Ok(None);
        }
        let (empty, mut pointer) = (State::new(self.git.object_hash()), Vec::new());
        filters.convert_to_git(file, &relative, &empty)?.take(Objects::MAX_BLOB).read_to_end(&mut pointer)?;
        Ok(((pointer.len() as u64) < Objects::MAX_BLOB).then_some(pointer))
    }

    fn hash_large(&self, file: &mut fs::File, size: u64) -> Result<Oid> {
        file.rewind()?;
        let (mut progress, interrupt) = (gix::progress::Discard, false.into());
        let id = Oid(gix::objs::compute_stream_hash(
            self.git.object_hash(),
            Kind::Blob,
            file,
            size,
            &mut progress,
            &interrupt,
        )?);
        self.objects.note_too_large(id)?;
        Ok(id)
    }

    /// A repository inside the work tree is committed as its `HEAD`.
    fn nested_head(&self, dir: &Path) -> Result<Option<Version>> {
        let Some(nested) = Location::find(dir).filter(|nested| nested.root == dir) else { return Ok(None) };
        let head = Repo::open(nested).and_then(|nested| nested.reference("HEAD")).unwrap_or_default();
        let head = head.filter(|head| head.0.kind() == self.git.object_hash());
        Ok(head.map(|id| Version { id, kind: FileKind::Submodule }))
    }

    /// Writes the files of `tree` below `dir`, through the repository's filters. Other files and the index are left alone.
    pub fn check_out(&self, tree: Oid, dir: &Path) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let git = || {
            self.location
                .git()
                .env("GIT_INDEX_FILE", scratch.path().join("index"))
                .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.objects.private_dir())
                .args(["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"])
        };
        git().args(["read-tree", &tree.to_string()]).bytes()?;
        git().args(["checkout-index", "--all", "--force", &format!("--prefix={}/", super::slashed(dir))]).bytes()?;
        Ok(())
    }
}
