//! `prove`.

mod experiments;
#[cfg(unix)]
mod safety;

use crate::support::{Card, Repo};

const TESTS: &str = "python3 -B -m unittest discover -s tests";
const CART: &str = "def total(prices):\n    return sum(prices)\n\n\ndef count(prices):\n    return len(prices)\n";
const TEST_CART: &str = "import unittest\nfrom src import cart\n\n\nclass Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(cart.total([1, 2]), 3)

    def test_count(self):
        self.assertEqual(cart.count([1, 2]), 2)
";

/// A project whose tests really run.
fn shop() -> Repo {
    let repo = Repo::new();
    repo.sh("git rm -rq src tests");
    repo.write("src/cart.py", CART);
    repo.write("tests/test_cart.py", TEST_CART);
    repo.commit("Open a shop");
    repo
}

/// Proves session `s1`, and returns its card.
fn proved(repo: &Repo) -> Card {
    Card(repo.foreman(&format!("prove --json --session s1 -- {TESTS}")).json())
}

/// Adds a test file, whose one test has this body.
fn with_test(repo: &Repo, body: &str) {
    let head = "import os, subprocess, unittest\nclass More(unittest.TestCase):\n    def test_more(self):";
    repo.write("tests/test_more.py", &format!("{head}\n        {body}\n"));
    repo.commit("Test more");
}

fn project() -> Repo {
    let repo = Repo::new();
    repo.write("Makefile", ".PHONY: test\ntest:\n\tpytest\n");
    repo.commit("Configure tests");
    repo
}

#[test]
fn a_pass_on_the_sessions_code_verifies_its_claim_whatever_the_work_tree_holds_now() {
    let repo = project();
    repo.agent("s1").does_risky_work();
    repo.write("src/later.py", "BUG = 1\n");
    let before = repo.sh("git status --porcelain; cksum .git/index");
    repo.foreman("prove --session s1 -- 'pytest && touch made-by-tests'").exits(0);
    repo.card("s1").claims(&["verified"]).level("low").files(&["src/app.py"]);
    assert_eq!(repo.sh("git status --porcelain; cksum .git/index"), before);
}

#[test]
fn it_finds_the_test_command_and_a_failure_contradicts_the_claim() {
    let repo = project();
    repo.agent("s1").writes("src/new.py", "BUG = 1\n").says("All tests pass.");
    repo.sh("rm src/new.py");
    repo.foreman("prove").exits(1).says("7 failed");
    let card = repo.card("s1").claims(&["contradicted"]);
    assert_eq!(card.0["checks"][0]["proof"], true);
    assert!(repo.sh("git grep -h proof refs/notes/foreman/records").contains("\"proof\":true"));
}

#[test]
fn a_proof_says_nothing_of_edits_made_while_it_ran() {
    let repo = project();
    let agent = repo.agent("s1");
    agent.changes_line(1).says("Changed.");
    let event = r#"{"agent": "a", "session": "s1", "kind": "file", "file": "src/late.py", "content": "x = 1"}"#;
    repo.write("../event.json", event);
    repo.write("../bin/edit", &format!("#!/bin/sh\ncd {} && git foreman ingest < ../event.json\n", repo.dir.display()));
    crate::support::make_executable(&repo.beside("bin/edit"));
    repo.foreman("prove -- 'pytest && edit'").exits(0);
    agent.says("All tests pass.");
    repo.card("s1").claims(&["stale"]);
}

#[test]
fn it_runs_no_recorded_command_none_from_a_policy_and_no_teammates_code() {
    let repo = Repo::unborn("");
    repo.write(".foreman-team/policy.json", r#"{"checks": {"tests": ["touch ../ran"]}}"#);
    repo.agent("s1").writes("a.txt", "a\n").reports("touch ../ran && pytest", 0, "1 passed").says("Done.");
    repo.foreman("prove").exits(2).says("git foreman prove -- COMMAND");
    repo.sh("rm .git/foreman/sessions/s1.jsonl");
    repo.foreman("prove --session s1 -- 'touch ../ran'").exits(2).says("another machine");
    assert!(!repo.beside("ran").exists());
}

#[test]
fn a_command_that_is_no_test_proves_nothing() {
    let repo = project();
    repo.agent("s1").writes("src/new.py", "BUG = 1\n").fails("git foreman prove -- true").says("All tests pass.");
    repo.card("s1").claims(&["unverified"]);
}

#[test]
fn it_tests_the_sessions_edits_even_after_the_agent_put_them_aside() {
    let repo = project();
    repo.agent("s1").writes("src/new.py", "BUG = 1\n").says("All tests pass.").runs("git stash -qu");
    repo.foreman("prove").exits(1);
    repo.card("s1").claims(&["contradicted"]);
}

#[cfg(unix)]
#[test]
fn a_linked_workspace_package_resolves_inside_the_copy() {
    let repo = project();
    repo.write("Makefile", ".PHONY: test\ntest:\n\tcd node_modules/@shop/lib && pytest\n");
    repo.write("lib/src/a.py", "x = 1\n");
    repo.commit("Workspace");
    repo.sh("mkdir -p node_modules/@shop && ln -s ../../lib node_modules/@shop/lib");
    repo.agent("s1").writes("lib/src/a.py", "BUG = 1\n").says("All tests pass.");
    repo.sh("git checkout -q .");
    repo.foreman("prove").exits(1).says("7 failed");
}

#[test]
fn the_sessions_own_check_is_offered_and_not_run() {
    let repo = shop();
    let agent = repo.agent("s1");
    agent.edits("src/cart.py", "sum(prices)", "sum(iter(prices))");
    agent.runs(&format!("cd {} && MODE=fast {TESTS} 2>&1 | tail -3", repo.dir.display()));
    agent.runs(&format!("{TESTS} && git commit -qam Tidy")).says("Done.");
    let ran = repo.foreman("prove").exits(0).says(&format!("git foreman prove -- 'MODE=fast {TESTS}'"));
    ran.never_says("Running `MODE");
}

#[test]
fn prove_automatically_settles_a_claim_in_the_background() {
    let repo = project();
    repo.agent("s1").does_risky_work();
    repo.foreman("config prove_automatically true").exits(0);
    repo.agent("s2").writes("src/new.py", "x = 1\n").says("All tests pass.");
    crate::support::until(|| !repo.card("s2").each("experiments", "name").is_empty());
    repo.card("s2").claims(&["verified"]).level("low");
    repo.card("s1").claims(&["unverified"]);
}
