//! `request-review`.

use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::id;
use crate::support::{Agent, Ran, Repo, until};

const WAIT: &str = "git foreman request-review --wait";

/// A project whose alerts go to a file, and not to the desktop of whoever runs the tests.
pub fn quiet() -> Repo {
    let repo = Repo::new();
    let settings = json!({"notify_desktop": false, "notify_command": "echo $FOREMAN_SESSION >> ../alerts"});
    std::fs::write(repo.home.join(".foreman/config.json"), settings.to_string()).unwrap();
    repo
}

fn is_asked(repo: &Repo) -> bool {
    let shown = repo.foreman("show --json s1");
    shown.code == 0 && shown.json()["review_requested"] == true
}

/// Starts a line between the agent's hooks, and returns once its request is on the card.
fn asks(repo: &Repo, agent: &Agent, line: &str) -> (Value, Child) {
    let call = agent.begins(WAIT);
    let child = agent.repo.command("sh").args(["-c", line]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    until(|| is_asked(repo));
    (call, child.unwrap())
}

fn hears(agent: &Agent, (call, child): (Value, Child)) -> Ran {
    let output = child.wait_with_output().unwrap();
    let ran =
        Ran { code: output.status.code().unwrap(), out: String::from_utf8(output.stdout).unwrap(), err: String::new() };
    agent.ends(call, ran.code, &ran.out);
    ran
}

/// Two rounds in one turn: a flag, a reply and a fix, and an approval.
fn goes_round(repo: &Repo, wrap: impl Fn(&str) -> String) {
    let agent = repo.agent("s1");
    agent.changes_line(10);
    let waiting = asks(repo, &agent, &wrap(WAIT));
    repo.foreman("flag s1 -m 'src/app.py:10: Rename it'").exits(0);
    hears(&agent, waiting).exits(1).says("src/app.py:10: Rename it");
    assert!(!is_asked(repo));

    agent.edits("src/app.py", "recompute(10", "rework(10");
    let reply = format!("git foreman reply {} -m Renamed", id(repo, 0));
    let call = agent.begins(&reply);
    agent.repo.sh(&wrap(&reply));
    agent.ends(call, 0, "");
    let waiting = asks(repo, &agent, &wrap(WAIT));
    // What the reviewer edits meanwhile is not the agent's doing.
    repo.write("README.md", "# Mine\n");
    repo.foreman("show s1").says("asks for a review").says("Renamed");
    repo.foreman("approve s1 -m Thanks").exits(0);
    hears(&agent, waiting).exits(0).says("Approved by dev").says("Thanks");
    agent.says("Done.");
    repo.card("s1").review("approved").files(&["src/app.py"]).has("review_requested", false);
}

#[test]
fn the_agent_goes_on_with_the_verdict() {
    goes_round(&quiet(), str::to_owned);
}

#[cfg(target_os = "linux")]
#[test]
fn it_works_where_the_repository_and_the_home_are_read_only() {
    let repo = quiet();
    if repo.run("unshare -rm true").code != 0 {
        return eprintln!("skipped: this system allows no mount namespace");
    }
    goes_round(&repo, crate::wait::sandbox::confine);
    crate::wait::sandbox::clear_spool(&repo);
}

#[test]
fn closing_the_card_or_approving_its_branch_ends_the_wait() {
    for (verdict, code, said) in [
        ("close s1", 3, "without an approval"),
        ("restore s1", 3, "restored"),
        ("approve --branch", 0, "Approved by dev"),
    ] {
        let repo = quiet();
        repo.sh("git switch -qc work");
        let agent = repo.agent("s1");
        agent.changes_line(10).runs("git commit -qam Work");
        let waiting = asks(&repo, &agent, WAIT);
        repo.foreman(verdict).exits(0);
        hears(&agent, waiting).exits(code).says(said);
        assert!(!is_asked(&repo));
    }
}

#[test]
fn a_line_that_also_runs_something_else_is_not_excused_for_edits() {
    let repo = quiet();
    let agent = repo.agent("s1");
    let call = agent.begins("pytest; git foreman request-review");
    repo.write("README.md", "# Written by a test\n");
    agent.ends(call, 0, "42 passed in 1s");
    repo.card("s1").files(&["README.md"]);
}

#[test]
fn a_verdict_between_two_runs_is_given_once() {
    let repo = quiet();
    let agent = repo.agent("s1");
    agent.changes_line(10);
    let briefly = || agent.tries(&format!("{WAIT} --timeout 50ms --json"));
    assert_eq!(briefly().exits(5).json()["review"], "pending");
    repo.foreman("flag s1 -m 'Not so'").exits(0);
    assert_eq!(briefly().exits(1).json()["comments"][0]["text"], "Not so");
    briefly().exits(5);
    assert!(is_asked(&repo));
    assert_eq!(agent.prompt("Go on"), "");
    repo.foreman(&format!("reply {} -m 'Like this'", id(&repo, 0))).exits(0);
    assert_eq!(briefly().exits(1).json()["comments"][0]["replies"][0]["text"], "Like this");
    repo.foreman("approve s1").exits(0);
    briefly().exits(0);
    agent.changes_line(11);
    briefly().exits(5);
    repo.foreman("request-review").exits(2).says("--session");
}

#[test]
fn the_card_goes_on_top_and_alerts_once() {
    let repo = quiet();
    repo.agent("risky").does_risky_work();
    let agent = repo.agent("s1");
    agent.writes("README.md", "# Better\n").runs("git foreman request-review").runs("git foreman request-review");
    let top = &repo.foreman("list --json").json()[0];
    assert_eq!((&top["session"], &top["level"], &top["review"]), (&json!("s1"), &json!("low"), &json!("pending")));
    if cfg!(feature = "inbox") {
        assert_eq!(repo.read("../alerts"), "s1\n");
    }
}
