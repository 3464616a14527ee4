//! Which refusals `approve --range` lifts. Pure.

use std::collections::HashMap;

use super::{range::Range, ruling::Refusal};
use crate::{model::Oid, repo::history::Credits, text};

#[derive(Default)]
pub struct RangeApprovals {
    /// Who gave each trusted approval, and the keys that it names. `None` is the user, if the roster lacks them.
    pub given: Vec<(Option<String>, Vec<String>)>,
    pub members: Vec<String>,
    /// The policy lets nobody approve their own commit.
    pub second_reviewer: bool,
    /// Under that policy, who made the commit of each refusal.
    pub credits: HashMap<Oid, Credits>,
}

impl RangeApprovals {
    /// Removes the refusals that an approval covers, and returns their keys.
    pub fn lift(&self, refusals: &mut Vec<Refusal>, range: &Range) -> Vec<String> {
        let lifted = refusals.extract_if(.., |refusal| {
            let mut naming = self.given.iter().filter(|(_, keys)| keys.iter().any(|key| refusal.key() == Some(key)));
            naming.any(|(member, _)| self.may_approve(member.as_deref(), refusal, range))
        });
        lifted.filter_map(|refusal| refusal.key().map(str::to_owned)).collect()
    }

    fn may_approve(&self, member: Option<&str>, refusal: &Refusal, range: &Range) -> bool {
        let Some(member) = member else { return !refusal.is_team_change() && !self.second_reviewer };
        let credits = commit_of(refusal, range).and_then(|commit| self.credits.get(&commit));
        let mut makers = credits.iter().flat_map(|credits| [&credits.author, &credits.committer]);
        // A team of one has nobody else who could approve its second member.
        let alone = refusal.is_team_change() && self.members.iter().all(|other| other == member);
        !self.second_reviewer || alone || makers.all(|maker| text::address(maker) != member)
    }
}

/// The commit that a refusal is for. For altered lines, that is the last to change their file.
pub(super) fn commit_of(refusal: &Refusal, range: &Range) -> Option<Oid> {
    match refusal {
        Refusal::Unaccounted { commit, .. } => Some(*commit),
        Refusal::Altered { path, .. } => {
            Some(range.commits.iter().rfind(|commit| commit.changes.iter().any(|change| change.path == *path))?.id)
        }
        _ => None,
    }
}
