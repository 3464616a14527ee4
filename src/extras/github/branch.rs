//! The branch's card as a pull request shows it.

use anyhow::Result;

use crate::{
    gate::{Gate, Ruling, range::Range},
    judge,
    model::FileChange,
    review::Card,
    store::team::Team,
};

pub struct Branch {
    /// `None` for commits that are on no branch.
    pub name: Option<String>,
    pub card: Card,
    /// The files that have changed since the branch was approved. `None` unless an approval has lapsed.
    pub news: Option<Vec<FileChange>>,
    pub route: Route,
}

/// How a verdict reaches CI.
#[derive(PartialEq)]
pub enum Route {
    Notes,
    Packs,
    NoTeam,
}

impl Branch {
    /// The card of a range, with what its `ruling` found in the diff, and the `uncommitted` sessions of its branch.
    pub fn new(gate: &Gate, range: &Range, ruling: &Ruling, uncommitted: &[Card]) -> Result<Self> {
        let (repo, name) = (&gate.workspace.repo, range.branches.first().cloned());
        let branch = gate.branch(range.clone(), name.as_deref().unwrap_or("HEAD"))?;
        let news = branch.since_approval(&repo.objects).map(|changes| judge::files_of(&changes, &repo.objects));
        let mut card = branch.card;
        let unlisted: Vec<_> = ruling.diff_findings.iter().filter(|found| !card.findings.contains(found)).collect();
        card.findings.extend(unlisted.into_iter().cloned());
        for other in uncommitted {
            card.findings.extend_from_slice(&other.findings);
            card.settled.extend_from_slice(&other.settled);
            card.assessment.claims.extend_from_slice(&other.assessment.claims);
            card.assessment.checks.extend_from_slice(&other.assessment.checks);
        }
        card.rank();
        let route = match Team::at(repo, range.base)? {
            team if team.shares_on_push() => Route::Notes,
            team if team.roster.is_some() => Route::Packs,
            _ => Route::NoTeam,
        };
        Ok(Self { name, card, news, route })
    }
}
