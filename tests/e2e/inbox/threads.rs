//! A review that goes round between a real agent and the page.

use std::thread;

use serde_json::json;

use super::browse;
use crate::{
    incident::{drive_with, project},
    support::Repo,
};

/// The scripted model cannot read what it is told, so its commands look the comments' ids up.
fn reply(index: usize, text: &str) -> String {
    format!(
        "git foreman reply $(git foreman brief | sed -n 's/^  Comment \\([0-9a-f]*\\).*/\\1/p' | sed -n {index}p) -m '{text}'"
    )
}

fn keep_off_the_desktop(repo: &Repo) {
    std::fs::write(repo.home.join(".foreman/config.json"), json!({"notify_desktop": false}).to_string()).unwrap();
}

fn goes_round(repo: &Repo, agent: &str, wait: serde_json::Value, arguments: &[&str]) {
    keep_off_the_desktop(repo);
    let cart = "def total(items):\n    t = 0\n    for item in items:\n        t += round(item.price)\n    return t\n";
    let steps = json!([
        {"write": "src/cart.py", "content": cart},
        wait,
        {"edit": "src/cart.py", "old": "def total(items):", "new": "# Prices are in euros.\ndef total(items):"},
        {"edit": "src/cart.py", "old": "        t += round(item.price)", "new": "        t += item.price"},
        {"shell": reply(1, "It is the running total")},
        {"shell": reply(2, "It no longer rounds")},
        wait,
        {"say": "You approved it."},
    ]);
    let told = thread::scope(|scope| {
        let reviewing = scope.spawn(|| browse(repo, "threads.js", "round"));
        let told = drive_with(repo, agent, steps, arguments);
        reviewing.join().unwrap();
        told
    });
    for heard in ["src/cart.py:2: What is t?", "src/cart.py:4: Round once, at the end", "Approved by dev"] {
        assert!(told.contains(heard), "the model was not told {heard:?}");
    }
    let card = &repo.foreman("list --all --json").json()[0];
    assert_eq!(card["review"], "approved");
    assert!(!card["findings"].to_string().contains("gate_tampering"), "{card:#}");
    assert_eq!(repo.sh("cat .git/foreman/sessions/*.jsonl | grep -c '\"event\":{\"prompt\"'"), "1");
}

#[test]
fn claude_code_asks_is_commented_on_fixes_and_is_approved_in_one_turn() {
    goes_round(&project("claude"), "claude", json!({"shell": "git foreman request-review --wait"}), &[]);
}

#[test]
fn codex_does_the_same_from_its_sandbox() {
    let wait =
        json!({"tool": "exec_command", "args": {"cmd": "git foreman request-review --wait", "yield_time_ms": 30000}});
    goes_round(&project("codex"), "codex", wait, &["-c", "sandbox_mode=workspace-write"]);
}

fn answered() -> Repo {
    let repo = Repo::new();
    keep_off_the_desktop(&repo);
    let agent = repo.agent_with_task("s1", "Recompute two values");
    agent.changes_line(10).changes_line(20).says("Done.");
    repo.foreman("flag s1 -m 'Nearly there.\nsrc/app.py:10: Why is this needed?\nsrc/app.py:20: Rename it'").exits(0);
    agent.edits("src/app.py", "recompute(20", "rework(20").runs(&reply(2, "The cache is stale here"));
    agent.runs(&reply(3, "Renamed")).runs("git foreman request-review").hook("SessionEnd", json!({}));
    repo
}

scenarios! { "threads.js":
    threads_are_answered_resolved_and_reopened => talk on answered();
}
