//! Reads a pull request's reviews, and lets an approval that counts excuse what it can.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{
    actions::{self, Proposal},
    api::{Api, Failure, Request, User},
    forge_review::{ForgeReview, Mark, Reason, Stance},
    outcome::{Outcome, cause_of, has_team},
    project::is_name,
    pull::Pull,
    shown,
};
use crate::{gate::range::Range, model::Oid, repo::Repo, store::team::Team, text};

/// Each changed file's path, and its version before and after.
type NetDiff = BTreeSet<[String; 3]>;

#[derive(Deserialize)]
struct Review {
    /// Absent for a deleted account.
    user: Option<User>,
    state: String,
    /// Absent while the review is a draft.
    submitted_at: Option<Timestamp>,
    commit_id: Option<String>,
}

/// Whether reviews on GitHub count for a range. A team's policy decides, and only without a team what was `asked`.
pub fn are_counted(repo: &Repo, range: &Range, asked: bool) -> Result<bool> {
    if !has_team(repo, range)? {
        return Ok(asked);
    }
    Ok(Team::at(repo, range.base)?.policy.is_some_and(|policy| policy.forge_reviews))
}

/// Applies a pull request's reviews to the outcome of its `range`. If they cannot be read, none counts.
pub fn apply(api: &Api, repo: &Repo, pull: &Pull, range: &Range, outcome: &mut Outcome) {
    let concerns = outcome.concerns();
    if concerns.is_empty() {
        return;
    }
    let mut review = ForgeReview::default();
    let read = net_diff(repo, range, range.tip).and_then(|diff| {
        let content = text::short_digest(diff.iter().flatten());
        let mark = &*review.mark.insert(Mark::new(content, &concerns));
        review.shown_since = shown::in_comment(api, pull.number, mark)?;
        let stances = stances(api, repo, pull, range, &diff)?;
        let could_count = |stance: &&Stance| stance.approves && stance.barred.is_none() && stance.is_on_this_content();
        let latest = stances.iter().filter(could_count).map(|stance| stance.at).max();
        if latest.is_some_and(|latest| review.shown_since.is_none_or(|shown| latest <= shown)) {
            review.shown_since = shown::in_job(api, range.tip, mark)?.into_iter().chain(review.shown_since).min();
        }
        Ok(stances)
    });
    match read {
        Ok(stances) => review.weigh(&stances),
        Err(error) => review.unreadable = Some(cause_of(&error)),
    }
    if !review.approved_by.is_empty() {
        review.excused = concerns;
    }
    outcome.reviewed(review);
}

/// Excuses in a merge queue's commit what is excused in the pull requests that it holds.
pub fn apply_in_queue(
    api: &Api,
    repo: &Repo,
    range: &Range,
    judge: impl Fn(&Range) -> Result<Outcome>,
    outcome: &mut Outcome,
) -> Result<()> {
    if outcome.concerns().is_empty() {
        return Ok(());
    }
    let mut joint = ForgeReview::default();
    for number in actions::queued_pulls(repo, range)? {
        let pull: Pull = api.call(Request::Get, &format!("pulls/{number}"))?;
        let own_range = Proposal::of(&pull)?.fetch(repo)?;
        let mut own = judge(&own_range)?;
        apply(api, repo, &pull, &own_range, &mut own);
        let Some(review) = own.review else { continue };
        joint.approved_by.extend(review.approved_by);
        joint.not_counted.extend(review.not_counted);
        joint.excused.extend(review.excused);
        joint.unreadable = joint.unreadable.or(review.unreadable);
    }
    joint.approved_by.sort();
    joint.approved_by.dedup();
    outcome.reviewed(joint);
    Ok(())
}

/// The net diff that a pull request has with this head.
fn net_diff(repo: &Repo, range: &Range, head: Oid) -> Result<NetDiff> {
    let fork = range.base.and_then(|base| repo.merge_base(&[base, head]));
    let files = repo.changes_between(fork, Some(head))?.into_iter().map(|change| {
        let [before, after] = [change.before, change.after].map(|side| side.map(String::from).unwrap_or_default());
        [change.path, before, after]
    });
    Ok(files.collect())
}

fn stances(api: &Api, repo: &Repo, pull: &Pull, range: &Range, diff: &NetDiff) -> Result<Vec<Stance>> {
    // They come oldest first. A mere comment changes no verdict, and a dismissal brings back no earlier one.
    let mut last_words = BTreeMap::new();
    for Review { user, state, submitted_at, commit_id } in api.list(&format!("pulls/{}/reviews", pull.number))? {
        let (Some(user), Some(at)) = (user, submitted_at) else { continue };
        match state.as_str() {
            "APPROVED" | "CHANGES_REQUESTED" => {
                last_words.insert(user.login.clone(), (user, state == "APPROVED", at, commit_id))
            }
            "DISMISSED" => last_words.remove(&user.login),
            _ => None,
        };
    }
    if !last_words.values().any(|(_, approves, ..)| *approves) {
        return Ok(Vec::new());
    }
    let authors = authors(api, pull)?;
    let mut stances = Vec::new();
    for (user, approves, at, commit) in last_words.into_values() {
        let barred = if user.kind != "User" {
            Some(Reason::Bot)
        } else if authors.contains(&user.login) {
            Some(Reason::Author)
        } else {
            (!may_write(api, &user.login)?).then_some(Reason::NoWriteAccess)
        };
        let commit = commit.and_then(|commit| commit.parse().ok()).filter(|_| approves && barred.is_none());
        let commit = commit.filter(|&commit| repo.has_commit(commit) || actions::fetch_commit(repo, commit));
        let changed = commit.map(|commit| net_diff(repo, range, commit)).transpose()?.map(|approved| {
            let paths: BTreeSet<&String> = approved.symmetric_difference(diff).map(|[path, ..]| path).collect();
            paths.into_iter().cloned().collect()
        });
        stances.push(Stance { reviewer: user.login, approves, at, barred, changed });
    }
    Ok(stances)
}

/// Whoever opened the pull request or wrote one of its commits. A merge, as by "Update branch", writes nothing.
fn authors(api: &Api, pull: &Pull) -> Result<BTreeSet<String>> {
    let commits: Vec<Value> = api.list(&format!("pulls/{}/commits", pull.number))?;
    let written = commits.iter().filter(|commit| commit["parents"][1].is_null());
    let writers = written.filter_map(|commit| commit["author"]["login"].as_str());
    Ok(writers.chain(pull.user.as_ref().map(|user| user.login.as_str())).map(str::to_owned).collect())
}

/// A review's `author_association` cannot tell this, as a member or a collaborator may only have read access.
fn may_write(api: &Api, login: &str) -> Result<bool> {
    if !is_name(login) {
        return Ok(false);
    }
    match api.call::<Value>(Request::Get, &format!("collaborators/{login}/permission")) {
        Err(error) if Failure::Denied.caused(&error) => Ok(false),
        reply => Ok(matches!(reply?["permission"].as_str(), Some("admin" | "write"))),
    }
}
