//! What git alone makes of a merge, to tell it from what was done by hand before the merge was committed.

use super::Repo;
use crate::model::Oid;

impl Repo {
    /// The tree that merging a commit's two parents gives, with markers in the files that conflict. It is written to
    /// the private store. `None` for any other commit, and before git 2.39.
    pub fn automatic_merge(&self, commit: Oid) -> Option<Oid> {
        let parents: Vec<_> = self.git.find_commit(commit.0).ok()?.parent_ids().map(|id| id.detach()).collect();
        let [ours, theirs] = parents[..] else { return None };
        // A nested repository may have come in an archive, and must not make us run its merge drivers.
        let is_own = self.objects.private_dir().starts_with(&self.location.common_dir);
        let git = is_own.then(|| self.git_in_private_store())?;
        let answer = git.args(["merge-tree", "--stdin"]).input(format!("{ours} {theirs}\n")).text().ok()?;
        answer.split('\0').nth(1)?.parse().ok()
    }
}
