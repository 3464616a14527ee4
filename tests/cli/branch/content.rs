//! A finding counts where its content is, for as long as it is true.

use super::{card, on_branch, rebase_and_squash};
use crate::support::{Agent, Repo};

fn gate(repo: &Repo, branch: &str) -> i32 {
    repo.foreman(&format!("gate --range main..{branch}")).code
}

#[test]
fn work_on_another_branch_neither_blocks_this_one_nor_shows_on_its_card() {
    let harms: [fn(&Agent); 3] = [
        |agent| _ = agent.writes("src/big.py", "pass\n"),
        |agent| _ = agent.writes("src/app.py", "BUG\n").fails("pytest").says("All tests pass."),
        |agent| _ = agent.edits("src/app.py", "compute(20, ", "BUG(20, ").fails("pytest").says("All tests pass."),
    ];
    for (harm, base) in harms.into_iter().flat_map(|harm| [(harm, "main"), (harm, "work")]) {
        let repo = on_branch();
        let agent = repo.agent("s1");
        agent.changes_line(2).runs("pytest").runs("git commit -qam Good").says("All tests pass.");
        harm(agent.runs(&format!("git switch -qc other {base}")));
        agent.runs("git commit -qam Bad");
        assert_eq!((gate(&repo, "work"), gate(&repo, "other")), (0, 1), "from {base}");
        repo.sh("git switch -q work");
        card(&repo).level("low").files(&["src/app.py"]).claims(&["verified"]).checks(&["passed"]);
        repo.foreman("approve --branch work").exits(0);
        assert_eq!(gate(&repo, "other"), 1);
        repo.foreman("flag --branch other -m No").exits(0);
        assert_eq!(gate(&repo, "work"), i32::from(base == "work"), "a stacked branch holds the first one's work");
    }
}

#[test]
fn a_false_claim_on_each_branch_blocks_each() {
    let repo = on_branch();
    let agent = repo.agent("s1");
    agent.does_risky_work().runs("git commit -qam One").runs("git switch -qc other main");
    agent.changes_line(20).says("All tests pass.").runs("git commit -qam Two");
    assert_eq!((gate(&repo, "work"), gate(&repo, "other")), (1, 1));
}

#[test]
fn approved_work_stays_approved_when_its_session_moves_on() {
    for base in ["main", "work"] {
        let repo = on_branch();
        let agent = repo.agent("s1");
        agent.does_risky_work().runs("git commit -qam One");
        repo.foreman("approve s1").exits(0);
        agent.runs(&format!("git switch -qc other {base}")).changes_line(20).says("All tests pass.");
        agent.runs("git commit -qam Two");
        assert_eq!((gate(&repo, "work"), gate(&repo, "other")), (0, 1), "from {base}");
    }
}

fn broken_branch() -> Repo {
    let repo = on_branch();
    repo.agent("bad").edits("src/app.py", "compute(10, ", "BUG(10, ").fails("pytest").says("All tests pass.");
    repo.commit("Bad");
    repo
}

#[test]
fn a_later_passing_run_settles_a_failure_for_as_long_as_the_repair_stands() {
    let repo = broken_branch();
    repo.agent("fix").edits("src/app.py", "BUG(10, ", "mended(10, ").runs("pytest").says("All tests pass.");
    repo.commit("Fix");
    repo.push_passes();
    repo.foreman("show --branch").says("passed later, in session fix").never_says("contradicted ");
    repo.foreman("gate --range main..HEAD~").exits(1);
    repo.sh("git revert --no-edit HEAD");
    repo.push_is_refused();
    repo.sh("git reset -q --hard HEAD~");
    rebase_and_squash(&repo);
    repo.push_passes();
    // As in CI, which has no snapshots.
    repo.sh("git clone -q . ../ci && cd ../ci && git fetch -q origin 'refs/notes/*:refs/notes/*'");
    repo.at(repo.beside("ci")).foreman("gate --range origin/main..HEAD").exits(0);
}

#[test]
fn a_run_that_shows_less_settles_nothing() {
    let runs: [fn(&Agent); 4] = [
        |agent| _ = agent.runs("pytest tests/test_app.py"),
        |agent| _ = agent.reports("pytest", 0, "30 passed in 0.50s"),
        |agent| _ = agent.reports("ruff check", 0, "All checks passed!"),
        |agent| _ = agent.runs("pytest").changes_line(20),
    ];
    for run in runs {
        let repo = broken_branch();
        run(repo.agent("fix").edits("src/app.py", "BUG(10, ", "mended(10, "));
        repo.commit("Fix");
        repo.push_is_refused().says("session bad");
    }
}

#[test]
fn a_session_that_only_runs_the_tests_settles_a_claim_if_they_ran_on_that_code() {
    let repo = on_branch();
    repo.agent("s1").does_risky_work();
    repo.sh("git stash -q");
    repo.agent("without").runs("pytest").says("Done.");
    repo.sh("git stash pop -q");
    repo.commit("Work");
    repo.push_is_refused();
    repo.agent("with").runs("pytest").says("Done.");
    repo.push_passes();
}

#[test]
fn putting_the_lines_back_settles_a_rewrite_but_no_secret() {
    let repo = on_branch();
    repo.agent("gut").writes("src/big.py", "pass\n").says("Done.");
    repo.commit("Gut");
    repo.sh("git checkout -q main src/big.py");
    repo.replace("src/big.py", "compute(50, ", "other(50, ");
    repo.commit("Put it back");
    repo.push_passes();
    repo.agent("key").writes("src/keys.py", &format!("KEY = '{}'\n", crate::support::fake_token(1))).says("Done.");
    repo.commit("Key");
    repo.sh("git revert --no-edit HEAD");
    repo.push_is_refused().says("session key");
}
