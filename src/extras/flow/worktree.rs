//! The managed worktree in which a run with writers works, and the fingerprint that shows any work tree unchanged.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    error::problem,
    model::Oid,
    repo::{Location, Repo, resolved},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Worktree {
    pub path: PathBuf,
    /// The commit that it was made from.
    pub base: Oid,
}

/// `HEAD`, the index, and the files that are tracked or not ignored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub head: Option<Oid>,
    pub index: Oid,
    pub files: Oid,
}

/// A work tree at one moment. It says nothing of ignored files, or of systems outside.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observation {
    pub fingerprint: Fingerprint,
    pub changed_files: Vec<String>,
}

pub(super) fn open(root: &Path) -> Result<Repo> {
    let location = Location::find(root).filter(|found| found.root == root);
    Repo::open(location.with_context(|| {
        let path = root.display();
        if !root.join(".git").is_file() {
            return problem!("the work tree at {path} is gone"; "put it back, or start a new flow");
        }
        problem!(
            "the worktree at {path} has lost its link to this repository, which may have been moved";
            "run `git worktree repair` here; its files are intact"
        )
    })?)
}

impl Fingerprint {
    pub fn of(repo: &Repo) -> Result<Self> {
        let scan = repo.scan(false)?;
        Ok(Self { head: repo.reference("HEAD")?, index: scan.staged, files: scan.tree })
    }

    /// The parts in which it differs from another.
    pub fn drift_from(&self, other: &Self) -> String {
        let parts = [
            ("HEAD", self.head != other.head),
            ("index", self.index != other.index),
            ("files", self.files != other.files),
        ];
        parts.iter().filter(|part| part.1).map(|part| part.0).collect::<Vec<_>>().join(", ")
    }
}

impl std::fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let head = self.head.map_or_else(|| "unborn".to_owned(), Oid::short);
        write!(f, "HEAD {head}, index {}, files {}", self.index.short(), self.files.short())
    }
}

impl Observation {
    /// With the files that differ from the tree `since`.
    pub fn of(repo: &Repo, since: Oid) -> Result<Self> {
        let fingerprint = Fingerprint::of(repo)?;
        // `git gc` can have taken an old tree, which must not cost the fingerprint.
        let changes = repo.objects.diff(since, fingerprint.files).unwrap_or_default();
        Ok(Self { fingerprint, changed_files: changes.into_iter().map(|change| change.path).collect() })
    }
}

impl Worktree {
    /// Its `HEAD` is detached, so that no branch of the user's is made or moved.
    pub(super) fn create(location: &Location, flow: &str, base: Oid) -> Result<Self> {
        let project = location.root.file_name().unwrap_or_default().to_string_lossy();
        // A name of its own, so that it never meets what an earlier clone left.
        let name = format!("{project}-{flow}-{:.6}", uuid::Uuid::new_v4().simple().to_string());
        let path = resolved(&data_dir()?.join("foreman/worktrees").join(name));
        ensure!(
            !path.starts_with(&location.root) && !path.starts_with(&location.common_dir),
            problem!(
                "the worktree would lie inside the repository, at {}", path.display();
                "set XDG_DATA_HOME to a folder outside it"
            )
        );
        let add =
            location.git().args(["worktree", "add", "--quiet", "--detach"]).args([&path]).args([base.to_string()]);
        add.bytes().with_context(|| format!("cannot make a worktree at {}", path.display()))?;
        Ok(Self { path: resolved(&path), base })
    }

    pub fn observe(&self) -> Result<Observation> {
        let repo = open(&self.path)?;
        Observation::of(&repo, repo.objects.tree_of(Some(self.base))?)
    }
}

/// Where worktrees are kept. It is not `$FOREMAN_HOME`: that holds the keys, and working in it counts as tampering.
fn data_dir() -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute());
    let chosen = variable("XDG_DATA_HOME").or_else(|| variable("LOCALAPPDATA").filter(|_| cfg!(windows)));
    let default = || Some(std::env::home_dir()?.join(".local/share"));
    chosen.or_else(default).with_context(|| problem!("there is no home directory"; "set XDG_DATA_HOME"))
}
