//! `ci`: judges a change in a CI job. The exit status is the verdict, even if posting it to GitHub fails.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{announce, write_sarif};
use crate::{
    cli::{
        Answer,
        output::{Output, note},
    },
    error,
    error::problem,
    extras::github::{
        actions::{self, Event},
        api::{Api, Failure},
        comment,
        outcome::Outcome,
        post::{self, Check},
        project::Project,
        sarif,
    },
    gate::range::Range,
    model::{Level, Oid},
    repo::{Location, Repo},
    review::markdown::inert,
};

#[derive(clap::Args)]
pub struct Ci {
    /// Judge these commits, and post nothing [default: those of the GitHub Actions event]
    #[arg(long, value_name = "A..B")]
    range: Option<String>,
    /// The name of the branch being merged, as HEAD is detached in CI
    #[arg(long, value_name = "NAME", requires = "range")]
    branch: Option<String>,
    /// The level from which work is refused: low, medium, high or critical [default: the policy's, or high]
    #[arg(long, value_name = "L")]
    level: Option<Level>,
    /// Also write the result to this file, as SARIF 2.1.0
    #[arg(long, value_name = "F")]
    sarif: Option<PathBuf>,
    /// Do not comment on the pull request
    #[arg(long)]
    no_comment: bool,
}

impl Ci {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let location = Location::find(&std::env::current_dir()?)
            .with_context(|| problem!("this is not a git work tree"; "check the repository out in an earlier step"))?;
        let repo = Repo::open(location)?;
        let (range, head, pull) = match &self.range {
            Some(spec) => (self.named(&repo, spec), None, None),
            None => {
                let event = Event::read()?
                    .with_context(|| problem!("this is not a job of GitHub Actions"; "give --range A..B"))?;
                let proposal = event.proposal()?;
                (proposal.fetch(&repo), Some(proposal.head), event.pull_number().filter(|_| !self.no_comment))
            }
        };
        let tip = range.as_ref().ok().map(|range| range.tip);
        let outcome = range
            .and_then(|range| Outcome::in_ci(&repo, &range, self.level))
            .unwrap_or_else(|error| Outcome::broken(&error));

        let markdown = comment::body(&outcome, head.or(tip));
        warn(actions::add_to_summary(&markdown));
        let check = head.and_then(|head| publish(&repo, head, pull, &outcome, &markdown));
        if actions::is_running() && check != Some(Check::CheckRun) && !out.json {
            actions::annotations(&outcome.notices()).for_each(|command| out.say(command));
        }
        let answer = announce(out, &outcome)?;
        if let Some(file) = &self.sarif {
            write_sarif(file, &outcome, sarif::anchor(&repo, tip.or(repo.reference("HEAD")?)))?;
        }
        Ok(answer)
    }

    fn named(&self, repo: &Repo, spec: &str) -> Result<Range> {
        let mut range = Range::named(repo, spec)?;
        anyhow::ensure!(range.base.is_some(), problem!("`{spec}` names no base"; "give --range TARGET..HEAD"));
        range.branches.extend(self.branch.clone());
        Ok(range)
    }
}

fn publish(repo: &Repo, head: Oid, pull: Option<u64>, outcome: &Outcome, markdown: &str) -> Option<Check> {
    let api = warn(Project::find(repo).and_then(Api::new))?;
    let posted = pull.and_then(|pull| warn(post::comment(&api, pull, markdown)));
    warn(post::check(&api, head, outcome, markdown, posted.and_then(|posted| posted.url).as_deref()))
}

fn warn<T>(result: Result<T>) -> Option<T> {
    let explain = |error: &anyhow::Error| match Failure::Denied.caused(error) {
        true => note(format!("note: {error}, as the token may not (a fork's never may); see the job's summary")),
        false => note(format!("warning: {}", inert(&error::describe(error).replace('\n', "; ")))),
    };
    result.inspect_err(explain).ok()
}
