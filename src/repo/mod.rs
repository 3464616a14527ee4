//! A git repository, with a private object store beside its own.

mod file;
pub mod folders;
pub mod git;
pub mod history;
mod incremental;
#[cfg(unix)]
mod listing;
mod location;
pub mod main_line;
mod merge;
mod nested;
pub mod notes;
mod objects;
mod packed;
#[cfg(unix)]
mod poll;
mod promisor;
mod scan;
mod sparse;
mod stat_cache;
pub mod sweep;
mod tips;
mod tracked;
pub mod watcher;

use std::{
    cell::Cell,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

pub use file::StoredFile;
pub use incremental::ScanMode;
pub use location::{Location, files_in, resolved, slashed};
pub use objects::Objects;
pub use scan::Scan;
pub use stat_cache::{Stamp, last_changed, last_written};

use crate::model::{Oid, Site};

/// The setting through which git starts our filter.
pub const FILTER_PROCESS: &str = "filter.foreman.process";

impl Location {
    /// Where everything local is kept. No ref points into it, so no push can send it.
    pub fn private_dir(&self) -> PathBuf {
        self.common_dir.join("foreman")
    }
}

pub struct Repo {
    pub location: Location,
    pub objects: Objects,
    git: gix::Repository,
    /// How often the index was asked about one path.
    lookups: Cell<u8>,
}

impl Repo {
    pub fn open(location: Location) -> Result<Self> {
        let private_dir = location.private_dir();
        Self::with_store(location, &private_dir)
    }

    /// Keeps snapshots in the `objects` folder of `dir`, which may lie outside the repository.
    pub fn with_store(location: Location, dir: &Path) -> Result<Self> {
        Self::with_options(location, dir, gix::open::Options::default())
    }

    fn with_options(location: Location, dir: &Path, options: gix::open::Options) -> Result<Self> {
        // A snapshot must not stop at mixed line endings, nor pay to verify the index that git just wrote.
        let options = options.config_overrides(["core.safecrlf=false", "index.skipHash=true"]);
        let mut git = gix::open_opts(&location.root, options)
            .with_context(|| format!("cannot open the repository at {}", location.root.display()))?;
        // Our own filter alters nothing, so a snapshot does without it.
        if git.config_snapshot().string(FILTER_PROCESS).is_some() {
            git.config_snapshot_mut().remove_section("filter", "foreman");
        }
        let objects = Objects::new(&git, dir.join("objects"));
        Ok(Self { location, objects, git, lookups: Cell::new(0) })
    }

    /// What a full reference name, or `HEAD`, points at.
    pub fn reference(&self, name: &str) -> Result<Option<Oid>> {
        if self.location.uses_reftable() {
            return Ok(self.commit(name).ok());
        }
        if name == "HEAD" {
            return Ok(self.git.head()?.id().map(|id| Oid(id.detach())));
        }
        let found = self.git.try_find_reference(name).with_context(|| format!("cannot read {name}"))?;
        Ok(found.and_then(|reference| reference.try_id().map(|id| Oid(id.detach()))))
    }

    /// The commit that a user's revision names.
    pub fn commit(&self, revision: &str) -> Result<Oid> {
        let wanted = format!("{revision}^{{commit}}");
        self.location.git().args(["rev-parse", "-q", "--verify", "--end-of-options", &wanted]).text()?.parse()
    }

    pub fn site(&self) -> Result<Site> {
        Ok(Site { root: slashed(&self.location.root), branch: self.location.branch(), head: self.reference("HEAD")? })
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        self.git.config_snapshot().string(key).map(|value| value.to_string())
    }

    /// The user as git knows them: "Name <address>".
    pub fn identity(&self) -> String {
        match self.git.author().and_then(Result::ok) {
            Some(author) => format!("{} <{}>", author.name, author.email),
            None => "unknown".to_owned(),
        }
    }
}
