//! The branch card, and findings that go with their content.

mod content;
#[cfg(feature = "inbox")]
mod inbox;
mod queue;

use crate::support::{Card, Repo, fake_token};

fn on_branch() -> Repo {
    let repo = Repo::new();
    repo.sh("git switch -qc work");
    repo
}

fn card(repo: &Repo) -> Card {
    Card(repo.foreman("show --branch --json").exits(0).json())
}

/// A critical session and a high one, each with a commit.
fn two_risky_sessions() -> Repo {
    let repo = on_branch();
    repo.agent("gut").writes("src/big.py", "pass\n").says("Done.");
    repo.commit("Gut");
    repo.agent("claim").does_risky_work();
    repo.commit("Claim");
    repo
}

/// Moves the main line on, and puts the branch on top of it as one commit.
fn rebase_and_squash(repo: &Repo) {
    repo.sh("git switch -q main");
    repo.replace("src/app.py", "compute(25, ", "other(25, ");
    repo.commit("Theirs");
    repo.sh(
        "git push -q && git switch -q work && git rebase -q main && git reset -q --soft main && git commit -qm All",
    );
}

#[test]
fn one_approval_covers_a_branch_through_rebase_and_squash_and_no_later_work() {
    let repo = two_risky_sessions();
    let branch =
        card(&repo).level("critical").review("pending").files(&["src/app.py", "src/big.py"]).has("pass", false);
    for field in repo.card("gut").0.as_object().unwrap().keys() {
        assert!(branch.0.get(field).is_some(), "a branch's card lacks {field}");
    }
    repo.foreman("show --branch work").exits(0).says("mass_rewrite").says("unverified_claims").says("holds it back");
    repo.foreman("approve --branch work").exits(0).says("now approved");
    repo.card("gut").review("approved");
    rebase_and_squash(&repo);
    card(&repo).review("approved");
    repo.push_passes();

    repo.agent("key").writes("src/keys.py", &format!("KEY = '{}'\n", fake_token(1))).says("Added.");
    repo.commit("Key");
    repo.push_is_refused().says("key").never_says("gut");
    card(&repo).has("reopened", true).has("changed_since_approval", vec!["src/keys.py"]);
    repo.foreman("diff --branch").says("src/keys.py").never_says("src/big.py");
    repo.foreman("diff --branch work --all src/big.py").says("src/big.py").never_says("src/keys.py");
}

#[test]
fn approving_a_branch_signs_only_what_was_shown() {
    let repo = two_risky_sessions();
    repo.foreman("show --branch").exits(0);
    repo.write("README.md", "# Other\n");
    repo.commit("More");
    repo.foreman("approve --branch").exits(1).says("README.md").says("Nothing was approved");
    repo.push_is_refused();
    repo.agent("sly").tries("git foreman approve --branch").never_says("Approved");
    card(&repo).review("pending");
}

#[test]
fn lines_that_are_altered_after_the_approval_need_another() {
    let repo = two_risky_sessions();
    repo.foreman("approve --branch").exits(0);
    repo.replace("src/app.py", "recompute(10, ", "miscompute(10, ");
    repo.commit("Alter");
    repo.push_is_refused().says("changed since approval");
    repo.foreman("diff --branch").says("-app_value_10 = recompute").never_says("src/big.py");
    repo.foreman("approve --branch").exits(0).says("now approved");
    repo.push_passes();
}

#[test]
fn each_hunk_names_its_session_a_person_or_an_unrecorded_agent() {
    let repo = on_branch();
    repo.agent("first").changes_line(2).says("Done.");
    repo.replace("src/app.py", "compute(12, ", "by_hand(12, ");
    repo.agent("second").changes_line(24).says("Done.");
    repo.commit("All three");
    repo.replace("src/big.py", "compute(50, ", "cloud(50, ");
    repo.sh("git commit -qam Cloud -m 'Co-Authored-By: Claude <noreply@anthropic.com>'");
    let diff = repo.foreman("diff --branch").exits(0).out;
    let marks: Vec<&str> = diff.lines().filter(|line| line.starts_with("@@")).collect();
    let authors = ["session first", "a person", "session second", "unrecorded, Claude"];
    assert_eq!(marks.len(), 4, "{diff}");
    assert!(authors.iter().all(|author| marks.iter().filter(|mark| mark.contains(author)).count() == 1), "{diff}");
}

#[test]
fn a_claim_that_was_verified_on_earlier_code_is_stale_on_the_branch() {
    let repo = on_branch();
    repo.agent("s1").changes_line(2).runs("pytest").says("All tests pass.");
    repo.commit("Work");
    card(&repo).claims(&["verified"]).checks(&["passed"]);
    repo.replace("src/big.py", "compute(50, ", "by_hand(50, ");
    repo.commit("More");
    card(&repo).claims(&["stale"]);
}

#[test]
fn approving_the_repaired_branch_settles_a_flag_without_approving_the_session() {
    let repo = on_branch();
    repo.agent("bad").edits("src/app.py", "compute(10, ", "BUG(10, ").changes_line(20).says("All tests pass.");
    repo.commit("Bad");
    repo.sh("git branch alone");
    repo.foreman("flag --branch -m 'It is broken'").exits(0).says("now flagged");
    let fixer = repo.agent("fix");
    assert!(fixer.context.contains("It is broken"));
    fixer.edits("src/app.py", "BUG(10, ", "mended(10, ").runs("pytest").says("All tests pass.");
    repo.commit("Fix");
    repo.push_is_refused().says("flagged");

    repo.foreman("approve --branch").exits(0).says("now approved");
    repo.push_passes();
    repo.card("bad").review("flagged");
    repo.foreman("gate").exits(0);
    repo.foreman("brief").never_says("It is broken");
    repo.foreman("gate --range main..alone").exits(1).says("flagged");
    repo.sh("git revert --no-edit HEAD");
    repo.push_is_refused().says("flagged");
    repo.sh("git reset -q --hard HEAD~");
    rebase_and_squash(&repo);
    repo.push_passes();
    repo.foreman("flag bad -m 'Still wrong'").exits(0);
    repo.push_is_refused().says("Still wrong");
}

#[test]
fn a_flag_on_a_branch_holds_commits_that_no_session_made() {
    let repo = on_branch();
    repo.write("src/cloud.py", &crate::support::module("cloud", 12));
    repo.commit("Cloud");
    repo.foreman("flag --branch -m 'Not like this'").exits(0).says("now flagged");
    repo.sh("git commit -q --amend -m Reworded && git branch -m renamed");
    repo.push_is_refused().says("Not like this");
    repo.foreman("approve --branch").exits(0).says("now approved");
    repo.push_passes();
}

#[test]
fn a_branch_that_is_missing_or_empty_cannot_be_approved() {
    let repo = on_branch();
    repo.foreman("show --branch").exits(0).says("no commits");
    repo.foreman("approve --branch").exits(2).says("no commits");
    repo.foreman("show --branch nowhere").exits(2).says("no branch `nowhere`");
}
