//! The pull request that the user means, and its commits in this clone.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{
    actions::Event,
    api::{Api, Request, User},
    project::{self, Project},
    url_encoded, variable,
};
use crate::{error::problem, gate::range::Range, repo::Repo, text};

#[derive(Deserialize)]
pub struct Pull {
    pub number: u64,
    /// Who opened it.
    pub user: Option<User>,
    pub head: End,
    pub base: End,
}

#[derive(Deserialize)]
pub struct End {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: String,
    repo: Option<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: Option<String>,
}

impl Pull {
    /// The one with this number, the one that CI is running for, or the open one of the current branch.
    pub fn find(api: &Api, repo: &Repo, number: Option<u64>) -> Result<Self> {
        let branch = repo.location.branch();
        let setting = |key: &str| repo.setting(&format!("branch.{}.{key}", branch.as_ref()?));
        let in_ref = |name: String| name.strip_prefix("refs/pull/")?.split('/').next()?.parse().ok();
        let number = number
            .or_else(|| Event::read().ok()??.pull_number())
            .or_else(|| in_ref(variable("GITHUB_REF")?))
            // `gh pr checkout` leaves this for a fork's branch.
            .or_else(|| in_ref(setting("merge")?));
        if let Some(number) = number {
            let pull = api.call(Request::Get, &format!("pulls/{number}"));
            return pull.with_context(|| format!("cannot read pull request #{number}"));
        }
        let name =
            branch.as_ref().with_context(|| problem!("HEAD is on no branch"; "name the pull request with --pr N"))?;
        let pushed_to =
            setting("pushRemote").or_else(|| repo.setting("remote.pushDefault")).or_else(|| setting("remote"));
        let mut remotes = project::remotes(repo)?;
        remotes.retain(|(_, project)| project.host == api.project.host);
        remotes.sort_by_key(|(remote, _)| (Some(remote) != pushed_to.as_ref(), remote != "origin"));
        let forks = remotes.iter().filter(|(remote, _)| Some(remote) == pushed_to.as_ref() || remote == "origin");
        let mut owners: Vec<&str> = forks.map(|(_, fork)| fork.owner.as_str()).chain([&*api.project.owner]).collect();
        owners.dedup();
        for owner in owners {
            let query = format!("pulls?state=open&head={owner}:{}", url_encoded(name.as_bytes()));
            let open: Vec<Self> = api.call(Request::Get, &query).context("cannot list the pull requests")?;
            if let Some(pull) = open.into_iter().next() {
                return Ok(pull);
            }
        }
        anyhow::bail!(problem!("{name} has no open pull request"; "open one, name it with --pr N, or use --print"))
    }

    pub fn number_if_from_a_fork(&self) -> Option<u64> {
        let name = |end: &End| end.repo.as_ref().and_then(|repo| repo.full_name.clone());
        name(&self.head).is_some_and(|head| Some(head) != name(&self.base)).then_some(self.number)
    }

    /// The repository under its present name: GitHub redirects reads from an old one, but writes need the new.
    pub fn home(&self, asked: &Project) -> Project {
        let name = self.base.repo.as_ref().and_then(|repo| repo.full_name.as_ref()?.split_once('/'));
        match name.filter(|(owner, name)| project::is_name(owner) && project::is_name(name)) {
            Some((owner, name)) => Project { host: asked.host.clone(), owner: owner.to_owned(), name: name.to_owned() },
            None => asked.clone(),
        }
    }

    /// From the tip of its target, as last fetched, to its head as GitHub has it.
    pub fn range(&self, repo: &Repo, project: &Project) -> Result<Range> {
        let remotes = project::remotes(repo)?;
        let remote = remotes.iter().find(|(_, other)| other == project).map_or("origin", |(remote, _)| remote);
        let missing = |what: &str, source: &str| {
            let (remote, source) = (text::shell_word(remote), text::shell_word(source));
            problem!("this clone lacks the {what} of #{}", self.number; "git fetch {remote} {source}")
        };
        let head = repo.commit(&self.head.sha).ok();
        let head = head.with_context(|| missing("head", &format!("refs/pull/{}/head", self.number)))?;
        let target = &self.base.branch;
        let bases = [format!("{remote}/{target}"), self.base.sha.clone(), target.clone()];
        let base = bases.iter().find(|base| repo.commit(base).is_ok()).with_context(|| missing("base", target))?;
        let mut range = Range::named(repo, &format!("{base}..{head}"))?;
        range.branches.insert(0, self.head.branch.clone());
        Ok(range)
    }
}
