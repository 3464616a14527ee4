//! GitHub's runner: the event that started a job, the commits that it is about, and the job's log and summary.

use std::{fs, io::Write};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{git_with_token, notice::Notice, pull::Pull, variable};
use crate::{error::problem, gate::range::Range, model::Oid, repo::Repo, review::markdown::inert, text};

/// The runner shows ten annotations of each kind for a step.
const MAX_ANNOTATIONS: usize = 30;
const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];

#[derive(Deserialize)]
pub struct Event {
    pub pull_request: Option<Pull>,
    pub merge_group: Option<MergeGroup>,
    /// A comment on a pull request comes with it as an issue.
    issue: Option<Issue>,
    /// Where a pushed branch was.
    before: Option<String>,
    repository: Option<Repository>,
}

#[derive(Deserialize)]
pub struct MergeGroup {
    base_ref: String,
    head_sha: String,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    pull_request: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Repository {
    default_branch: Option<String>,
}

/// A change that CI is asked about.
pub struct Proposal {
    base: Base,
    pub head: Oid,
    branch: Option<String>,
}

enum Base {
    /// The tip of this branch as it is now: an event's own base may be days old, and its keys since revoked.
    Branch(String),
    Commit(Oid),
}

impl Event {
    /// `None` outside GitHub Actions.
    pub fn read() -> Result<Option<Self>> {
        let Some(file) = variable("GITHUB_EVENT_PATH") else { return Ok(None) };
        let event = fs::read(&file).map_err(anyhow::Error::from);
        event.and_then(|bytes| Ok(serde_json::from_str(&text::decode(&bytes))?)).context("cannot read the job's event")
    }

    pub fn pull_number(&self) -> Option<u64> {
        let commented = self.issue.as_ref().filter(|issue| issue.pull_request.is_some()).map(|issue| issue.number);
        self.pull_request.as_ref().map(|pull| pull.number).or(commented)
    }

    /// A pull request is judged at its own head, whether the job checked out that, the merge ref or the base.
    pub fn proposal(&self) -> Result<Proposal> {
        if let Some(pull) = &self.pull_request {
            return Proposal::of(pull);
        }
        if let Some(group) = &self.merge_group {
            let base = Base::Branch(group.base_ref.trim_start_matches("refs/heads/").to_owned());
            return Ok(Proposal { base, head: group.head_sha.parse()?, branch: None });
        }
        let unknown =
            || problem!("this event names no change to judge"; "run the job on pull_request, merge_group or push");
        let before: Oid = self.before.as_ref().with_context(unknown)?.parse()?;
        let main_line = self.repository.as_ref().and_then(|repo| repo.default_branch.clone()).with_context(unknown)?;
        let branch = variable("GITHUB_REF").and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        let onto_main_line = branch.as_ref() == Some(&main_line) && !before.0.is_null();
        let base = if onto_main_line { Base::Commit(before) } else { Base::Branch(main_line) };
        Ok(Proposal { base, head: variable("GITHUB_SHA").with_context(unknown)?.parse()?, branch })
    }
}

impl Proposal {
    pub fn of(Pull { head, base, .. }: &Pull) -> Result<Self> {
        Ok(Self { base: Base::Branch(base.branch.clone()), head: head.sha.parse()?, branch: Some(head.branch.clone()) })
    }

    /// Fetches what a CI checkout lacks. It checks nothing out.
    pub fn fetch(&self, repo: &Repo) -> Result<Range> {
        let (source, base, shown) = match &self.base {
            Base::Branch(name) => {
                let tracking = format!("refs/remotes/origin/{name}");
                (format!("+refs/heads/{name}:{tracking}"), tracking, format!("origin/{name}"))
            }
            Base::Commit(id) => (id.to_string(), id.to_string(), id.short()),
        };
        git_with_token(repo)
            .args(FETCH)
            .args(repo.location.common_dir.join("shallow").exists().then_some("--unshallow"))
            .args(["origin", &source, &self.head.to_string()])
            .bytes()
            .with_context(
                || problem!("cannot fetch the change and its base"; "give the job the permission `contents: read`"),
            )?;
        let mut range = Range::named(repo, &format!("{base}..{}", self.head))?;
        range.spelled = format!("{shown}..{}", self.head.short());
        range.branches.splice(..0, self.branch.clone());
        Ok(range)
    }
}

/// Whether a job could fetch a commit that no branch need hold any more. A person's clone is left as it is.
pub fn fetch_commit(repo: &Repo, commit: Oid) -> bool {
    is_running() && git_with_token(repo).args(FETCH).args(["origin", &commit.to_string()]).bytes().is_ok()
}

/// The pull requests in a merge queue's range. The queue has a branch for each, named `…/pr-NUMBER-COMMIT`.
pub fn queued_pulls(repo: &Repo, range: &Range) -> Result<Vec<u64>> {
    let branches = git_with_token(repo).args(["ls-remote", "origin", "refs/heads/gh-readonly-queue/*"]).text()?;
    let number = |line: &str| {
        let (tip, name) = line.split_once('\t')?;
        range.commits.iter().find(|commit| commit.id.to_string() == tip)?;
        name.rsplit_once("/pr-")?.1.split('-').next()?.parse().ok()
    };
    Ok(branches.lines().filter_map(number).collect())
}

/// Whether this job is a repeat, which is given its first attempt's event however old that is.
pub fn is_repeat() -> bool {
    variable("GITHUB_RUN_ATTEMPT").is_some_and(|attempt| attempt != "1")
}

pub fn is_running() -> bool {
    variable("GITHUB_ACTIONS").is_some()
}

pub fn run_url() -> Option<String> {
    let [server, repository, run] = ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].map(variable);
    Some(format!("{}/{}/actions/runs/{}", server?, repository?, run?))
}

pub fn add_to_summary(markdown: &str) -> Result<()> {
    let Some(file) = variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let summary = fs::File::options().append(true).create(true).open(file);
    summary.and_then(|mut summary| summary.write_all(markdown.as_bytes())).context("cannot write the step summary")
}

/// Workflow commands, which annotate lines with no need of a token.
pub fn annotations(notices: &[Notice]) -> impl Iterator<Item = String> {
    let data = |text: &str| inert(text).replace('%', "%25");
    let property = move |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    notices.iter().take(MAX_ANNOTATIONS).map(move |notice| {
        let place = notice.place.as_ref().map(|(path, line)| format!("file={},line={line},", property(path)));
        let kind = notice.graded(["notice", "warning", "error"]);
        format!("::{kind} {}title={}::{}", place.unwrap_or_default(), notice.rule, data(&notice.message))
    })
}
