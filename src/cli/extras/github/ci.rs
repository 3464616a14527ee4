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
        api::{Api, Failure, Request},
        comment,
        outcome::Outcome,
        post::{self, Check},
        project::Project,
        pull::Pull,
        reviews, sarif, shown,
    },
    gate::range::Range,
    model::{Level, Oid},
    repo::{Location, Repo, git},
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
    /// Where the target branch has no team, let an approving review on GitHub accept the findings
    #[arg(long, conflicts_with = "range")]
    forge_reviews: bool,
}

impl Ci {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let location = Location::find(&std::env::current_dir()?)
            .with_context(|| problem!("this is not a git work tree"; "check the repository out in an earlier step"))?;
        let repo = Repo::open(location)?;
        let mut event = self.range.is_none().then(event).transpose()?;
        let api = event.as_ref().and_then(|_| warn(Project::find(&repo).and_then(Api::new)));
        let mut comments = !self.no_comment;
        if let (Some(api), Some(Event { pull_request: Some(pull), .. })) = (&api, &mut event)
            && actions::is_repeat()
            && let Some(now) = warn(api.call::<Pull>(Request::Get, &format!("pulls/{}", pull.number)))
        {
            // It must not pass on a target that the pull request no longer has, or speak for a later push.
            comments &= now.head.sha == pull.head.sha;
            pull.base = now.base;
        }
        let proposal = event.as_ref().map(Event::proposal).transpose()?;
        let head = proposal.as_ref().map(|proposal| proposal.head);
        let range = git::require_version().and_then(|()| match &proposal {
            Some(proposal) => proposal.fetch(&repo),
            None => self.named(&repo, self.range.as_deref().unwrap_or_default()),
        });
        let tip = range.as_ref().ok().map(|range| range.tip);
        let outcome = range
            .and_then(|range| self.judge(&repo, &range, api.as_ref().zip(event.as_ref())))
            .unwrap_or_else(|error| Outcome::broken(&error));

        let markdown = comment::body(&outcome, head.or(tip));
        warn(actions::add_to_summary(&markdown));
        let pull = event.and_then(|event| event.pull_number()).filter(|_| comments);
        let check = api.zip(head).and_then(|(api, head)| publish(&api, head, pull, &outcome, &markdown));
        if actions::is_running() && !out.json {
            // The mark comes first, as the runner keeps only the first ten notices.
            let mark = outcome.review.as_ref().filter(|_| !outcome.passes()).and_then(|review| review.mark.as_ref());
            mark.into_iter().for_each(|mark| out.say(shown::annotation(mark)));
            if check != Some(Check::CheckRun) {
                actions::annotations(&outcome.notices()).for_each(|command| out.say(command));
            }
        }
        let answer = announce(out, &outcome)?;
        if let Some(file) = &self.sarif {
            write_sarif(file, &outcome, sarif::anchor(&repo, tip.or(repo.reference("HEAD")?)))?;
        }
        Ok(answer)
    }

    fn judge(&self, repo: &Repo, range: &Range, github: Option<(&Api, &Event)>) -> Result<Outcome> {
        let judge = |range: &Range| Outcome::in_ci(repo, range, self.level);
        let mut outcome = judge(range)?;
        outcome.fork_pull = github.and_then(|(_, event)| event.pull_request.as_ref()?.number_if_from_a_fork());
        if let Some((api, event)) = github
            && reviews::are_counted(repo, range, self.forge_reviews)?
        {
            if let Some(pull) = &event.pull_request {
                reviews::apply(api, repo, pull, range, &mut outcome);
            } else if event.merge_group.is_some() {
                warn(reviews::apply_in_queue(api, repo, range, judge, &mut outcome));
            }
        }
        Ok(outcome)
    }

    fn named(&self, repo: &Repo, spec: &str) -> Result<Range> {
        let mut range = Range::named(repo, spec)?;
        anyhow::ensure!(range.base.is_some(), problem!("`{spec}` names no base"; "give --range TARGET..HEAD"));
        range.branches.splice(..0, self.branch.clone());
        Ok(range)
    }
}

fn event() -> Result<Event> {
    Event::read()?.with_context(|| problem!("this is not a job of GitHub Actions"; "give --range A..B"))
}

fn publish(api: &Api, head: Oid, pull: Option<u64>, outcome: &Outcome, markdown: &str) -> Option<Check> {
    let posted = pull.and_then(|pull| warn(post::comment(api, pull, markdown)));
    warn(post::check(api, head, outcome, markdown, posted.and_then(|posted| posted.url).as_deref()))
}

fn warn<T>(result: Result<T>) -> Option<T> {
    let explain = |error: &anyhow::Error| match Failure::Denied.caused(error) {
        true => note(format!("note: {error}, as the token may not (a fork's never may); see the job's summary")),
        false => note(format!("warning: {}", inert(&error::describe(error).replace('\n', "; ")))),
    };
    result.inspect_err(explain).ok()
}
