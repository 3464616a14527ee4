//! Autopilot.

use serde_json::json;

use crate::support::{Agent, Repo, ui::Ui, until};

fn good_session(repo: &Repo, session: &str) -> Agent {
    let agent = repo.agent(session);
    agent
        .writes(&format!("src/{session}.py"), &format!("name = \"{session}\"\n"))
        .runs("pytest")
        .says("All tests pass.");
    agent
}

fn finished(repo: &Repo, session: &str) -> Agent {
    let agent = good_session(repo, session);
    agent.hook("SessionEnd", json!({}));
    agent
}

fn is_piloted(repo: &Repo, session: &str) -> bool {
    repo.card(session).0["autopilot"] == true
}

fn switch_on(repo: &Repo) {
    repo.foreman(r#"config autopilot '{"enabled": true, "min_sessions": 2}'"#).exits(0);
}

#[test]
fn it_takes_finished_quiet_sessions_and_the_gate_does_not_count_it() {
    let repo = Repo::new();
    good_session(&repo, "open");
    repo.agent("untested").changes_line(3).says("Done.").hook("SessionEnd", json!({}));
    let agent = finished(&repo, "done");
    let ui = Ui::start(&repo);
    assert!(!is_piloted(&repo, "done"));
    switch_on(&repo);
    ui.shows("inbox?tab=approved", "autopilot");
    repo.card("done").review("approved").has("reviews", json!([]));
    repo.foreman("show done").says("by autopilot");
    repo.foreman("list").says("open").says("untested").never_says("done");
    repo.foreman("gate --level low").exits(1).says("done");
    repo.foreman("report").says("0 approved");

    agent.prompt("More");
    agent.changes_line(5);
    repo.card("done").review("pending");
}

#[test]
fn taking_it_back_is_for_good() {
    let repo = Repo::new();
    switch_on(&repo);
    finished(&repo, "first");
    finished(&repo, "second");
    let ui = Ui::start(&repo);
    until(|| is_piloted(&repo, "first"));
    ui.post("reopen", json!({"seen": ui.seen("first")})).exits(200);
    finished(&repo, "third");
    until(|| is_piloted(&repo, "third"));
    repo.card("first").review("pending");
}

#[test]
fn an_agent_needs_a_record_and_a_clean_one() {
    let repo = Repo::new();
    switch_on(&repo);
    let quiet = |agent: &str, session: &str, message: &str| {
        let common = |kind: &str| json!({"agent": agent, "session": session, "kind": kind, "ts": "2026-01-01T00:00:00Z", "file": "NOTES.md", "content": session, "message": message});
        repo.ingest(json!([common("file"), common("end")])).exits(0);
    };
    quiet("newcomer", "alone", "Done.");
    quiet("flagged", "bad", "Done.");
    quiet("flagged", "after-bad", "Done.");
    repo.foreman("flag bad -m No").exits(0);
    repo.agent("boast").does_risky_work();
    finished(&repo, "after-boast");
    quiet("clean", "one", "Done.");
    quiet("clean", "two", "Done.");
    let ui = Ui::start(&repo);
    until(|| ui.queue("tab=approved").len() >= 2);
    quiet("clean", "three", "Done.");
    until(|| is_piloted(&repo, "three"));
    assert!(!["alone", "after-bad", "after-boast"].iter().any(|session| is_piloted(&repo, session)));
}

#[test]
fn bulk_approval_leaves_out_what_failed_shipped_or_is_under_way() {
    let repo = Repo::new();
    repo.foreman("config disable_rules untested_change,failing_checks").exits(0);
    good_session(&repo, "routine");
    good_session(&repo, "working").prompt("Go on");
    repo.agent("shipped").reports("npm publish", 0, "").says("Done.");
    repo.agent("failed").reports("pytest", 1, "1 failed in 1s").says("Done.");
    repo.foreman("list").says("[failing]");
    repo.foreman("report").says("It ended on a failed check.");
    let ui = Ui::start(&repo);
    ui.shows("inbox", "Approve 1 low-risk");
    ui.get("bulk").says("routine").never_says("working").never_says("shipped").never_says("failed");
}

#[test]
fn a_card_that_a_person_reopened_stays_in_the_queue() {
    let repo = Repo::new();
    finished(&repo, "mine");
    finished(&repo, "second");
    repo.foreman("approve mine").exits(0);
    switch_on(&repo);
    let ui = Ui::start(&repo);
    until(|| is_piloted(&repo, "second"));
    repo.foreman("approve second").exits(0);
    for session in ["mine", "second"] {
        ui.post("reopen", json!({"seen": ui.seen(session)})).exits(200).says("back in the queue");
    }
    finished(&repo, "third");
    until(|| is_piloted(&repo, "third"));
    repo.card("mine").review("pending");
    repo.card("second").review("pending");
}
