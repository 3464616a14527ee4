//! The temporary repository in which the tests run. It can be switched from one tree to another.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
    time::SystemTime,
};

use anyhow::{Context, Result};
use gix::bstr::ByteSlice;

use super::{
    packages::{self, Copier},
    relocate::Relocation,
};
use crate::{
    error::problem,
    lines,
    model::{FileKind, Nested, Oid, Site, Version},
    paths,
    repo::{Repo, git::Git, resolved, slashed},
    text,
};

/// A larger file is data, in which no path is changed.
const MAX_RELOCATED: u64 = 1 << 20;

pub struct Copy<'a> {
    repo: &'a Repo,
    /// Holds the copy, and the files that its runs share with us. It is removed with this value.
    _scratch: tempfile::TempDir,
    pub scratch: PathBuf,
    pub dir: PathBuf,
    pub relocation: Relocation,
    /// The folders of installed packages.
    pub packages: BTreeSet<String>,
    /// The work tree's other ignored files and folders, which the copy lacks.
    pub lacking: Vec<String>,
    /// Each file as we wrote it, with its time, by which a test's own writes show.
    written: BTreeMap<String, (Version, Option<SystemTime>)>,
}

impl<'a> Copy<'a> {
    /// A repository with the same history and no remote. It has no files yet.
    pub fn new(repo: &'a Repo, site: &Site, tree: Oid, nested: &BTreeMap<String, Nested>) -> Result<Self> {
        let root = &repo.location.root;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let temporary = builder.prefix("git-foreman-prove-").tempdir()?;
        let scratch = resolved(temporary.path());
        let dir = scratch.join("copy").join(root.file_name().unwrap_or("code".as_ref()));
        let clone = ["clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--"];
        Git::new(&scratch).args(clone).args([&repo.location.common_dir, &dir]).bytes()?;

        let files = repo.objects.files_below(tree, "")?;
        let ignored = repo.scan(true)?.ignored;
        let links = files.iter().filter(|(_, version)| version.kind == FileKind::Symlink).map(|(path, _)| path);
        let outward = links.filter(|link| !resolved(&root.join(link)).starts_with(root));
        let candidates: Vec<&str> = ignored.iter().chain(outward).map(String::as_str).collect();
        let has_files = |folder: &str| repo.objects.folder_at(tree, folder).is_ok_and(|found| found.is_some());
        let packages: BTreeSet<String> =
            packages::among(root, &candidates, has_files).into_iter().map(str::to_owned).collect();
        let mut relocation = Relocation::new(root, &dir);
        for folder in &packages {
            let source = resolved(&root.join(folder));
            if !source.starts_with(root) {
                relocation.add(source, dir.join(folder));
            }
        }
        let is_lacking = |path: &String| {
            !paths::is_byproduct(path) && !packages.iter().any(|folder| Path::new(path).starts_with(folder))
        };
        let lacking = ignored.iter().filter(|path| is_lacking(path)).cloned().collect();
        let written = BTreeMap::new();
        let copy = Self { repo, _scratch: temporary, scratch, dir, relocation, packages, lacking, written };
        copy.set_up_git(site, nested)?;
        copy.check_out_nested(nested)?;
        Ok(copy)
    }

    fn git(&self, args: &[&str]) -> Result<()> {
        let quietly = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=.git/hooks"];
        Git::new(&self.dir).args(quietly).args(args).bytes().map(drop)
    }

    fn set_up_git(&self, site: &Site, nested: &BTreeMap<String, Nested>) -> Result<()> {
        let git_dir = self.dir.join(".git");
        let stores = [self.repo.location.common_dir.join("objects"), self.repo.objects.private_dir().to_owned()];
        let stores: String = stores.iter().filter(|it| it.exists()).map(|it| slashed(it) + "\n").collect();
        fs::write(git_dir.join("objects/info/alternates"), stores)?;
        let kept = self.packages.iter().chain(nested.keys());
        fs::create_dir_all(git_dir.join("info"))?;
        fs::write(
            git_dir.join("info/exclude"),
            kept.map(|it| format!("/{}\n", globset::escape(it))).collect::<String>(),
        )?;
        // A test that pushes must not reach the real repository.
        self.git(&["config", "--remove-section", "remote.origin"])?;
        let branch = format!("refs/heads/{}", site.branch.as_deref().unwrap_or("detached"));
        self.git(&["symbolic-ref", "HEAD", &branch])?;
        // The commit may have been rewritten and collected since. Few tests need it.
        site.head.map(|head| self.git(&["update-ref", "HEAD", &head.to_string()]));
        Ok(())
    }

    /// Fills in the submodules and other nested repositories, as the snapshot found them.
    fn check_out_nested(&self, nested: &BTreeMap<String, Nested>) -> Result<()> {
        for (folder, found) in nested {
            let lacking = || problem!("cannot rebuild {folder}, which belongs to another repository"; "git submodule update --init");
            let inner = self.repo.nested(folder).with_context(lacking)?;
            inner.check_out(found.tree, &self.place(folder)).with_context(lacking)?;
        }
        Ok(())
    }

    pub fn copy_packages(&self, cancel: &AtomicBool) -> Result<()> {
        let mut copier = Copier { relocation: &self.relocation, cancel, bytes: 0 };
        for folder in &self.packages {
            let place = self.place(folder);
            place.parent().map(fs::create_dir_all).transpose()?;
            let source = resolved(&self.repo.location.absolute(folder)?);
            copier.copy(&source, &place).with_context(|| format!("cannot copy {folder}"))?;
        }
        Ok(())
    }

    fn place(&self, path: &str) -> PathBuf {
        self.dir.join(text::path_from_text(path).to_path_lossy())
    }

    /// Makes the files those of `tree`. Ignored ones stay, so that a build need not start over.
    pub fn switch(&mut self, tree: Oid) -> Result<()> {
        let objects = &self.repo.objects;
        let mut files = objects.files_below(tree, "")?;
        files.retain(|path, version| version.kind != FileKind::Submodule && !self.packages.contains(path));
        for (path, (version, time)) in std::mem::take(&mut self.written) {
            let place = self.place(&path);
            if files.get(&path) == Some(&version) && modified(&place) == time {
                files.remove(&path);
                self.written.insert(path, (version, time));
            } else if place.parent().is_some_and(|folder| resolved(folder).starts_with(&self.dir)) {
                fs::remove_file(place).ok();
            }
        }
        let missing =
            objects.edit_tree(objects.empty_tree(), files.iter().map(|(path, it)| (path.as_str(), Some(*it))))?;
        self.repo.check_out(missing, &self.dir).context("cannot rebuild the code")?;
        for (path, version) in files {
            self.relocate(&path, version)?;
            let time = modified(&self.place(&path));
            self.written.insert(path, (version, time));
        }
        self.git(&["read-tree", &tree.to_string()])?;
        self.git(&["clean", "--force", "-d", "--quiet"])
    }

    /// Makes a link or a text that leads to the work tree lead to the copy.
    fn relocate(&self, path: &str, version: Version) -> Result<()> {
        let (place, root) = (self.place(path), &self.repo.location.root);
        if version.kind == FileKind::Symlink {
            let Ok(target) = fs::read_link(&place) else { return Ok(()) };
            if target.is_absolute() || !resolved(&place).starts_with(&self.dir) {
                fs::remove_file(&place)?;
                gix_fs::symlink::create(&packages::link_target(&root.join(path), &target, &self.relocation), &place)?;
            }
            return Ok(());
        }
        // In source, a root such as `/app` is more often a route than a path.
        let is_ambiguous = root.components().count() < 3 && paths::is_source(path);
        if !is_ambiguous
            && fs::metadata(&place).is_ok_and(|found| found.len() <= MAX_RELOCATED)
            && let text = fs::read(&place)?
            && let Some(moved) = self.relocation.bytes(&text).filter(|_| !lines::is_binary(&text))
        {
            fs::write(&place, moved)?;
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        &self.repo.location.root
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.written.keys().map(String::as_str)
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(file).and_then(|found| found.modified()).ok()
}
