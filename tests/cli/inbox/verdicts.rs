//! What a reviewer does from the page.

use serde_json::{Value, json};

use crate::support::{Agent, Ran, Repo, ui::Ui};

pub fn risky() -> (Repo, Agent, Ui) {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.does_risky_work();
    repo.commit("Work");
    let ui = Ui::start(&repo);
    (repo, agent, ui)
}

pub fn approve(ui: &Ui, seen: Value) -> Ran {
    ui.post("approve", json!({"cards": [seen]}))
}

#[track_caller]
pub fn undo(ui: &Ui, done: Ran) -> Ran {
    ui.post("undo", json!({"undo": done.exits(200).json()["undo"]})).exits(200)
}

#[test]
fn an_approval_opens_the_gate_until_it_is_undone() {
    let (repo, _, ui) = risky();
    let done = approve(&ui, ui.seen("s1"));
    repo.push_passes();
    undo(&ui, done);
    repo.card("s1").review("pending").has("reopened", false);
    repo.push_is_refused();
    ui.post("undo", json!({"undo": 0})).exits(422).says("nothing to undo");
}

#[test]
fn an_approval_covers_only_what_was_on_screen() {
    let (repo, agent, ui) = risky();
    let seen = ui.seen("s1");
    agent.writes("src/late.py", "surprise = 1\n");
    approve(&ui, seen).exits(200).says("done more since");
    repo.card("s1").review("pending").has("changed_since_approval", json!(["src/late.py"]));
    repo.commit("More");
    repo.push_is_refused();
    ui.card("s1").says("New since approval").says("data-path=\"src/late.py").never_says("data-path=\"src/app.py");
}

#[test]
fn an_approval_covers_no_finding_and_lifts_no_flag_that_came_later() {
    let (repo, agent, ui) = risky();
    let seen = ui.seen("s1");
    agent.reports("git push --force origin main", 0, "");
    approve(&ui, seen.clone()).exits(200).says("done more since");
    repo.card("s1").review("pending");
    repo.foreman("flag s1 -m Stop").exits(0);
    approve(&ui, seen).exits(200).says("still stands");
    repo.card("s1").review("flagged");
}

#[test]
fn a_critical_card_takes_a_confirmation() {
    let (repo, agent, ui) = risky();
    agent.reports("git push --force origin main", 0, "");
    approve(&ui, ui.seen("s1")).exits(422).says("confirmed");
    repo.card("s1").review("pending");
    ui.post("approve", json!({"cards": [ui.seen("s1")], "deliberate": true})).exits(200);
    repo.card("s1").review("approved");
}

#[test]
fn a_flag_and_its_line_comments_reach_the_agent() {
    let (repo, agent, ui) = risky();
    ui.post("flag", json!({"seen": ui.seen("s1"), "note": " "})).exits(422).says("empty");
    let comments = json!([{"path": "src/app.py", "line": 10, "removed": true, "text": "Keep this"}]);
    ui.post("flag", json!({"seen": ui.seen("s1"), "note": "Run the tests", "comments": comments})).exits(200);
    let told = agent.prompt("Go on");
    assert!(told.contains("Run the tests") && told.contains("src/app.py:10 (removed line): Keep this"), "{told}");
    ui.post("reopen", json!({"seen": ui.seen("s1")})).exits(200);
    repo.card("s1").review("pending");
}

#[test]
fn undoing_brings_back_the_verdict_that_was_replaced() {
    let (repo, _, ui) = risky();
    let flag = |note: &str| ui.post("flag", json!({"seen": ui.seen("s1"), "note": note}));
    undo(&ui, flag("Never mind"));
    repo.card("s1").review("pending");
    approve(&ui, ui.seen("s1")).exits(200);
    undo(&ui, flag("Never mind"));
    repo.card("s1").review("approved");
    flag("First").exits(200);
    undo(&ui, flag("Second"));
    undo(&ui, approve(&ui, ui.seen("s1")));
    repo.card("s1").review("flagged");
    repo.foreman("brief").says("First").never_says("Second");
}

#[test]
fn one_finding_is_dismissed_with_a_reason() {
    let (repo, _, ui) = risky();
    let finding = &repo.card("s1").each("findings", "key")[0];
    let dismiss = |why: &str| ui.post("dismiss", json!({"seen": ui.seen("s1"), "finding": finding, "why": why}));
    dismiss("").exits(422).says("reason");
    let done = dismiss("I ran them");
    repo.push_passes();
    ui.card("s1").says("I ran them");
    undo(&ui, done);
    repo.push_is_refused();
}

#[test]
fn prove_verifies_a_claim() {
    let (repo, _, ui) = risky();
    ui.post("prove", json!({"seen": ui.seen("s1"), "command": "true"})).exits(200).says("proves nothing");
    ui.post("prove", json!({"seen": ui.seen("s1"), "command": "pytest"})).exits(200).says("pytest passed");
    repo.card("s1").claims(&["verified"]);
}

#[test]
fn restore_works_in_the_work_tree_of_the_session() {
    let repo = Repo::new();
    repo.sh("git worktree add -q ../linked");
    let linked = repo.at("../linked");
    let agent = linked.agent("s1");
    agent.does_risky_work();
    let ui = Ui::start(&repo);
    let stale = ui.seen("s1");
    agent.changes_line(20);
    ui.post("restore", json!({"seen": stale})).exits(422).says("done more since");
    let done = ui.post("restore", json!({"seen": ui.seen("s1")})).says("Restored 1 file");
    assert_eq!(linked.sh("git status -s"), "");
    undo(&ui, done);
    assert_eq!(linked.read("src/app.py").matches("recompute").count(), 2);
}

#[test]
fn no_review_is_taken_while_an_agent_reaches_for_them() {
    let (repo, agent, ui) = risky();
    let seen = ui.seen("s1");
    agent.begins("env -u CLAUDECODE git foreman ui");
    approve(&ui, seen).exits(422).says("reaches for reviews");
    repo.card("s1").review("pending");
}

#[test]
fn the_pr_comment_holds_no_prompt() {
    let (_repo, _, ui) = risky();
    ui.get(&format!("comment?{}", ui.queue("")[0].1)).exits(200).says("unverified").never_says("Do the task");
}

#[test]
fn a_finding_that_the_settings_hid_reopens_the_card_and_one_that_was_accepted_stays_on_it() {
    let (repo, _, ui) = risky();
    repo.foreman("config disable_rules unverified_claims").exits(0);
    approve(&ui, ui.seen("s1")).exits(200);
    repo.card("s1").review("approved");
    repo.foreman("config --unset disable_rules").exits(0);
    repo.card("s1").review("pending").level("high");
    repo.push_is_refused();
    approve(&ui, ui.seen("s1")).exits(200);
    repo.foreman("config disable_rules unverified_claims").exits(0);
    repo.card("s1").review("approved").level("high");
}

#[test]
fn a_repository_that_has_moved_stops_neither_the_approval_of_others_nor_its_undoing() {
    let (repo, _, ui) = risky();
    repo.sh("git clone -q ../remote.git ../billing");
    repo.at("../billing").agent("far").does_risky_work();
    let cards = [ui.seen("s1"), ui.seen("far")];
    repo.sh("mv ../billing ../gone");
    let done = ui.post("approve", json!({"cards": cards})).says("of 1 session").says("1 could not be approved");
    repo.card("s1").review("approved");
    undo(&ui, done);
    repo.card("s1").review("pending");
}

#[test]
fn the_terminal_too_approves_no_finding_that_was_switched_off_when_it_showed_the_card() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    repo.sh("git foreman config disable_rules unverified_claims && git foreman show s1");
    repo.foreman("config --unset disable_rules").exits(0);
    repo.foreman("approve s1").exits(1).says("unverified_claims");
    repo.foreman("approve s1").exits(0);
}
