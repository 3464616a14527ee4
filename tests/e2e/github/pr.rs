//! `pr` on a developer's machine.

use serde_json::json;

use super::{Hub, branch};
use crate::support::{Repo, make_executable};

/// A solo developer's pull request, whose `upstream` remote is on the loopback GitHub. `gh` has no login.
fn pull() -> (Repo, Hub) {
    let (repo, hub) = branch();
    repo.agent("s1").does_risky_work();
    repo.commit("Work");
    hub.push(&repo);
    repo.sh(&format!("git remote add upstream {}/acme/app.git", hub.url));
    gh_answers(&repo, "exit 1");
    (repo.with_env("GITHUB_API_URL", &hub.api()), hub)
}

fn gh_answers(repo: &Repo, script: &str) {
    repo.write("../bin/gh", &format!("#!/bin/sh\n{script}\n"));
    make_executable(&repo.beside("bin/gh"));
}

#[test]
fn a_person_keeps_one_comment_and_sets_a_commit_status() {
    let (repo, hub) = pull();
    gh_answers(&repo, &format!("[ \"$*\" = 'auth token --hostname {}' ] && echo person", &hub.url["http://".len()..]));
    repo.foreman("pr").exits(0).says("Refused").says("Commented on #7, and set a commit status");
    repo.foreman("approve s1").exits(0);
    // What is not pushed is no part of the pull request.
    repo.agent("s2").changes_line(20).says("All tests pass.");
    repo.commit("Not pushed");
    let posted = repo.with_env("GH_ENTERPRISE_TOKEN", "person").foreman("pr --pr 7 --json").exits(0).json();
    assert_eq!((&posted["pass"], &posted["comment"]["created"]), (&json!(true), &json!(false)));
    assert!(hub.only_comment().starts_with("## ✅") && !hub.only_comment().contains("`s2`"));
    let statuses: Vec<_> = hub.all("statuses").iter().map(|status| json!([status["sha"], status["state"]])).collect();
    let pushed = repo.sh("git rev-parse HEAD~");
    assert_eq!(statuses, [json!([pushed, "failure"]), json!([pushed, "success"])]);
}

#[test]
fn an_app_finds_its_own_comment_again() {
    let (repo, hub) = pull();
    let repo = repo.with_env("GH_TOKEN", "app").with_env("GITHUB_TOKEN", "fork");
    repo.foreman("pr").exits(0).says("created a check run");
    repo.foreman("flag s1 -m No").exits(0);
    repo.foreman("pr").exits(0).says("Updated the comment");
    assert!(hub.only_comment().contains("is flagged by `dev`: `No`"));
}

#[test]
fn each_failure_names_its_cause_and_a_way_forward() {
    let (anonymous, hub) = pull();
    anonymous.foreman("pr").exits(2).says("there is no token").says("gh auth login");
    anonymous.with_env("GH_TOKEN", "expired").foreman("pr").exits(2).says("401").says("renew").never_says("expired");
    anonymous.with_env("GH_TOKEN", "fork").foreman("pr").exits(2).says("cannot comment on #7").says("403");
    let repo = anonymous.with_env("GH_TOKEN", "person");
    repo.foreman("pr --pr 8").exits(2).says("cannot read pull request #8");
    let used_up = json!({"x-ratelimit-remaining": "0", "x-ratelimit-reset": "99999999999"});
    hub.set("faults", json!([{"operation": "pulls/list", "status": 403, "headers": used_up}]));
    repo.foreman("pr").exits(2).says("rate limit is used up");
    repo.sh("git checkout -qb other");
    repo.foreman("pr").exits(2).says("other has no open pull request");
    let mut pull = hub.state()["pull"].clone();
    pull["head"]["sha"] = "1".repeat(40).into();
    hub.set("pull", pull);
    repo.foreman("pr --pr 7").exits(2).says("git fetch upstream refs/pull/7/head");
    assert!(hub.all("comments").is_empty());
}

#[test]
fn a_redirect_to_another_host_does_not_get_the_token() {
    let (repo, hub) = pull();
    let other = Repo::unborn("");
    let elsewhere = Hub::start(&other);
    let location = format!("{}/repos/acme/app/pulls/7", elsewhere.api());
    hub.set("faults", json!([{"operation": "pulls/get", "status": 301, "headers": {"location": location}}]));
    repo.with_env("GH_TOKEN", "person").foreman("pr --pr 7").exits(2).says("Bad credentials");
}
