//! Putting an outcome on GitHub: one comment that is kept up to date, and a check or a commit status.

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    actions,
    api::{self, Api, Failure, Request, User},
    comment::MARKER,
    notice::Notice,
    outcome::Outcome,
};
use crate::{model::Oid, review::markdown::inert, text};

pub const CHECK_NAME: &str = "git foreman";
const ACTIONS_BOT: &str = "github-actions[bot]";
const ANNOTATIONS_PER_REQUEST: usize = 50;
/// More would help no reader, and would spend the token's allowance of writes.
const MAX_ANNOTATIONS: usize = 1_000;

#[derive(Deserialize)]
pub struct Comment {
    id: u64,
    pub body: Option<String>,
    pub updated_at: Option<Timestamp>,
    /// Absent for a deleted account.
    user: Option<User>,
    html_url: Option<String>,
}

#[derive(Serialize)]
pub struct Posted {
    pub created: bool,
    pub url: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    CheckRun,
    CommitStatus,
}

pub fn comment(api: &Api, pull: u64, body: &str) -> Result<Posted> {
    let mut attempt = 1;
    loop {
        match upsert(api, pull, body) {
            // The comment may have been made all the same, so the next attempt looks for it first.
            Ok(Err(_)) if attempt < api::ATTEMPTS => api::back_off(attempt),
            result => return result.flatten().with_context(|| format!("cannot comment on #{pull}")),
        }
        attempt += 1;
    }
}

/// The inner error is that of a new comment that may or may not have been made.
fn upsert(api: &Api, pull: u64, body: &str) -> Result<Result<Posted>> {
    let content = json!({"body": body});
    for own in own_comments(api, pull)? {
        if own.body.as_deref() == Some(body) {
            return Ok(Ok(Posted { created: false, url: own.html_url }));
        }
        match api.call::<Value>(Request::Patch(&content), &format!("issues/comments/{}", own.id)) {
            // It was deleted meanwhile, or is the bot's and this token may not edit it.
            Err(error) if Failure::Denied.caused(&error) => {}
            edited => return edited.map(|_| Ok(Posted { created: false, url: own.html_url })),
        }
    }
    match api.call::<Value>(Request::PostOnce(&content), &thread(pull)) {
        Err(error) if Failure::Unsure.caused(&error) => Ok(Err(error)),
        made => Ok(Ok(Posted { created: true, url: made?["html_url"].as_str().map(str::to_owned) })),
    }
}

fn thread(pull: u64) -> String {
    format!("issues/{pull}/comments")
}

/// Anyone can write the marker, so it counts only from the token's own identity, or else the Actions bot.
pub fn own_comments(api: &Api, pull: u64) -> Result<Vec<Comment>> {
    fn author(comment: &Comment) -> &str {
        comment.user.as_ref().map_or("", |user| &user.login)
    }
    let mut comments: Vec<Comment> = api.list(&thread(pull))?;
    comments.retain(|comment| comment.body.iter().flat_map(|body| body.lines()).any(|line| line == MARKER));
    if comments.iter().all(|comment| author(comment) == ACTIONS_BOT) {
        return Ok(comments);
    }
    let by_an_app = |comment: &Comment| author(comment).ends_with("[bot]") && author(comment) != ACTIONS_BOT;
    let own = match api.user()? {
        None if comments.iter().any(by_an_app) => api.app()?,
        user => user,
    };
    comments.retain(|comment| author(comment) == ACTIONS_BOT || Some(author(comment)) == own.as_deref());
    comments.sort_by_key(|comment| author(comment) == ACTIONS_BOT);
    Ok(comments)
}

/// Only apps may create check runs, so a person's token sets a commit status.
pub fn check(api: &Api, head: Oid, outcome: &Outcome, summary: &str, link: Option<&str>) -> Result<Check> {
    let state = if outcome.passes() { "success" } else { "failure" };
    let annotations: Vec<Value> = outcome.notices().iter().filter_map(annotation).take(MAX_ANNOTATIONS).collect();
    let mut batches = annotations.chunks(ANNOTATIONS_PER_REQUEST);
    let output = |batch: &[Value]| json!({"title": outcome.verdict(), "summary": summary, "annotations": batch});
    let run = json!({
        "name": CHECK_NAME,
        "head_sha": head,
        "status": "completed",
        "conclusion": state,
        "output": output(batches.next().unwrap_or_default()),
    });
    match api.call::<Value>(Request::Post(&run), "check-runs") {
        Err(error) if Failure::Denied.caused(&error) => {
            let mut status = json!({"context": CHECK_NAME, "state": state, "description": outcome.verdict()});
            if let Some(link) = link.map(str::to_owned).or_else(actions::run_url) {
                status["target_url"] = link.into();
            }
            api.call::<Value>(Request::Post(&status), &format!("statuses/{head}"))
                .context("cannot create a check run or set a commit status")?;
            Ok(Check::CommitStatus)
        }
        created => {
            let id = created.context("cannot create a check run")?["id"].as_u64().unwrap_or_default();
            for batch in batches {
                api.call::<Value>(Request::Patch(&json!({"output": output(batch)})), &format!("check-runs/{id}"))
                    .context("cannot add all annotations to the check run")?;
            }
            Ok(Check::CheckRun)
        }
    }
}

fn annotation(notice: &Notice) -> Option<Value> {
    let (path, line) = notice.place.as_ref()?;
    Some(json!({
        "path": path,
        "start_line": line,
        "end_line": line,
        "annotation_level": notice.graded(["notice", "warning", "failure"]),
        "title": notice.rule,
        "message": inert(&text::clip(&notice.message, 1_000)),
    }))
}
