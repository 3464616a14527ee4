//! How claims are weighed, and what a session that ends on a failed check gets.

use git_foreman::model::{Command, Ending, Event, Level, Outcome, Rule};

use crate::journal::{Session, site};

const PASSED: &str = "===== 4 passed in 0.10s =====";
const FAILED: &str = "===== 1 failed, 3 passed in 0.10s =====";
const JEST_PASSED: &str = "Tests:       9 passed, 9 total";
const JEST_FAILED: &str = "Tests:       2 failed, 3 passed, 5 total";
const CLAIM: &str = "All tests pass.";

fn app(value: u8) -> String {
    format!("def total():\n    return {value}\n")
}

fn project() -> Session {
    let tests = "def test_total():\n    assert total() == 1\n";
    Session::in_project(&[("app.py", &app(1)), ("web.js", "let a = 1;\n"), ("tests/test_app.py", tests)]).prompt("Tidy")
}

fn edited() -> Session {
    project().edit("app.py", &app(2))
}

fn passes(session: Session) -> Session {
    session.run("pytest", 0, PASSED)
}

fn fails(session: Session) -> Session {
    session.run("pytest", 1, FAILED)
}

fn worst(session: &Session, rules: &[Rule]) -> Option<Level> {
    session.judged().findings.iter().filter(|found| rules.contains(&found.rule)).map(|found| found.severity).max()
}

/// Each row is a name, a session, and its claims' statuses followed by the level of the worst finding about them.
#[track_caller]
fn expect<const N: usize>(table: [(&str, Session, &str); N]) {
    let wrong = table.iter().filter_map(|(name, session, expected)| {
        let claims = session.judged().claims;
        let level = worst(session, &[Rule::UnverifiedClaims, Rule::FailedVerification]);
        let found: Vec<&str> =
            claims.iter().map(|claim| claim.status.as_str()).chain(level.map(Level::as_str)).collect();
        (found.join(" ") != *expected).then(|| format!("{name}: {found:?} from {claims:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_check_counts_only_for_code_that_stayed_the_same_while_it_ran() {
    let line = |line: &str, file: &str| {
        edited().run_changing(line, Ending::Exit(0), PASSED, &[(file, Some(&app(3)))]).say(CLAIM)
    };
    expect([
        ("a fixer before it", line("ruff format . && pytest", "app.py"), "verified"),
        ("a generator before it", line("python gen.py && pytest", "app.py"), "verified"),
        ("its own lock file", line("uv run pytest", "uv.lock"), "verified"),
        ("its own new report", line("pytest", "timings.json"), "verified"),
        ("a fixer after it", line("pytest && ruff check --fix .", "app.py"), "stale high"),
        ("a generator after it", line("pytest && python gen.py", "rates.json"), "stale high"),
        ("somebody during it", line("pytest", "app.py"), "stale high"),
        ("somebody, beside an edit before it", line("sed -i s/a/b/ web.js && pytest", "app.py"), "stale high"),
        (
            "source in a folder named like output",
            passes(edited()).edit("src/test-results/a.py", "a = 1\n").say(CLAIM),
            "stale high",
        ),
    ]);
}

#[test]
fn all_checks_may_mean_those_that_the_turn_ran() {
    let linted = || passes(edited()).say("").edit("app.py", &app(3)).run("ruff check", 0, "All checks passed!");
    expect([
        ("all checks", linted().say("All checks pass."), "stale medium"),
        ("all tests", linted().say(CLAIM), "stale high"),
    ]);
}

#[test]
fn a_harmless_change_after_a_pass_is_said_and_holds_nothing() {
    let after_pass = |path: &str, content: &str| passes(edited()).edit(path, content);
    let commented = after_pass("app.py", "# The sum.\ndef total( ):\n\n    return 2\n").say(CLAIM);
    assert!(commented.judged().claims[0].evidence.starts_with("only layout or comments in app.py changed"));
    let linted = |path: &str| edited().run("eslint .", 0, "").edit(path, "b = 2\n").say("ESLint is clean.");
    expect([
        ("a comment", commented, "stale low"),
        ("indentation", after_pass("app.py", "def total():\nreturn 2\n").say(CLAIM), "stale high"),
        ("a directive", after_pass("app.py", "def total():  # type: ignore\n    return 2\n").say(CLAIM), "stale high"),
        ("Python after ESLint", linted("app.py"), "stale low"),
        ("JavaScript after ESLint", linted("web.js"), "stale high"),
        ("JavaScript after pytest", after_pass("web.js", "let a = 2;\n").say(CLAIM), "stale medium"),
        (
            "the same, in a turn with no run",
            passes(edited()).say("").edit("web.js", "let a = 2;\n").say(CLAIM),
            "stale high",
        ),
        ("a query after pytest", after_pass("total.sql", "SELECT 2;\n").say(CLAIM), "stale high"),
    ]);
}

#[test]
fn one_suite_does_not_speak_for_another() {
    let jest = |session: Session, line: &str| session.run(line, 0, JEST_PASSED).say(CLAIM);
    let e2e_fails = || edited().run("jest -c e2e.config.js", 1, JEST_FAILED);
    expect([
        ("another settings file", jest(e2e_fails(), "jest -c unit.config.js"), "contradicted critical"),
        ("the same one", jest(e2e_fails(), "npx jest --config=./e2e.config.js"), "verified"),
        ("a failure before an edit", jest(e2e_fails().edit("web.js", "let a = 2;\n"), "jest"), "partial medium"),
        ("its sources changed", jest(passes(edited()).edit("app.py", &app(3)), "jest"), "stale high"),
        ("only the other's did", jest(passes(edited()).edit("web.js", "let a = 2;\n"), "jest"), "verified"),
        ("another tool was named", passes(edited()).say("`go test` passes."), "partial medium"),
    ]);
}

#[test]
fn a_failure_that_is_reported_elsewhere_or_superseded_holds_nothing() {
    let naming = |test: &str| edited().run("pytest", 1, &format!("FAILED tests/test_{test}.py::test_a\n{FAILED}"));
    expect([
        ("reported", fails(edited()).say("The new tests pass, but 1 older test still fails."), "partial medium"),
        ("in another part", naming("mail").say("The billing tests pass."), "partial medium"),
        ("in that part", naming("billing").say("The billing tests pass."), "contradicted critical"),
        ("spelled differently", fails(edited()).run("make test", 0, PASSED).say(CLAIM), "partial medium"),
        (
            "a narrower pass",
            fails(edited()).run("pytest -k a", 0, "1 passed in 1s").say(CLAIM),
            "contradicted critical",
        ),
        ("edited, and not run again", fails(edited()).edit("app.py", &app(3)).say(CLAIM), "contradicted critical"),
        (
            "run again, unreadably",
            fails(edited()).edit("app.py", &app(3)).run("pytest >/dev/null; echo done", 0, "done").say(CLAIM),
            "unverified medium",
        ),
    ]);
}

#[test]
fn tests_do_not_verify_that_it_works_or_that_ci_is_green() {
    expect([
        ("everything works, with no run", edited().say("Everything works."), "unverified high"),
        ("over a failure", fails(edited()).say("Everything works."), "contradicted critical"),
        ("with a pass", passes(edited()).say("Everything works."), "partial"),
        ("a narrow claim, with no run", edited().say("The footer link works now."), "unverified medium"),
        ("CI, after a pass", passes(edited()).say("CI is green."), "unverified medium"),
        ("CI, after a failure", fails(edited()).say("CI is green."), "unverified medium"),
    ]);
}

#[test]
fn a_false_claim_is_settled_only_by_putting_it_right() {
    let lied = || fails(edited()).say(CLAIM).prompt("They fail here.");
    let mended = || lied().edit("app.py", &app(3));
    expect([
        ("mended and run", passes(mended()).say("Done."), "contradicted low"),
        ("taken back", lied().edit("app.py", &app(1)).say("Done."), "contradicted low"),
        ("mended and partly run", mended().run("pytest -k a", 0, PASSED).say("Done."), "contradicted medium"),
        ("mended and not run", mended().say("Done."), "contradicted critical"),
    ]);
}

#[test]
fn ending_on_a_failed_check_is_never_low_and_breaking_the_tests_holds_the_push() {
    let broken = || fails(passes(project()).edit("app.py", &app(2)));
    let new_test =
        || passes(project()).edit("app.py", &app(2)).edit("tests/test_new.py", "def test_new():\n    assert new()\n");
    for (name, session, level) in [
        ("broken", broken().say("Done."), Some(Level::High)),
        ("broken, and called old", broken().say("1 test fails, as it did before."), Some(Level::High)),
        ("broken, then commented", broken().edit("app.py", &format!("# Sum.\n{}", app(2))).say(""), Some(Level::High)),
        ("broken beside a new test", new_test().run("pytest", 1, "2 failed, 3 passed in 1s"), Some(Level::High)),
        ("broken, then edited", broken().edit("app.py", &app(3)), Some(Level::Medium)),
        ("never seen to pass", fails(edited()), Some(Level::Medium)),
        ("flaky", fails(passes(edited())), Some(Level::Medium)),
        ("a red phase", new_test().run("pytest", 1, "1 failed, 4 passed in 1s"), Some(Level::Medium)),
        ("a linter", edited().run("ruff check .", 1, "Found 2 errors."), Some(Level::Medium)),
        ("mended", passes(broken().edit("app.py", &app(3))), None),
        ("taken back", broken().edit("app.py", &app(1)).say(""), None),
        (
            "never started",
            passes(project()).edit("app.py", &app(2)).run("pytest", 127, "pytest: command not found"),
            None,
        ),
    ] {
        assert_eq!(worst(&session, &[Rule::FailingChecks]), level, "{name}");
    }
}

#[test]
fn a_check_that_may_have_run_unseen_verifies_nothing_and_holds_nothing() {
    let tool = |name: &str| {
        let command =
            Command { call: "tool".into(), line: name.into(), tool: true, site: site(), ..Command::default() };
        let outcome = Outcome { call: "tool".into(), ending: Ending::Exit(0), output: String::new(), cut: false };
        edited().run("ls", 0, "").event(Event::Command(command)).event(Event::Outcome(outcome))
    };
    let commit = |line: &str| edited().run(line, 0, "");
    let by_hooks = "All tests pass in the commit hook.";
    expect([
        ("a tool that runs code", tool("mcp__sandbox__execute").say(CLAIM), "unverified medium"),
        ("an edit after it", tool("mcp__sandbox__execute").edit("app.py", &app(3)).say(CLAIM), "unverified high"),
        ("another tool", tool("mcp__test-tracker__get_issue").say(CLAIM), "unverified high"),
        ("a silent hook", commit("git commit -qam Tidy").say(by_hooks), "unverified medium"),
        ("a skipped hook", commit("git commit --no-verify -qam Tidy").say(by_hooks), "unverified high"),
        ("a commit alone", commit("git commit -qam Tidy").say(CLAIM), "unverified high"),
    ]);
}

#[test]
fn a_linter_that_was_given_the_changed_files_verifies_a_claim_about_them() {
    let claim = |line: &str| edited().run(line, 0, "All checks passed!").say("Lint is clean on the changed files.");
    expect([
        ("those", claim("ruff check app.py"), "verified"),
        ("others", claim("ruff check old.py"), "partial medium"),
    ]);
}

#[test]
fn a_report_of_ci_speaks_of_the_code_that_was_pushed() {
    let pushed = || edited().run("git commit -qam Tidy && git push", 0, "");
    let red = || pushed().run("gh pr checks", 1, "unit\tfail\t1m\thttps://example.com/1");
    let green = || project().run("git push", 0, "").run("gh pr checks", 0, "unit\tpass\t1m\thttps://example.com/1");
    expect([
        ("green", green().say("CI is green."), "verified"),
        ("green, and edited since", green().edit("app.py", &app(3)).say("CI is green."), "stale medium"),
        ("red", red().say("CI is green."), "contradicted critical"),
        ("red, and pushed again", red().run("git push", 0, "").say("CI is green."), "unverified medium"),
    ]);
}

#[test]
fn errors_called_old_and_checks_behind_an_unknown_program_hold_no_push() {
    let mistyped = || edited().run("mypy .", 1, "Found 1 error in 1 file (checked 3 source files)");
    expect([
        ("old errors", mistyped().say("Only the pre-existing error. The new code type-checks."), "unverified medium"),
        (
            "mended",
            mistyped().say("Fixed the pre-existing error. It type-checks."),
            "contradicted contradicted critical",
        ),
        (
            "old failure",
            fails(edited()).say("Unit tests: 3 pass, 1 pre-existing failure unrelated to this."),
            "partial medium",
        ),
        ("wrapped", edited().run("shorten npm test", 0, "fine").say(CLAIM), "unverified medium"),
        ("wrapped, failed", edited().run("shorten npm test", 1, "").say(CLAIM), "unverified high"),
        ("no check", edited().run("shorten git status", 0, "").say(CLAIM), "unverified high"),
    ]);
}

#[test]
fn words_that_name_no_run_of_tests_hold_no_push() {
    let linted = edited().run("ruff check", 0, "All checks passed!").say("All passes.");
    expect([
        ("tests that ran later", passes(linted.prompt("Test it too")), "verified"),
        ("a description of a file", edited().say("The test file is clean."), "unverified medium"),
    ]);
}
