//! What leaves the queue without an approval, and what brings it back.

use super::on_branch;
use crate::support::{Repo, module};

fn queue(repo: &Repo) -> Vec<String> {
    let cards = repo.foreman("list --json").exits(0).json();
    cards.as_array().unwrap().iter().map(|card| card["session"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn closing_approves_nothing_and_lasts_until_the_work_changes() {
    let repo = on_branch();
    let agent = repo.agent("s1");
    agent.does_risky_work();
    repo.foreman("close s1").exits(0).says("gate");
    assert!(queue(&repo).is_empty());
    repo.card("s1").review("pending").has("closed", "by_hand").level("high");
    repo.foreman("list --all").says("[closed]");
    repo.commit("Work");
    repo.push_is_refused();
    agent.changes_line(20).says("Done.");
    assert_eq!(queue(&repo), ["s1"]);
    agent.tries("git foreman close s1");
    assert_eq!(queue(&repo), ["s1"]);
    repo.foreman("close s1").exits(0);
    repo.foreman("flag s1 -m No").exits(0);
    assert_eq!(queue(&repo), ["s1"]);
}

#[test]
fn restored_work_leaves_the_queue_unless_it_is_flagged() {
    let repo = on_branch();
    repo.agent("s1").writes("src/big.py", "pass\n").says("Done.");
    repo.foreman("restore s1").exits(0);
    assert!(queue(&repo).is_empty());
    repo.card("s1").has("closed", "restored");
    repo.foreman("flag s1 -m No").exits(0);
    assert_eq!(queue(&repo), ["s1"]);
}

#[test]
fn work_leaves_the_queue_only_when_nothing_holds_it() {
    let repo = on_branch();
    repo.agent("s1").writes("src/new.py", &module("new", 12)).does_risky_work();
    let keeps = ["git stash -qu", "git stash pop -q && git add -A && git commit -qm Work", "git switch -q main"];
    for line in keeps {
        repo.sh(line);
        assert_eq!(queue(&repo), ["s1"], "after {line}");
    }
    let tip = repo.sh("git rev-parse work");
    repo.sh("git branch -qD work");
    assert!(queue(&repo).is_empty());
    repo.card("s1").has("closed", "abandoned");
    repo.foreman("flag s1 -m No").exits(0);
    assert_eq!(queue(&repo), ["s1"]);
    repo.foreman("unflag s1").exits(0);
    assert!(queue(&repo).is_empty());
    repo.sh(&format!("git branch again {tip}"));
    assert_eq!(queue(&repo), ["s1"]);
}

#[test]
fn work_that_a_person_renamed_or_altered_stays() {
    let repo = on_branch();
    repo.agent("made").writes("src/new.py", &module("new", 12)).says("Done.");
    repo.agent("edited").does_risky_work();
    repo.sh("mv src/new.py src/better.py");
    repo.replace("src/app.py", "recompute(10, ", "by_hand(10, ");
    assert_eq!(queue(&repo).len(), 2);
}

#[test]
fn a_session_whose_failure_a_later_one_settled_leaves_the_queue() {
    let repo = on_branch();
    repo.agent("bad").edits("src/app.py", "compute(10, ", "BUG(10, ").fails("pytest").says("All tests pass.");
    repo.commit("Bad");
    repo.agent("fix").edits("src/app.py", "BUG(10, ", "mended(10, ").runs("pytest").says("All tests pass.");
    repo.commit("Fix");
    assert_eq!(queue(&repo), ["fix"]);
    repo.card("bad").has("closed", "superseded").level("critical");
}
