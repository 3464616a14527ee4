//! Since when a pull request's findings have been before its reviewers, by GitHub's clock.
//!
//! The findings are posted with their [`Mark`]: in the comment, and in an annotation of the job, which is all that a
//! fork's token can leave. A review's own commit would not do, as GitHub moves it to the new head after a force push.

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{
    api::Api,
    comment::SHOWN,
    forge_review::Mark,
    post::{self, CHECK_NAME},
};
use crate::model::Oid;

const ANNOTATION: &str = "A review on GitHub counts for these findings from here on. Their mark is ";
/// How many failed jobs of one commit are searched, latest first.
const MAX_JOBS: usize = 30;

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    conclusion: Option<String>,
    completed_at: Option<Timestamp>,
    app: Value,
    output: Value,
}

/// The comment is rewritten in place, so each version hands on the time of the first that had the mark.
pub fn in_comment(api: &Api, pull: u64, mark: &Mark) -> Result<Option<Timestamp>> {
    let since = |comment: &post::Comment| {
        let line = comment.body.as_ref()?.lines().find_map(|line| line.strip_prefix(SHOWN))?;
        let mut words = line.split_whitespace();
        words.next().filter(|posted| mark.is_covered_by(posted))?;
        words.next().and_then(|handed_on| handed_on.parse().ok()).or(comment.updated_at)
    };
    Ok(post::own_comments(api, pull)?.iter().filter_map(since).min())
}

/// The workflow command that leaves the mark on this job.
pub fn annotation(mark: &Mark) -> String {
    format!("::notice title={CHECK_NAME}::{ANNOTATION}{mark}")
}

/// When the first job that refused this commit with the mark ended, and so showed its summary.
pub fn in_job(api: &Api, head: Oid, mark: &Mark) -> Result<Option<Timestamp>> {
    let listed = api.list_under("check_runs", &format!("commits/{head}/check-runs?filter=all"));
    let mut jobs: Vec<CheckRun> = listed.context("cannot list the earlier jobs, which takes `checks: read`")?;
    jobs.retain(|job| {
        job.app["slug"] == "github-actions"
            && job.name != CHECK_NAME
            && job.conclusion.as_deref() == Some("failure")
            && job.output["annotations_count"] != 0
    });
    jobs.sort_by_key(|job| job.completed_at);
    for job in &jobs[jobs.len().saturating_sub(MAX_JOBS)..] {
        let annotations: Vec<Value> = api.list(&format!("check-runs/{}/annotations", job.id))?;
        let mut marks = annotations.iter().filter_map(|found| found["message"].as_str()?.strip_prefix(ANNOTATION));
        if marks.any(|posted| mark.is_covered_by(posted)) {
            return Ok(job.completed_at);
        }
    }
    Ok(None)
}
