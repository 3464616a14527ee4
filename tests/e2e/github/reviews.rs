//! When a review on GitHub counts, and what it excuses.

use serde_json::json;

use super::{Hub, Job, branch, github::workflows::Workflows, sync};
use crate::support::{Repo, fake_token};

/// A pull request that changes a sensitive file, in a repository with no team.
fn sensitive_pull() -> (Repo, Hub) {
    let (repo, hub) = branch();
    repo.write(".npmrc", "fund=false\n");
    repo.commit("Settings");
    hub.push(&repo);
    (repo, hub)
}

/// A team's pull request with a high session, whose records travel in packs.
fn team_pull(policy: &str) -> (Repo, Hub) {
    let (repo, hub) = branch();
    repo.sh("git foreman team join");
    repo.write(".foreman-team/policy.json", policy);
    repo.sh("git add -A && git commit -qm Team && git push -q --no-verify origin HEAD:main");
    repo.agent("s1").does_risky_work();
    repo.commit("Work");
    sync(&repo, &hub);
    (repo, hub)
}

/// Moves the main line on by a file that the pull request does not touch.
fn main_moves_on(repo: &Repo) {
    repo.sh("git checkout -q main && echo x >>NOTES && git add NOTES && git commit -qm Notes");
    repo.sh("git push -q --no-verify origin main && git checkout -q feature");
}

#[test]
fn only_a_writer_who_is_no_author_and_has_seen_the_findings_can_approve() {
    let (repo, hub) = sensitive_pull();
    let ci = Workflows { repo: &repo, hub: &hub, token: "actions" };
    hub.review("ana", "APPROVED");
    ci.on_push().exits(1).says("ana does not count: it was given before these findings were posted");
    hub.set("commits", json!([{"author": {"login": "ben"}}, {"author": {"login": "ana"}, "parents": [{}, {}]}]));
    for login in ["dev", "ben", "reader", "stranger", "helper[bot]"] {
        hub.review(login, "APPROVED");
    }
    let log =
        ci.on_review("submitted").exits(1).says("ana does not count").says("helper[bot] does not count: it is a bot's");
    let log = log.says("dev does not count: they opened").says("ben does not count: they opened");
    log.says("reader does not count: GitHub does not say").says("stranger does not count: GitHub does not say");

    ci.review("ana", "APPROVED").exits(0).says("Approved on GitHub by ana.");
    assert!(ci.is_green() && hub.only_comment().starts_with("## ✅"), "{}", hub.only_comment());
    Job::for_pull(&repo, &hub).with("inputs.comment", "false").run().exits(1).never_says("ana");
    hub.set("faults", json!(vec![json!({"operation": "pulls/list-reviews", "status": 500}); 3]));
    ci.on_push().exits(1).says("The reviews on GitHub could not be read");
    ci.on_push().exits(0);
}

#[test]
fn an_approval_ends_with_a_dismissal_or_a_request_for_changes() {
    let (repo, hub) = sensitive_pull();
    let ci = Workflows { repo: &repo, hub: &hub, token: "actions" };
    ci.on_push().exits(1);
    hub.review("ana", "APPROVED");
    hub.review("ana", "COMMENTED");
    ci.review("stranger", "CHANGES_REQUESTED").exits(0);
    ci.review("ben", "CHANGES_REQUESTED").exits(1).says("a reviewer has asked for changes since");
    ci.review("ana", "APPROVED").exits(0);
    assert!(ci.is_green());
    hub.amend_review("state", "DISMISSED");
    ci.on_review("dismissed").exits(1);
    assert_eq!(hub.all("jobs").last().unwrap()["conclusion"], "failure");
    hub.review("ben", "APPROVED");
    ci.review("ben", "CHANGES_REQUESTED").exits(1);
}

#[test]
fn an_approval_follows_its_content_through_a_rebase_and_a_queue_and_no_further() {
    let (repo, hub) = sensitive_pull();
    let ci = Workflows { repo: &repo, hub: &hub, token: "actions" };
    let queue = || {
        let squashed = repo.sh("git commit-tree -m Squashed -p origin/main HEAD^{tree}");
        let name = "refs/heads/gh-readonly-queue/main/pr-7-abc";
        repo.sh(&format!("git push -qf --no-verify origin {squashed}:{name}"));
        let event = json!({"merge_group": {"base_ref": "refs/heads/main", "head_sha": squashed}});
        Job::new(&repo, &hub, name, event).with("inputs.forge_reviews", "true").run()
    };
    ci.on_push().exits(1);
    queue().exits(1);
    hub.review("ana", "APPROVED");
    main_moves_on(&repo);
    repo.sh("git rebase -q main");
    hub.push(&repo);
    ci.on_push().exits(0);
    queue().exits(0).says("Approved on GitHub by ana.");

    repo.write("README.md", "# More\n");
    repo.commit("More");
    hub.push(&repo);
    ci.on_push().exits(1).says("the pull request has changed since");
    hub.amend_review("commit_id", &repo.sh("git rev-parse HEAD"));
    ci.on_push().exits(1).says("before these findings were posted");
}

#[test]
fn a_new_target_is_judged_anew_even_by_an_old_job() {
    let (repo, hub) = sensitive_pull();
    let ci = Workflows { repo: &repo, hub: &hub, token: "actions" };
    repo.sh("git push -q --no-verify origin HEAD:refs/heads/stack");
    repo.write("README.md", "# More\n");
    repo.commit("More");
    hub.push(&repo);
    let mut stacked = hub.state()["pull"].clone();
    stacked["base"]["ref"] = "stack".into();
    let mut old = Job::new(&repo, &hub, "refs/pull/7/merge", json!({"pull_request": stacked}));
    old.run().exits(0);
    ci.gate("pull_request", "edited", 1).exits(1);
    old.workspace = old.workspace.with_env("GITHUB_RUN_ATTEMPT", "2");
    old.run().exits(1);
}

#[test]
fn a_forks_findings_count_as_posted_once_its_job_has_shown_them() {
    let (repo, hub) = sensitive_pull();
    let ci = Workflows { repo: &repo, hub: &hub, token: "fork" };
    hub.review("ana", "APPROVED");
    ci.on_push().exits(1);
    ci.on_review("submitted").exits(1).says("before these findings were posted");
    ci.review("ana", "APPROVED").exits(0);
    assert!(ci.is_green() && hub.all("comments").is_empty());
}

#[test]
fn in_a_team_the_policy_of_the_target_decides() {
    let (repo, hub) = team_pull("{}");
    let ci = Workflows { repo: &repo, hub: &hub, token: "actions" };
    ci.on_push().exits(1);
    ci.review("ana", "APPROVED").exits(1).never_says("ana");
}

#[test]
fn a_flag_a_secret_and_a_change_of_the_team_are_not_excused() {
    let (repo, hub) = team_pull(r#"{"forge_reviews": true}"#);
    let ci = Workflows { repo: &repo, hub: &hub, token: "actions" };
    ci.on_push().exits(1);
    ci.review("ana", "APPROVED").exits(0);
    let person = repo.with_env("GH_TOKEN", "person").with_env("GITHUB_API_URL", &hub.api());
    person.with_env("GH_REPO", "acme/app").foreman("pr --pr 7").exits(0).says("Passed");

    repo.agent("s2").changes_line(20);
    repo.agent("s3").writes("src/key.py", &format!("key = \"{}\"\n", fake_token(1)));
    repo.write("src/other_key.py", &format!("key = \"{}\"\n", fake_token(2)));
    repo.write(".foreman-team/policy.json", r#"{"forge_reviews": true, "level": "critical"}"#);
    repo.commit("More");
    repo.foreman("flag s2 -m No").exits(0);
    sync(&repo, &hub);
    ci.on_push().exits(1).says("s1 is");
    let log = ci.review("ana", "APPROVED").exits(1).says("Approved on GitHub by ana.").never_says("s1 is");
    log.says("s2 is flagged").says("s3 is critical").says("other_key.py").says("changes .foreman-team/policy.json");
}
