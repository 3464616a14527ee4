//! The commits at the tips of branches and in the stash.

use std::{collections::BTreeMap, fs};

use anyhow::Result;

use super::Repo;
use crate::model::Oid;

impl Repo {
    /// The tip of each local branch.
    pub fn branch_tips(&self) -> Result<BTreeMap<String, Oid>> {
        if self.location.uses_reftable() {
            let format = "--format=%(objectname) %(refname:lstrip=2)";
            let listing = self.location.git().args(["for-each-ref", format, "refs/heads"]).text()?;
            let tips = listing.lines().filter_map(|line| line.split_once(' '));
            return tips.map(|(tip, name)| Ok((name.to_owned(), tip.parse()?))).collect();
        }
        let references = self.git.references()?;
        let tip = |branch: gix::Reference| Some((branch.name().shorten().to_string(), Oid(branch.try_id()?.detach())));
        Ok(references.local_branches()?.flatten().filter_map(tip).collect())
    }

    /// The remote-tracking reference of a branch that was pushed under its own name.
    pub fn counterpart(&self, branch: &str) -> Option<String> {
        let setting = |key: &str| self.setting(&format!("branch.{branch}.{key}"));
        let remote = setting("remote").filter(|_| setting("merge") == Some(format!("refs/heads/{branch}")))?;
        Some(format!("refs/remotes/{remote}/{branch}"))
    }

    pub fn stashes(&self) -> Vec<Oid> {
        if self.location.uses_reftable() {
            let listing = self.location.git().args(["rev-list", "--walk-reflogs", "refs/stash", "--"]).text();
            return listing.unwrap_or_default().lines().filter_map(|id| id.parse().ok()).collect();
        }
        let log = fs::read(self.location.common_dir.join("logs/refs/stash")).unwrap_or_default();
        gix::refs::file::log::iter::forward(&log).flatten().map(|line| Oid(line.new_oid())).collect()
    }

    /// If no reference leads to `tip` any more, the commit that its own commits start from. That is `None` for a root.
    pub fn base_of_unreachable(&self, tip: Oid) -> Result<Option<Option<Oid>>> {
        let alone = ["rev-list", "--first-parent", &tip.to_string(), "--not", "--all", "--"];
        let listing = self.location.git().args(alone).text()?;
        listing.lines().next_back().map(|oldest| Ok(self.first_parent(oldest.parse()?))).transpose()
    }
}
