//! The main line is the branch that work is merged into: a remote's default branch, or one with a usual name.

use anyhow::Result;

use super::Repo;
use crate::{model::Oid, words};

pub const USUAL_NAMES: &str = "main master trunk";

pub struct MainLine {
    /// Without its remote's name.
    pub branch: String,
    pub tip: Oid,
}

impl Repo {
    /// The first main line of `origin`, or else of the first remote. Failing that, the local one.
    pub fn main_line(&self) -> Result<Option<MainLine>> {
        let remotes = self.git.remote_names();
        let remote = remotes.iter().find(|name| name.as_slice() == b"origin").or(remotes.first());
        let remote = remote.map(ToString::to_string);
        let at_remote = remote.iter().flat_map(|remote| self.main_lines(Some(remote)));
        at_remote.chain(self.main_lines(None)).next().transpose()
    }

    /// The main lines that this clone has of a remote, its default branch first. With `None`, the local ones.
    pub fn main_lines(&self, remote: Option<&str>) -> impl Iterator<Item = Result<MainLine>> {
        let prefix = remote.map_or_else(|| "refs/heads/".to_owned(), |remote| format!("refs/remotes/{remote}/"));
        self.main_line_names(remote).filter_map(move |branch| {
            self.reference(&format!("{prefix}{branch}")).map(|tip| Some(MainLine { branch, tip: tip? })).transpose()
        })
    }

    /// The names that make a branch of a remote a main line, whether or not it exists.
    pub fn main_line_names(&self, remote: Option<&str>) -> impl Iterator<Item = String> {
        remote
            .and_then(|remote| self.default_branch(remote))
            .into_iter()
            .chain(words::entries(USUAL_NAMES).map(str::to_owned))
    }

    fn default_branch(&self, remote: &str) -> Option<String> {
        let head = format!("refs/remotes/{remote}/HEAD");
        let target = match self.location.uses_reftable() {
            true => self.location.git().args(["symbolic-ref", "-q", &head]).text().ok()?,
            false => self.git.try_find_reference(&head).ok()??.target().try_name()?.as_bstr().to_string(),
        };
        target.strip_prefix(head.strip_suffix("HEAD")?).map(str::to_owned)
    }
}
