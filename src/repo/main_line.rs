//! Remotes and their branches.
//!
//! The main line is the branch that work is merged into: a remote's default branch, or one with a usual name.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Repo;
use crate::{model::Oid, text, words};

pub const USUAL_NAMES: &str = "main master trunk";

pub struct MainLine {
    /// Without its remote's name.
    pub branch: String,
    pub tip: Oid,
}

/// A remote's answer to `git ls-remote`.
#[derive(Default)]
pub struct Listing {
    pub default_branch: Option<String>,
    pub branches: BTreeMap<String, Oid>,
}

impl Repo {
    /// The first main line of `origin`, or else of the first remote. Failing that, the local one.
    pub fn main_line(&self) -> Result<Option<MainLine>> {
        let remote = self.usual_remote();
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

    /// Notes a remote's default branch where a clone would have it. One that is noted already may be the user's choice.
    pub fn learn_default_branch(&self, remote: &str, branch: &str) {
        if self.default_branch(remote).is_none() {
            // It fails if the branch was never fetched, and the remote is then asked again next time.
            self.location.git().args(["remote", "set-head", "--", remote, branch]).bytes().ok();
        }
    }

    /// A remote's default branch, as this clone has noted it.
    pub fn default_branch(&self, remote: &str) -> Option<String> {
        let head = format!("refs/remotes/{remote}/HEAD");
        let target = match self.location.uses_reftable() {
            true => self.location.git().args(["symbolic-ref", "-q", &head]).text().ok()?,
            false => self.git.try_find_reference(&head).ok()??.target().try_name()?.as_bstr().to_string(),
        };
        target.strip_prefix(head.strip_suffix("HEAD")?).map(str::to_owned)
    }
}

impl Repo {
    pub fn remotes(&self) -> Vec<String> {
        self.git.remote_names().iter().map(ToString::to_string).collect()
    }

    /// `origin`, or else the first remote.
    pub fn usual_remote(&self) -> Option<String> {
        self.remotes().into_iter().min_by_key(|name| name != "origin")
    }

    /// Whether a remote is a folder, which takes no network to ask.
    pub fn is_on_this_machine(&self, remote: &str) -> bool {
        let url = self.setting(&format!("remote.{remote}.url")).and_then(|url| gix::Url::try_from(url).ok());
        url.is_some_and(|url| url.scheme == gix::url::Scheme::File)
    }

    /// The digest of the URL that a push to `remote` goes to. `remote` may itself be a URL.
    pub fn push_address(&self, remote: &str) -> String {
        let url = ["pushurl", "url"].iter().find_map(|key| self.setting(&format!("remote.{remote}.{key}")));
        text::short_digest([url.as_deref().unwrap_or(remote)])
    }

    /// The branches that this clone has seen at a remote.
    pub fn tracking_refs(&self, remote: &str) -> Result<BTreeMap<String, Oid>> {
        let prefix = format!("refs/remotes/{remote}/");
        let listed =
            self.location.git().args(["for-each-ref", "--format=%(objectname)%09%(refname)", &prefix]).text()?;
        let mut branches = refs_in(&listed, &prefix);
        branches.remove("HEAD");
        Ok(branches)
    }

    /// Asks the repository that a push to `remote` goes to.
    pub fn list_remote(&self, remote: &str) -> Result<Listing> {
        let url = self.setting(&format!("remote.{remote}.pushurl"));
        let question = ["ls-remote", "--symref", "--", url.as_deref().unwrap_or(remote), "HEAD", "refs/heads/*"];
        let listed = self.location.git().args(question).text()?;
        let head = listed.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        Ok(Listing { default_branch: head.map(str::to_owned), branches: refs_in(&listed, "refs/heads/") })
    }
}

/// Reads lines of an id, a tab and the name of a ref that starts with `prefix`.
pub fn refs_in(listed: &str, prefix: &str) -> BTreeMap<String, Oid> {
    let refs = listed.lines().filter_map(|line| line.split_once('\t'));
    refs.filter_map(|(id, name)| Some((name.strip_prefix(prefix)?.to_owned(), id.parse().ok()?))).collect()
}
