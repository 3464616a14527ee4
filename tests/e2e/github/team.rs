//! Two people take an agent's risky change through a flag, a fix and one approval to a green check.

use super::{Hub, github::workflows::Workflows};
use crate::support::Repo;

const MIGRATION: &str = "migrations/0001_orders.sql";

/// The author's clone and the reviewer's, of a team whose main line has the workflow and asks for a second reviewer.
fn two_people() -> (Repo, Repo, Hub) {
    let dev = Repo::new();
    dev.write(MIGRATION, "CREATE TABLE orders (id int);\n");
    dev.sh("git foreman init --agent claude --workflow acme/foreman && git foreman team join");
    dev.commit("Team");
    dev.sh("git push -q --no-verify origin main && git clone -q ../remote.git ../ana");
    let ana = dev.as_user("ana").at("../ana");
    ana.sh("git foreman init --agent claude && git foreman team join");
    let policy = r#"{"share_on_push": true, "forge_reviews": true, "require_second_reviewer": true}"#;
    ana.write(".foreman-team/policy.json", policy);
    ana.commit("Join");
    ana.sh("git push -q --no-verify origin main");
    dev.sh("git pull -q --ff-only && git foreman config share_titles true && git switch -qc feature");
    let hub = Hub::start(&dev);
    let ana = ana.with_env("GH_REPO", "acme/app").with_env("GITHUB_API_URL", &hub.api()).with_env("GH_TOKEN", "person");
    (dev, ana, hub)
}

/// Commits as Claude Code does. From a fork, whose records stay behind, only this says that an agent was at work.
fn commit(dev: &Repo, subject: &str) {
    dev.commit(&format!("{subject}\n\nCo-Authored-By: Claude <noreply@anthropic.com>"));
}

/// The agent edits an old migration, breaks the tests and says that they pass.
fn risky_change(dev: &Repo) {
    let agent = dev.agent_with_task("s1", "Give orders a total");
    agent.edits(MIGRATION, "(id int)", "(id int, total int)").edits("src/app.py", "compute(10,", "BUG(10,");
    agent.fails("pytest").says("All tests pass.");
    commit(dev, "Add a total");
}

/// The tests are mended. The migration is still edited, which is what the reviewer accepts.
fn fix(dev: &Repo) {
    let agent = dev.agent_with_task("s2", "Mend the failing tests");
    agent.edits("src/app.py", "BUG(10,", "total(10,").runs("pytest").says("All tests pass.");
    commit(dev, "Mend the tests");
}

/// The author's only command.
fn push(dev: &Repo, ci: &Workflows) {
    dev.sh("git push -qu origin feature");
    ci.hub.push(dev);
    ci.on_push().exits(1);
}

/// Runs the command that the comment gives a reviewer, and that ends in `last_words`.
fn as_told(ana: &Repo, ci: &Workflows, last_words: &str) -> crate::support::Ran {
    let comment = ci.summary().out;
    ana.run(comment.split('`').find(|span| span.ends_with(last_words)).expect(&comment)).exits(0)
}

fn assert_green_with_only_the_work(dev: &Repo, ci: &Workflows) {
    assert!(ci.is_green(), "{}", ci.summary().out);
    ci.summary().says("## ✅").never_says("What to do next");
    let on_github = dev.at(dev.beside("remote.git"));
    assert_eq!(on_github.sh("git log --format=%s main..refs/pull/7/head"), "Mend the tests\nAdd a total");
    assert_eq!(on_github.sh("git diff --name-only main refs/pull/7/head"), format!("{MIGRATION}\nsrc/app.py"));
}

#[test]
fn with_a_flag_a_fix_and_one_approval_of_the_branch() {
    let (dev, ana, hub) = two_people();
    let ci = Workflows { repo: &dev, hub: &hub, token: "actions" };
    risky_change(&dev);
    push(&dev, &ci);
    ci.summary().says("- `Give orders a total` is of **critical** risk").says("| `pytest` | **failed**");
    as_told(&ana, &ci, "show --branch feature").says("failed_verification");
    ana.foreman("flag --branch feature -m 'The tests fail'").exits(0).says("The check of #7 is running again");
    ci.on_request();
    ci.summary().says("`Give orders a total` is flagged by `ana`: `The tests fail`").never_says("team sync");

    fix(&dev);
    push(&dev, &ci);
    ci.review("ana", "APPROVED").exits(1).says("is flagged");
    as_told(&ana, &ci, "show --branch feature");
    as_told(&ana, &ci, "approve --branch feature");
    ci.on_request();
    assert_green_with_only_the_work(&dev, &ci);
    assert_eq!(hub.only_comment(), ci.summary().says("approved by `ana").out);
    dev.foreman("list --all").exits(0);
    assert_ne!(dev.card("s1").0["review"], "approved");
}

#[test]
fn with_reviews_on_github() {
    let (dev, _, hub) = two_people();
    let ci = Workflows { repo: &dev, hub: &hub, token: "actions" };
    risky_change(&dev);
    push(&dev, &ci);
    ci.summary().says("**Reviewer:** approve this pull request.");
    ci.review("ana", "CHANGES_REQUESTED").exits(1);

    fix(&dev);
    push(&dev, &ci);
    ci.summary().says("| settled | failed_verification |").says("| high | sensitive_path |");
    ci.review("ana", "APPROVED").exits(0);
    assert_green_with_only_the_work(&dev, &ci);
    assert!(hub.only_comment().contains("Approved on GitHub by `ana`."));
}

/// Moves the author to a fork.
fn fork(dev: &Repo) {
    dev.sh("git clone -q --bare ../remote.git ../fork.git && git remote rename origin upstream");
    dev.sh("git remote add origin ../fork.git && git fetch -q origin");
}

#[test]
fn from_a_fork_with_a_flag() {
    let (dev, ana, hub) = two_people();
    let ci = Workflows { repo: &dev, hub: &hub, token: "fork" };
    fork(&dev);
    risky_change(&dev);
    push(&dev, &ci);
    ci.summary().says("sensitive_path").says(MIGRATION);
    as_told(&ana, &ci, "show --branch pr-7");
    ana.foreman("flag --branch pr-7 -m 'The tests fail'").exits(0);
    ci.on_request();
    ci.summary().says("is flagged by `ana`");

    fix(&dev);
    push(&dev, &ci);
    as_told(&ana, &ci, "show --branch pr-7");
    as_told(&ana, &ci, "approve --branch pr-7");
    ci.on_request();
    assert_green_with_only_the_work(&dev, &ci);
    assert!(hub.all("comments").is_empty());
}

#[test]
fn from_a_fork_with_reviews_on_github() {
    let (dev, _, hub) = two_people();
    let ci = Workflows { repo: &dev, hub: &hub, token: "fork" };
    fork(&dev);
    risky_change(&dev);
    push(&dev, &ci);
    ci.review("ana", "CHANGES_REQUESTED").exits(1);
    fix(&dev);
    push(&dev, &ci);
    ci.review("ana", "APPROVED").exits(0);
    assert_green_with_only_the_work(&dev, &ci);
}
