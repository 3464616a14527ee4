//! What git did to files between two snapshots, told apart from what was committed or resolved by hand.

use jiff::Timestamp;

use super::{origin::CLOCK_MARGIN, request::Request};
use crate::{
    model::{Change, Oid, Snapshot},
    repo::{Repo, history::Move, last_written},
};

/// The files by which git remembers a merge, rebase or cherry-pick that has stopped.
const STOPPED: [&str; 3] = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD"];

/// Where some changes come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// Git brought them in.
    Git,
    /// They were committed from the work tree.
    Commit,
    /// They are what was done to git's own result of a merge or rebase.
    Resolution,
}

pub type Changes = (Vec<Change>, Source);

/// The changes in each move of `HEAD`, in order.
pub fn of_head(repo: &Repo, previous: &Snapshot, now: &Snapshot, request: &Request) -> Vec<Changes> {
    let mut moves = repo.moves(previous.site.head, previous.reflog, now.reflog);
    if let Some(to) = now.site.head.filter(|_| moves.is_empty() && now.site.head != previous.site.head) {
        moves.push(Move { from: previous.site.head, to, authored: !request.arrival, concludes: false });
    }
    let split = |(index, step): (usize, &Move)| {
        // A commit that `git gc` has taken since explains nothing.
        let changes = repo.changes_between(step.from, Some(step.to)).unwrap_or_default();
        let concludes = step.concludes && request.may_edit;
        // The previous snapshot shows what git brought into a merge that was open by then.
        let was_open = index == 0 && !request.begins_merge;
        if (concludes && !was_open)
            || (request.picks_sides && !step.authored && repo.first_parent(step.to) == step.from)
        {
            return split_conclusion(repo, step, changes, request);
        }
        vec![(changes, if concludes || step.authored { Source::Commit } else { Source::Git })]
    };
    moves.iter().enumerate().flat_map(split).collect()
}

/// Splits the `changes` of a merge, rebase or cherry-pick that one line both began and concluded. Where git's own result
/// cannot be made again, the files that the line names are taken as edited.
fn split_conclusion(repo: &Repo, step: &Move, changes: Vec<Change>, request: &Request) -> Vec<Changes> {
    let by_merging_again = |merged| around(repo, step.from, merged, repo.objects.tree_of(Some(step.to)).ok()?);
    let (brought, resolved) = repo.automatic_merge(step.to).and_then(by_merging_again).unwrap_or_else(|| {
        let names = request.names();
        changes.into_iter().partition(|change| !names(&change.path))
    });
    vec![(brought, Source::Git), (resolved, Source::Resolution)]
}

/// What git brought into a merge that the line began and left open, and what the line then did to those files.
pub fn of_open_merge(repo: &Repo, previous: &Snapshot, now: &Snapshot, request: &Request) -> Option<Vec<Changes>> {
    let is_open = || STOPPED.iter().any(|name| repo.location.git_dir.join(name).exists());
    let merged =
        (request.begins_merge && request.may_edit && is_open()).then(|| repo.reference("AUTO_MERGE"))?.ok()??;
    // A result that is older than the previous snapshot belongs to an earlier line.
    let written = Timestamp::try_from(last_written(&repo.location.git_dir.join("AUTO_MERGE"))?).ok()?;
    let (brought, mut resolved) = around(repo, now.site.head, merged, now.tree)?;
    resolved.retain(|change| brought.binary_search_by(|other| other.path.cmp(&change.path)).is_ok());
    (written >= previous.taken - CLOCK_MARGIN).then(|| vec![(brought, Source::Git), (resolved, Source::Resolution)])
}

/// The changes from the commit `from` to the tree that git `merged`, and from that to the tree `end`.
fn around(repo: &Repo, from: Option<Oid>, merged: Oid, end: Oid) -> Option<(Vec<Change>, Vec<Change>)> {
    let brought = repo.objects.diff(repo.objects.tree_of(from).ok()?, merged).ok()?;
    Some((brought, repo.objects.diff(merged, end).ok()?))
}
