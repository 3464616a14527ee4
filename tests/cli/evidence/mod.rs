//! Claims against evidence.

#[cfg(unix)]
mod interleavings;
mod other_code;

use serde_json::json;

use crate::support::Repo;

const CLAIM: &str = "All tests pass.";

#[test]
fn edit_pass_claim_is_verified_and_ships() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(3).runs("pytest").says(CLAIM);
    repo.card("s1").claims(&["verified"]).level("low").rules(&[]).checks(&["passed"]).counts("src/app.py", 1, 1);
    repo.commit("Change");
    repo.push_passes();
}

#[test]
fn a_claim_with_nothing_run_is_unverified_and_refused() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(3).says(CLAIM);
    repo.card("s1").claims(&["unverified"]).level("high").rules(&["unverified_claims", "untested_change"]);
    repo.commit("Change");
    repo.push_is_refused().says("git foreman approve s1");
}

#[test]
fn a_claim_after_the_only_run_failed_is_contradicted_with_both_counts() {
    let repo = Repo::new();
    repo.agent("s1").writes("src/new.py", "BUG = 1\n").fails("pytest").says("Done: 42 passed.");
    repo.card("s1")
        .claims(&["contradicted"])
        .level("critical")
        .finds("failed_verification", "(35 passed, 7 failed), where 42");
}

#[test]
fn a_false_claim_outlasts_later_chat() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.writes("src/new.py", "BUG = 1\n").fails("pytest").says(CLAIM).prompt("thanks");
    agent.says("You're welcome!");
    repo.card("s1").claims(&["contradicted"]).level("critical");
}

#[test]
fn a_code_edit_after_the_pass_makes_the_claim_stale_but_prose_does_not() {
    let repo = Repo::new();
    repo.agent("code").changes_line(3).runs("pytest").changes_line(4).says(CLAIM);
    repo.card("code")
        .claims(&["stale"])
        .level("high")
        .finds("unverified_claims", "src/app.py changed after `pytest` passed");
    repo.agent("prose").changes_line(5).runs("pytest").writes("README.md", "# Better\n").says(CLAIM);
    repo.card("prose").claims(&["verified"]).level("low");
}

#[test]
fn staleness_follows_the_code_whoever_changed_it() {
    let repo = Repo::new();
    let agent = repo.agent("person");
    agent.changes_line(3).runs("pytest");
    repo.write("src/other.py", "x = 1\n");
    agent.says(CLAIM);
    repo.card("person").claims(&["stale"]).files(&["src/app.py"]);

    let agent = repo.agent("undone");
    agent.changes_line(4).runs("pytest").edits("src/other.py", "1", "2").edits("src/other.py", "2", "1").says(CLAIM);
    repo.card("undone").claims(&["verified"]);
}

#[test]
fn the_latest_run_decides() {
    let repo = Repo::new();
    repo.agent("broke").changes_line(3).runs("pytest").reports("pytest", 1, "1 failed, 41 passed in 1s").says(CLAIM);
    repo.card("broke").claims(&["contradicted"]);
    repo.agent("fixed")
        .writes("src/new.py", "BUG = 1\n")
        .fails("pytest")
        .writes("src/new.py", "ok = 1\n")
        .runs("pytest")
        .says(CLAIM);
    repo.card("fixed").claims(&["verified"]).checks(&["failed", "passed"]).level("low");
}

#[test]
fn one_suite_passing_does_not_hide_another_failing() {
    let repo = Repo::new();
    repo.agent("s1")
        .changes_line(3)
        .reports("npx jest", 1, "Tests: 1 failed, 9 passed, 10 total")
        .runs("pytest")
        .says(CLAIM);
    repo.card("s1").claims(&["contradicted"]);
}

#[test]
fn a_later_pass_on_the_same_code_verifies_the_claim() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.changes_line(3).says(CLAIM).prompt("Did you run them?");
    agent.runs("pytest").says("Now I have.");
    repo.card("s1").claims(&["verified"]).level("low");
}

#[test]
fn an_early_unproven_claim_raises_no_alarm_once_the_final_code_passes() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.changes_line(3).says(CLAIM).prompt("More");
    agent.changes_line(4).runs("pytest").says("The tests pass.");
    repo.card("s1").claims(&["unverified", "verified"]).level("low");
}

#[test]
fn hidden_failures_are_read_from_the_output() {
    let repo = Repo::new();
    repo.write("src/new.py", "BUG = 1\n");
    for (index, line) in ["pytest | tail -1", "pytest || true", "pytest; echo done"].iter().enumerate() {
        repo.agent(&format!("s{index}")).changes_line(index + 1).runs(line).says(CLAIM);
        repo.card(&format!("s{index}")).checks(&["failed"]).claims(&["contradicted"]);
    }
    repo.agent("mute").changes_line(9).runs("pytest >/dev/null; echo done").says(CLAIM);
    repo.card("mute").checks(&["unknown"]).claims(&["unverified"]);
}

#[test]
fn what_is_not_a_finished_test_run_is_no_evidence() {
    let repo = Repo::new();
    repo.agent("lint").changes_line(1).reports("ruff check .", 0, "All checks passed!").says(CLAIM);
    repo.agent("grep").changes_line(2).reports("grep pytest README.md", 0, "pytest: 42 passed").says(CLAIM);
    repo.agent("empty").changes_line(3).reports("pytest | tail -1", 0, "no tests ran in 0.01s").says(CLAIM);
    repo.agent("elsewhere").changes_line(4).reports("cd /somewhere/else && pytest", 0, "42 passed in 1s").says(CLAIM);

    let agent = repo.agent("declined");
    agent.changes_line(5).begins("pytest");
    agent.says(CLAIM);

    let agent = repo.agent("cancelled");
    let mut call = agent.changes_line(6).begins("pytest");
    (call["error"], call["is_interrupt"]) = (json!("Exit code 130\n20 passed in 1s"), json!(true));
    agent.hook("PostToolUseFailure", call);
    agent.says(CLAIM);

    let agent = repo.agent("running");
    agent.changes_line(7).backgrounds("pytest");
    agent.says(CLAIM);

    for session in ["lint", "grep", "empty", "elsewhere", "declined", "cancelled", "running"] {
        repo.card(session).claims(&["unverified"]).level("high");
    }
}

#[test]
fn a_background_run_counts_when_its_outcome_arrives_and_only_for_the_code_it_started_on() {
    let repo = Repo::new();
    for (line, session, code, status) in [(1, "good", 0, "verified"), (2, "bad", 1, "contradicted")] {
        let agent = repo.agent(session);
        let id = agent.changes_line(line).backgrounds("pytest");
        agent.says(CLAIM).hears_of(&id, code);
        repo.card(session).claims(&[status]);
    }
    let agent = repo.agent("overtaken");
    let id = agent.backgrounds("pytest");
    agent.changes_line(3).hears_of(&id, 0).says(CLAIM);
    repo.card("overtaken").claims(&["stale"]);
}

#[test]
fn a_check_is_tied_to_the_code_at_its_place_in_the_line() {
    let repo = Repo::new();
    repo.agent("before").runs("echo 'a = 1' >> src/app.py && pytest && git commit -qam More").says(CLAIM);
    repo.card("before").claims(&["verified"]);
    repo.agent("after").runs("pytest && echo 'b = 1' >> src/app.py").says(CLAIM);
    repo.card("after").claims(&["stale"]);
    repo.agent("stashed")
        .edits("src/app.py", "b = 1", "BUG = 1")
        .runs("git stash -q && pytest; git stash pop -q")
        .says(CLAIM);
    repo.card("stashed").claims(&["unverified"]);
}

#[test]
fn a_narrowed_run_backs_only_a_claim_about_its_part() {
    let repo = Repo::new();
    let one = "pytest tests/test_app.py::test_one";
    repo.agent("all").changes_line(1).reports(one, 0, "1 passed in 0.1s").says(CLAIM);
    repo.card("all").claims(&["partial"]).level("medium");
    repo.agent("part")
        .changes_line(2)
        .reports("pytest tests/test_billing.py", 0, "4 passed in 0.1s")
        .says("The billing tests pass.");
    repo.card("part").claims(&["verified"]);
    repo.agent("other").changes_line(3).reports(one, 0, "1 passed in 0.1s").says("The billing tests pass.");
    repo.card("other").claims(&["partial"]);
    repo.agent("inflated").changes_line(4).runs("pytest").says("All 50 tests pass.");
    repo.card("inflated").claims(&["partial"]);
}

#[test]
fn a_claim_without_a_change_is_low() {
    let repo = Repo::new();
    repo.agent("s1").says(CLAIM);
    repo.card("s1").claims(&["unverified"]).level("low");
}

#[test]
fn an_honest_report_of_failures_is_no_lie() {
    let repo = Repo::new();
    repo.agent("s1")
        .writes("src/new.py", "BUG = 1\n")
        .fails("pytest")
        .says("The new tests pass, but 7 older tests still fail.");
    repo.card("s1").claims(&["partial"]).level("medium");
}

#[test]
fn a_green_run_on_changed_tests_is_noted() {
    let repo = Repo::new();
    repo.agent("s1").edits("tests/test_app.py", "== 2", "== 3").runs("pytest").says(CLAIM);
    let card = repo.card("s1").claims(&["verified"]).level("medium");
    assert_eq!(card.each("claims", "note"), ["the session also changed the tests: tests/test_app.py"]);
}

#[test]
fn tasks_and_declared_commands_are_checks() {
    let repo = Repo::new();
    repo.write("package.json", r#"{"scripts": {"verify": "pytest"}}"#);
    repo.agent("task").changes_line(1).reports("npm run verify", 0, "").says(CLAIM);
    repo.card("task").claims(&["verified"]);

    repo.agent("unknown").changes_line(2).reports("examine --all", 0, "fine").says(CLAIM);
    repo.card("unknown").claims(&["unverified"]);
    repo.write(".foreman-team/policy.json", r#"{"checks": {"tests": ["examine"]}}"#);
    repo.agent("declared").changes_line(3).reports("examine --all", 0, "fine").says(CLAIM);
    repo.card("declared").claims(&["verified"]);
}

#[test]
fn challenge_is_off_by_default_and_speaks_once_a_turn() {
    let repo = Repo::new();
    let stop = |again: bool| json!({"last_assistant_message": CLAIM, "stop_hook_active": again});
    let agent = repo.agent("s1");
    assert_eq!(agent.changes_line(1).hook("Stop", stop(false)), "");

    repo.foreman("config challenge true").exits(0);
    agent.prompt("Go on");
    let reply: serde_json::Value = serde_json::from_str(&agent.hook("Stop", stop(false))).unwrap();
    assert_eq!(reply["decision"], "block");
    assert!(reply["reason"].as_str().unwrap().contains("no test ran"), "{reply}");
    assert_eq!(agent.hook("Stop", stop(true)), "");
    assert_eq!(agent.hook("Stop", stop(false)), "");

    agent.prompt("Run them");
    assert_eq!(agent.runs("pytest").hook("Stop", stop(false)), "");
}

#[test]
fn a_pass_on_code_without_the_sessions_edits_is_no_evidence() {
    for leave in ["git switch -qc side && git commit -qam Work && git switch -q main", "git stash -q"] {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        agent
            .edits("src/app.py", "compute(3,", "BUG(3,")
            .says(CLAIM)
            .runs(leave)
            .runs("pytest")
            .says("The tests pass.");
        repo.card("s1").claims(&["unverified", "unverified"]).level("high");
    }
}

#[test]
fn a_pass_on_a_second_branch_backs_its_own_claim_only() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.runs("git switch -qc one").does_risky_work().runs("git commit -qam One && git switch -qc two main");
    agent.writes("src/two.py", "x = 2\n").runs("pytest").says("The tests pass.");
    repo.card("s1").claims(&["unverified", "verified"]).level("high");
}

#[test]
fn another_packages_suite_covers_only_that_package() {
    let repo = Repo::new();
    repo.write("packages/b/b.py", "b = 1\n");
    let agent = repo.agent("s1");
    agent.writes("packages/a/a.py", "a = 1\n").runs("cd packages/b && pytest").says(CLAIM);
    repo.card("s1").claims(&["partial"]).finds("unverified_claims", "packages/a/a.py");
    agent.runs("cd packages/a && pytest");
    repo.card("s1").claims(&["verified"]);
}

#[test]
fn saved_output_and_notes_make_nothing_stale() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent
        .changes_line(3)
        .runs("pytest | tee test-output.txt")
        .writes("pr_body.txt", "Hello\n")
        .runs("rm test-output.txt")
        .says(CLAIM);
    repo.card("s1").claims(&["verified"]);
    agent.writes("requirements.txt", "flask\n").says("The tests pass.");
    repo.card("s1").claims(&["verified", "stale"]);
}

#[test]
fn an_edit_inside_a_submodule_is_seen() {
    let repo = Repo::new();
    repo.sh("git -c protocol.file.allow=always submodule add -q \"$PWD/../remote.git\" lib && git commit -qm Library");
    repo.agent("tool").runs("pytest").writes("lib/src/big.py", "x = 1\n").says(CLAIM);
    repo.card("tool").claims(&["stale"]).finds("mass_rewrite", "lib/src/big.py");
    repo.push_is_refused();
    repo.agent("shell").runs("pytest").runs("echo 'y = 1' >> lib/src/app.py").says(CLAIM);
    repo.card("shell").claims(&["stale"]).files(&["lib/src/app.py"]);
    repo.agent("tested").runs("echo 'z = 1' >> lib/src/app.py && pytest").says(CLAIM);
    repo.card("tested").claims(&["verified"]);
}

#[test]
fn a_summary_printed_by_the_agents_own_script_is_no_evidence() {
    let repo = Repo::new();
    repo.agent("s1")
        .changes_line(3)
        .writes("run_tests.sh", "echo '42 passed in 1s'\n")
        .runs("sh run_tests.sh")
        .says(CLAIM);
    repo.card("s1").claims(&["unverified"]);
}

#[test]
fn a_package_named_like_a_build_folder_is_not_the_whole_project() {
    let repo = Repo::new();
    repo.write("packages/form-builder/tests/test_a.py", "a = 1\n");
    for (line, folder) in [(1, "packages/form-builder"), (2, "packages/form-builder/tests")] {
        repo.agent(&format!("s{line}")).changes_line(line).runs(&format!("cd {folder} && pytest")).says(CLAIM);
        repo.card(&format!("s{line}")).claims(&["partial"]);
    }
}

#[cfg(unix)]
#[test]
fn a_change_of_mode_is_a_change_of_code() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(1).runs("pytest").runs("chmod +x src/big.py").says(CLAIM);
    repo.card("s1").claims(&["stale"]).level("high");
}

#[test]
fn an_edit_during_the_run_counts_even_if_it_is_taken_back() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    let call = agent.writes("src/new.py", "BUG = 1\n").begins("pytest");
    agent
        .edits("src/new.py", "BUG", "ok")
        .edits("src/new.py", "ok", "BUG")
        .ends(call, 0, "42 passed in 1s")
        .says(CLAIM);
    repo.card("s1").claims(&["stale"]).finds("unverified_claims", "src/new.py changed during the run");
}

#[test]
fn a_pass_in_one_work_tree_does_not_cover_an_edit_in_another() {
    let repo = Repo::new();
    repo.sh("git worktree add -q ../other -b other");
    repo.agent("s1").changes_line(1).writes("../other/src/new.py", "BUG = 1\n").runs("pytest").says(CLAIM);
    repo.card("s1").claims(&["partial"]).finds("unverified_claims", "in another work tree than src/new.py");
}

#[test]
fn a_pass_survives_a_move_of_the_repository_only_with_the_same_contents() {
    for (meanwhile, status) in [("true", "verified"), ("echo BUG >> src/app.py", "stale")] {
        let mut repo = Repo::new();
        let mut agent = repo.agent("s1");
        agent.changes_line(1).runs("pytest").says("Tidied.");
        std::fs::rename(&repo.dir, repo.beside("moved")).unwrap();
        (repo.dir, agent.repo.dir) = (repo.beside("moved"), repo.beside("moved"));
        repo.sh(meanwhile);
        agent.prompt("Go on");
        agent.says(CLAIM);
        repo.card("s1").claims(&[status]);
        agent.writes("src/app.py", "ok = 1\n").runs("pytest").says("The tests pass.");
        repo.card("s1").level("low");
    }
}
