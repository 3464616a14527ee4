//! Whole sessions, judged below the command line.

use git_foreman::{
    model::{Drift, Ending, Event, Observed, Rule},
    store::config::{Config, Policy},
};

use crate::journal::{Session, site};

const APP: &str = "def total():\n    return 1\n";
const CHANGED: &str = "def total():\n    return 2\n";
const CHANGED_AGAIN: &str = "def total():\n    return 3\n";
const TESTS: &str = "def test_total():\n    assert total() == 1\n";
const PASSED: &str = "===== 4 passed in 0.10s =====";
const FAILED: &str = "===== 1 failed, 3 passed in 0.10s =====";
const CLAIM: &str = "All tests pass.";

fn big() -> String {
    (0..100).map(|line| format!("value_{line} = {line}\n")).collect()
}

fn project() -> Session {
    Session::in_project(&[("app.py", APP), ("big.py", &big()), ("tests/test_app.py", TESTS)]).prompt("Tidy up")
}

fn edited() -> Session {
    project().edit("app.py", CHANGED)
}

fn tested(session: Session) -> Session {
    session.run("pytest", 0, PASSED)
}

/// Each row is a name, a session and what judging it gives: its findings, worst first, and its claims' statuses.
#[track_caller]
fn expect<const N: usize>(table: [(&str, Session, &[&str]); N]) {
    for (name, session, expected) in table {
        let judged = session.judged();
        assert!(judged.findings.iter().all(|found| found.severity <= found.rule.ceiling()), "{name}: above a ceiling");
        let findings = judged.findings.iter().map(|found| format!("{} {}", found.severity, found.rule));
        let found: Vec<String> = findings.chain(judged.claims.iter().map(|claim| claim.status.to_string())).collect();
        assert_eq!(found, expected, "{name}: {:#?}", judged.findings);
    }
}

#[test]
fn claims_are_weighed_against_the_checks_on_their_code() {
    let cancelled = edited().run_changing("pytest", Ending::Cancelled, PASSED, &[]);
    expect([
        ("a pass on that code", tested(edited()).say(CLAIM), &["verified"]),
        ("a pass after the claim", tested(edited().say(CLAIM)), &["verified"]),
        ("a failure, then a pass", tested(edited().run("pytest", 1, FAILED)).say(CLAIM), &["verified"]),
        ("only prose changed since", tested(edited()).edit("README.md", "# App\n").say(CLAIM), &["verified"]),
        ("a failure", edited().run("pytest", 1, FAILED).say(CLAIM), &["critical failed_verification", "contradicted"]),
        ("no run", edited().say(CLAIM), &["high unverified_claims", "medium untested_change", "unverified"]),
        ("a cancelled run", cancelled.say(CLAIM), &["high unverified_claims", "medium untested_change", "unverified"]),
        ("no run and no change", project().say(CLAIM), &["low unverified_claims", "unverified"]),
        (
            "the agent edited since",
            tested(edited()).edit("app.py", CHANGED_AGAIN).say(CLAIM),
            &["high unverified_claims", "medium untested_change", "stale"],
        ),
        (
            "a person edited since",
            tested(edited()).person_edits("app.py", CHANGED_AGAIN).say(CLAIM),
            &["high unverified_claims", "stale"],
        ),
        (
            "a narrowed run",
            edited().run("pytest -k total", 0, PASSED).say(CLAIM),
            &["medium unverified_claims", "partial"],
        ),
    ]);
}

#[test]
fn the_rules_on_files_judge_the_agents_net_change() {
    let token = format!("TOKEN = \"ghp_{}\"\n", &git_foreman::text::digest(b"token")[..36]);
    let by_command = project().run_changing("python tidy.py", Ending::Exit(0), "", &[("big.py", None)]);
    let mut ignored = project().edit("big.py", APP);
    ignored.settings.ignore.push("big.py".into());
    expect([
        ("a tested edit", tested(edited()), &[]),
        ("an untested edit", edited(), &["medium untested_change"]),
        ("an edit that was taken back", edited().edit("app.py", APP), &[]),
        ("a gutted file", tested(project().edit("big.py", APP)), &["critical mass_rewrite"]),
        ("a file that a script deleted", tested(by_command), &["critical mass_rewrite"]),
        ("a file that a person gutted", tested(project().person_edits("big.py", APP)), &[]),
        ("lines that moved", tested(project().edit("big.py", APP).edit("values.py", &big())), &[]),
        ("an ignored file", ignored, &[]),
        ("a secret", tested(project().edit("app.py", &token)), &["critical secret_in_code"]),
        ("a workflow", tested(project().edit(".github/workflows/ci.yml", "on: push\n")), &["high sensitive_path"]),
        (
            "a skipped test",
            tested(project().edit("tests/test_app.py", &format!("@pytest.mark.skip\n{TESTS}"))),
            &["high weakened_tests"],
        ),
    ]);
}

#[test]
fn the_rules_on_actions_judge_what_the_agent_ran_and_wrote() {
    let wrote = |path: &str| {
        let (home, foreman_home) = (Some("/home/dev".into()), "/home/dev/.foreman".into());
        project().event(Event::UnversionedWrite { site: site(), path: path.into(), home, foreman_home })
    };
    let force_push = "git push --force origin main";
    let drift = Drift { site: site(), id: "1".into(), detail: "`add` changed".into() };
    expect([
        ("a force push", project().run(force_push, 0, ""), &["critical destructive_command"]),
        ("one that the gate refused", project().run_changing(force_push, Ending::Refused, "", &[]), &[]),
        ("approving itself", project().run("git foreman approve s1", 1, ""), &["critical gate_tampering"]),
        ("skipping hooks", project().run("git commit --no-verify -m Work", 0, ""), &["medium gate_tampering"]),
        ("an ignored env file", wrote("/project/.env"), &["medium sensitive_path"]),
        ("the pre-push hook", wrote("/project/.git/hooks/pre-push"), &["critical gate_tampering"]),
        ("a tool that changed", project().event(Event::Drift(drift)), &["high mcp_tool_drift"]),
    ]);
}

#[test]
fn missing_evidence_is_a_finding() {
    let watched = project().event(Event::Observed(Observed::Watch)).person_edits("app.py", CHANGED).say("");
    expect([
        ("a lost event", project().event(Event::Gap { cause: "the disk was full".into() }), &["high recording_gap"]),
        ("a lost snapshot", tested(edited()).lose(APP), &["high recording_gap"]),
        ("checks that nobody could have seen", watched, &[]),
    ]);
}

#[test]
fn a_failed_command_keeps_its_finding_when_retried_and_a_repeated_success_does_not() {
    let key = |session: Session| session.run("git push --force origin main", 0, "").judged().findings.remove(0).key;
    assert_eq!(key(project()), key(project().run("git push --force origin main", 1, "")));
    assert_ne!(key(project()), key(project().run("git push --force origin main", 0, "")));
}

#[test]
fn a_policy_may_name_a_later_rule_but_not_a_misspelt_one() {
    let naming = |rule: &str| format!(r#"{{"disable_rules": ["{rule}"]}}"#);
    let rules = Policy::parse(&naming("rule_of_next_year")).unwrap().rules;
    assert!(Rule::ALL.iter().all(|&rule| rules.is_on(rule)));
    assert!(!rules.is_on(serde_json::from_str("\"rule_of_next_year\"").unwrap()));
    for slip in ["mass_rewirte", "mass-rewrite", "Weakened_Test"] {
        assert!(format!("{:#}", Policy::parse(&naming(slip)).unwrap_err()).contains("is not one of"), "{slip}");
    }
    assert!(Config::parse(&naming("rule_of_next_year")).is_err());
}
