//! Finding a repository without opening it, which is all that the cheapest hooks need.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::git::Git;
use crate::error::problem;

/// One work tree of a repository. All paths are canonical.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
}

impl Location {
    /// The work tree that holds `path`, which need not exist.
    pub fn find(path: &Path) -> Option<Self> {
        let dir = path.ancestors().find(|dir| dir.is_dir())?;
        let (git_dir, root) = gix::discover::upwards(dir).ok()?.0.into_repository_and_work_tree_directories();
        let git_dir = dunce::canonicalize(git_dir).ok()?;
        let common_dir = match gix::discover::path::from_plain_file(&git_dir.join("commondir")) {
            Some(relative) => dunce::canonicalize(git_dir.join(relative.ok()?)).ok()?,
            None => git_dir.clone(),
        };
        Some(Self { root: dunce::canonicalize(root?).ok()?, git_dir, common_dir })
    }

    /// The work tree that the user is in.
    pub fn here() -> Result<Self> {
        Self::find(&std::env::current_dir()?).with_context(
            || problem!("this is not a git work tree"; "change to a repository, or try `git foreman demo`"),
        )
    }

    /// The repository's other work trees that are still there.
    pub fn other_work_trees(&self) -> Vec<Self> {
        let linked = files_in(&self.common_dir.join("worktrees"))
            .filter_map(|dir| Some(dir.join(gix::discover::path::from_plain_file(&dir.join("gitdir"))?.ok()?)));
        let roots = linked.chain([self.common_dir.clone()]).filter(|git| git.exists());
        let found = roots.filter_map(|git| Self::find(git.parent()?));
        found.filter(|other| other.common_dir == self.common_dir && other.root != self.root).collect()
    }

    /// A name for files that belong to this work tree.
    pub fn id(&self) -> String {
        crate::text::short_digest([self.root.to_string_lossy()])
    }

    pub fn git(&self) -> Git {
        Git::new(&self.root)
    }

    /// gix cannot read or write the references of such a repository, and does not say so.
    pub fn uses_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }

    /// `None` if `HEAD` is detached. During a rebase it is the branch being rebased.
    pub fn branch(&self) -> Option<String> {
        let read = |name: &str| fs::read_to_string(self.git_dir.join(name)).ok();
        let head = if self.uses_reftable() {
            self.git().args(["symbolic-ref", "-q", "HEAD"]).text().ok()
        } else {
            read("HEAD").and_then(|head| Some(head.strip_prefix("ref: ")?.to_owned()))
        };
        let name = head.or_else(|| read("rebase-merge/head-name")).or_else(|| read("rebase-apply/head-name"))?;
        Some(name.trim_end().strip_prefix("refs/heads/")?.to_owned())
    }

    /// `path` from the root, if it lies in this work tree. It must be [`resolved`].
    pub fn relative(&self, path: &Path) -> Option<String> {
        let relative = gix::path::into_bstr(path.strip_prefix(&self.root).ok()?).ok()?;
        Some(crate::text::path_to_text(&gix::path::to_unix_separators_on_windows(relative)))
    }

    pub fn absolute(&self, path: &str) -> Result<PathBuf> {
        Ok(self.root.join(gix::path::from_bstring(crate::text::path_from_text(path))?))
    }
}

/// `path` with links followed as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    path.ancestors()
        .find_map(|known| {
            let mut full = dunce::canonicalize(known).ok()?;
            for part in path.strip_prefix(known).ok()?.components() {
                if part == std::path::Component::ParentDir {
                    full.pop();
                } else {
                    full.push(part);
                }
            }
            Some(full)
        })
        .unwrap_or_else(|| path.to_owned())
}

/// What a folder holds: nothing, if it cannot be read.
pub fn files_in(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// An absolute path as journals and the shell reader write it.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
