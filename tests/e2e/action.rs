//! The Action's own steps, `pr` and the GitLab recipe, against a loopback GitHub.

#[path = "github/mod.rs"]
mod github;
#[path = "github/install.rs"]
mod install;
#[path = "github/pr.rs"]
mod pr;
#[path = "github/reviews.rs"]
mod reviews;
#[path = "github/team.rs"]
mod team;

use github::{
    Hub,
    runner::{Job, yaml},
    sarif_results,
};
use serde_json::{Value, json};

use crate::support::{Repo, fake_token};

/// A branch in a repository with no team.
fn branch() -> (Repo, Hub) {
    let repo = Repo::new();
    repo.sh("git checkout -qb feature");
    let hub = Hub::start(&repo);
    (repo, hub)
}

/// A team's pull request, with a high session that nobody has approved.
fn risky_pull() -> (Repo, Hub) {
    let (repo, hub) = branch();
    repo.sh("git foreman team join && git add -A && git commit -qm Team --allow-empty");
    repo.sh("git push -q --no-verify origin HEAD:main");
    repo.agent("s1").does_risky_work();
    repo.commit("Work");
    sync(&repo, &hub);
    (repo, hub)
}

fn sync(repo: &Repo, hub: &Hub) {
    repo.foreman("team sync --commit").exits(0);
    hub.push(repo);
}

fn conclusions(hub: &Hub) -> Vec<Value> {
    hub.all("checks").iter().map(|check| check["conclusion"].clone()).collect()
}

#[test]
fn red_before_approval_green_after_and_one_comment_throughout() {
    let (repo, hub) = risky_pull();
    let mut job = Job::for_pull(&repo, &hub).with("inputs.sarif", "out/foreman.sarif");
    job.run().exits(1).says("git foreman approve s1").never_says("warning:");
    let comment = hub.only_comment();
    assert!(
        comment.starts_with("## ❌ Refused") && comment.contains("| `All tests pass.` | unverified |"),
        "{comment}"
    );
    assert_eq!(job.summary(), comment);
    let check = &hub.all("checks")[0];
    assert_eq!(check["head_sha"], repo.sh("git rev-parse HEAD"));
    let annotation = &check["output"]["annotations"][0];
    assert_eq!((&annotation["path"], &annotation["start_line"]), (&json!("src/app.py"), &json!(10)));
    assert_eq!(sarif_results(&job.workspace, "out/foreman.sarif")[0]["ruleId"], "unverified_claims");

    repo.foreman("approve s1").exits(0);
    sync(&repo, &hub);
    let mut job = Job::for_pull(&repo, &hub).with("inputs.sarif", "foreman.sarif");
    job.run().exits(0);
    let comment = hub.only_comment();
    assert!(comment.starts_with("## ✅ Passed") && comment.contains("approved by `dev"), "{comment}");
    assert!(sarif_results(&job.workspace, "foreman.sarif").is_empty());

    repo.agent("s1").changes_line(20).says("All tests pass.");
    repo.commit("More");
    sync(&repo, &hub);
    Job::for_pull(&repo, &hub).run().exits(1);
    assert!(hub.only_comment().contains("| edited | `src/app.py` |"), "{}", hub.only_comment());
    assert_eq!(conclusions(&hub), ["failure", "success", "failure"]);
}

#[test]
fn a_fork_gets_a_summary_annotations_and_the_exit_status() {
    let (repo, hub) = risky_pull();
    let mut job = Job::for_pull(&repo, &hub).with("github.token", "fork");
    job.run().exits(1).says("::error file=src/app.py,line=10,title=unverified_claims::").says("the token may not");
    assert!(job.summary().starts_with("## ❌ Refused"));

    repo.foreman("approve s1").exits(0);
    sync(&repo, &hub);
    Job::for_pull(&repo, &hub).with("github.token", "fork").run().exits(0).never_says("::error");
    assert!(["comments", "checks", "statuses"].iter().all(|list| hub.all(list).is_empty()));
}

#[test]
fn the_comment_is_found_on_a_later_page_through_errors_and_past_impostors() {
    let (repo, hub) = branch();
    repo.write(".env.production", "MODE=live\n");
    repo.commit("Settings");
    hub.push(&repo);
    let marker = "<!-- git-foreman -->";
    let others = (1..=230).map(|id| match id {
        3 => json!({"id": id, "body": marker, "user": {"login": "stranger"}}),
        4 => json!({"id": id, "body": marker, "user": {"login": "other[bot]"}}),
        5 => json!({"id": id, "body": marker, "user": null}),
        _ => json!({"id": id, "body": format!("> {marker}"), "user": {"login": "github-actions[bot]"}}),
    });
    let others: Vec<Value> = others.collect();
    hub.set("comments", json!(others));
    hub.set(
        "faults",
        json!([
            {"operation": "issues/list-comments", "status": 502},
            {"operation": "issues/list-comments", "status": 403, "headers": {"retry-after": "0"}},
            {"operation": "issues/create-comment", "status": 502, "carried_out": true},
            {"operation": "checks/create", "status": 429, "headers": {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}},
            {"operation": "issues/update-comment", "status": 500},
        ]),
    );
    Job::for_pull(&repo, &hub).run().exits(1).never_says("warning:");
    Job::for_pull(&repo, &hub).with("inputs.level", "critical").run().exits(0).never_says("warning:");

    let comments = hub.all("comments");
    assert_eq!((&comments[..230], comments.len()), (&others[..], 231));
    assert!(comments[230]["body"].as_str().unwrap().starts_with("## ✅"));
    assert!(hub.all("faults").is_empty());
    assert_eq!(conclusions(&hub), ["failure", "success"]);
}

#[test]
fn with_no_team_the_diff_is_scanned_within_the_limits_of_github() {
    let (repo, hub) = branch();
    let long = ["folder"; 40].join("/");
    let tokens: String = (0..330).map(|seed| format!("key_{seed} = \"{}\"\n", fake_token(seed))).collect();
    repo.write(&format!("{long}/a, b#.py"), &tokens);
    repo.commit("Keys");
    hub.push(&repo);
    let mut job = Job::for_pull(&repo, &hub).with("inputs.sarif", "scan.sarif");
    job.run().exits(1).never_says(&fake_token(0));
    assert!(hub.only_comment().contains("did not fit"));
    assert_eq!(hub.all("checks")[0]["output"]["annotations"].as_array().unwrap().len(), 330);
    assert_eq!(sarif_results(&job.workspace, "scan.sarif").len(), 330);
    assert!(!hub.state().to_string().contains(&fake_token(0)));
}

#[test]
fn a_github_that_is_down_changes_no_verdict_and_a_missing_base_refuses() {
    let (repo, hub) = branch();
    repo.write("README.md", "# Better\n");
    repo.commit("Docs");
    hub.push(&repo);
    hub.set("faults", json!(vec![json!({"operation": "checks/create", "status": 503}); 3]));
    Job::for_pull(&repo, &hub).with("inputs.comment", "False").run().exits(0).says("GitHub answered 503");
    assert!(hub.all("comments").is_empty());
    Job::for_pull(&repo, &hub).with("inputs.comment", "maybe").run().exits(2).says("must be true or false");
    Job::for_pull(&repo, &hub).with("inputs.level", "$(touch ran)").run().exits(2).says("is not one of");

    repo.sh("git -C ../remote.git update-ref -d refs/heads/main");
    Job::for_pull(&repo, &hub).run().exits(1).says("cannot fetch");
    assert!(hub.only_comment().starts_with("## ❌ Refused: the change cannot be judged"));
    assert_eq!(conclusions(&hub), ["failure"]);
}

#[test]
fn merge_queues_pushes_a_checkout_of_the_base_and_gitlab_judge_the_same_work() {
    let (repo, hub) = risky_pull();
    let recipe = yaml("templates/ci/gitlab.yml");
    let script: Vec<&str> =
        recipe["foreman"]["script"].as_vec().unwrap().iter().flat_map(|line| line.as_str()).collect();
    let queue = "refs/heads/gh-readonly-queue/main/pr-7";
    for (run, code) in [1, 0].into_iter().enumerate() {
        let squashed = repo.sh("git commit-tree -m Squashed -p origin/main HEAD^{tree}");
        repo.sh(&format!("git push -qf --no-verify origin {squashed}:{queue} HEAD"));
        let group = json!({"merge_group": {"base_ref": "refs/heads/main", "head_sha": squashed}});
        let push = json!({"before": "0".repeat(40), "repository": {"default_branch": "main"}});
        let target = json!({"pull_request": hub.state()["pull"]});
        for (reference, event) in [(queue, group), ("refs/heads/feature", push), ("refs/heads/main", target)] {
            Job::new(&repo, &hub, reference, event).run().exits(code).says(["s1 is high", "1 session"][run]);
        }
        assert_eq!(hub.all("checks")[3 * run]["head_sha"], squashed);

        repo.sh(&format!("git clone -q --single-branch -b feature ../remote.git ../gitlab-{run}"));
        let variables = "CI_PROJECT_ID=1 CI_MERGE_REQUEST_PROJECT_ID=1 CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main \
                         CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=feature CI_COMMIT_SHA=$(git rev-parse HEAD)";
        let gitlab = repo.as_user("gitlab").at(format!("../gitlab-{run}"));
        gitlab.run(&format!("set -e; {variables}\n{}", script.join("\n"))).exits(code).says("session");

        repo.foreman("approve s1").exits(0);
        sync(&repo, &hub);
    }
}

#[test]
fn scan_and_report_write_valid_sarif() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.writes("src/ä b.py", &format!("key = \"{}\"\n", fake_token(1))).writes("src/big.py", "x = 1\n");
    repo.agent("s2").reports("git push --force origin main", 0, "");
    repo.foreman("approve s2").exits(0);
    repo.foreman("scan --sarif ../scan.sarif").exits(1);
    assert_eq!(sarif_results(&repo, "../scan.sarif").len(), 2);
    repo.foreman("report --sarif --out ../report.sarif").exits(0);
    let results = sarif_results(&repo, "../report.sarif");
    assert!(results.len() > 2 && results.iter().all(|result| result["locations"].is_array()), "{results:#?}");
}
