//! A team's roster and policy, as a commit has them. The work tree's copies never count.

use anyhow::{Context, Result};

use super::{
    config::{POLICY, Policy, Rules},
    roster::Roster,
};
use crate::{error::problem, model::Oid, repo::Repo};

pub const DIR: &str = ".foreman-team";
pub const ROSTER: &str = ".foreman-team/allowed_signers";

#[derive(Default)]
pub struct Team {
    pub roster: Option<Roster>,
    pub policy: Option<Policy>,
}

impl Team {
    pub fn at(repo: &Repo, commit: Option<Oid>) -> Result<Self> {
        let unreadable = |path: &str| {
            let commit = commit.map(Oid::short).unwrap_or_default();
            problem!("{path} in commit {commit} cannot be read"; "correct it in a new commit on that branch")
        };
        let text = |path| repo.objects.text_at(commit, path);
        Ok(Self {
            roster: text(ROSTER)?.as_deref().map(Roster::parse).transpose().with_context(|| unreadable(ROSTER))?,
            policy: text(POLICY)?.as_deref().map(Policy::parse).transpose().with_context(|| unreadable(POLICY))?,
        })
    }

    /// The main line's team, or that of `HEAD` until the main line has one. A range is judged by its base's instead.
    pub fn current(repo: &Repo) -> Result<Self> {
        let team = Self::at(repo, repo.main_line()?.map(|line| line.tip))?;
        if team.roster.is_some() || team.policy.is_some() {
            return Ok(team);
        }
        // A policy that is only proposed must not relax anything.
        Ok(Self { policy: None, ..Self::at(repo, repo.reference("HEAD")?)? })
    }

    pub fn shares_on_push(&self) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.share_on_push)
    }

    /// The policy's rules in place of the user's. Check commands stay the user's: `prove` runs them.
    pub fn rules(&self, own: &Rules) -> Rules {
        let of_policy = |policy: &Policy| Rules { checks: own.checks.clone(), ..policy.rules.clone() };
        self.policy.as_ref().map_or_else(|| own.clone(), of_policy)
    }
}
