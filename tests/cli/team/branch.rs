//! One verdict on a branch, as a team's CI sees it.

use super::{admit, ci, founded, propose, risky_branch, set_policy};

#[test]
fn another_members_approval_of_the_repaired_branch_turns_ci_green() {
    let author = founded();
    let reviewer = admit(&author, "rev");
    set_policy(&author, r#"{"share_on_push": true, "require_second_reviewer": true}"#);
    risky_branch(&author);
    author.sh("git foreman approve --branch && git push -q origin pr");
    ci(&author).exits(1).says("s1");

    reviewer.sh("git pull -q && git foreman flag --branch pr -m 'Not so'");
    ci(&author).exits(1).says("Not so");
    author.agent("s2").changes_line(20).runs("pytest").says("All tests pass.");
    author.commit("Repair");
    author.sh("git push -q --no-verify origin pr && git foreman gate --range main..pr; git foreman approve --branch");
    ci(&author).exits(1).says("Not so");

    reviewer.sh("git fetch -q");
    reviewer.foreman("approve --branch pr").exits(0).says("now approved");
    ci(&author).exits(0);
    assert_eq!(author.sh("git rev-list --count main..origin/pr"), "2");
}

#[test]
fn an_approval_of_a_branch_travels_in_packs_too() {
    let repo = founded();
    risky_branch(&repo);
    repo.write("src/cloud.py", "cloud = 1\n");
    repo.sh("git add -A && git commit -qm Cloud -m 'Co-Authored-By: Claude <noreply@anthropic.com>'");
    propose(&repo);
    ci(&repo).exits(1).says("s1").says("unrecorded_session");
    repo.foreman("approve --branch").exits(0);
    propose(&repo);
    ci(&repo).exits(0);
    repo.foreman("show --branch").says("approved by");
}
