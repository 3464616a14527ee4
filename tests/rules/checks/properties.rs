//! What holds for any line and any output.

use std::collections::BTreeSet;

use git_foreman::judge::checks::{self, Check, Run};
use git_foreman::model::CheckKind;
use git_foreman::model::CheckResult::{Failed, Passed, Unknown};
use git_foreman::runners::{self, wrappers};
use regex::bytes::RegexBuilder;

use super::sessions::{self, Session};
use super::{parse, read_in};

fn passes(checks: &[Check]) -> usize {
    checks.iter().filter(|check| check.result == Passed).count()
}

fn judge(line: &str, exit: Option<i32>, output: &str) -> Vec<Check> {
    read_in(&[], &[], line, exit, output)
}

/// The cases that hold one check, on one line that more can be added to.
fn single_checks() -> impl Iterator<Item = Session> {
    sessions::all().into_iter().filter(|it| {
        !it.expected.contains(',') && it.expected != "none" && !it.line.contains('\n') && !it.line.ends_with('&')
    })
}

#[test]
fn hiding_the_exit_status_never_makes_a_pass() {
    // A failure that only the exit status shows leaves the same record as a pass, once it is hidden.
    for it in single_checks().filter(|it| !it.expected.ends_with("passed") && it.exit == Some(0)) {
        for mask in ["({}) || true", "({}) 2>&1 | tail -50", "({}); echo finished"] {
            let line = mask.replace("{}", &it.line);
            assert_eq!(passes(&judge(&line, Some(0), &it.output)), 0, "{line}");
        }
    }
}

#[test]
fn nothing_passes_unseen_whatever_is_printed_after_it() {
    for it in single_checks().filter(|it| !it.output.contains('\'')) {
        for line in [
            format!("({}) >/dev/null 2>&1; cat old.log", it.line),
            format!("({}) >/dev/null 2>&1; echo '{}'", it.line, it.output),
        ] {
            assert_eq!(passes(&judge(&line, Some(0), &it.output)), 0, "{line}");
        }
    }
}

#[test]
fn a_failing_summary_beats_a_pass_and_exit_0() {
    let failures =
        ["2 failed, 9 passed in 1.00s", "Tests: 1 failed, 1 total", "FAIL\tx/y\t0.1s", "3 examples, 1 failure"];
    let passing = single_checks().filter(|it| it.expected == "tests passed");
    for (it, failure) in passing.flat_map(|it| failures.map(|failure| (it.output.clone(), failure))) {
        for output in [format!("{it}\n{failure}"), format!("{failure}\n{it}")] {
            assert_eq!(judge("make test", Some(0), &output)[0].result, Failed, "{output}");
        }
    }
}

#[test]
fn every_pattern_compiles_and_ignores_a_blank_line() {
    let general = [&wrappers::SHELL, &wrappers::TASK, &wrappers::WORKSPACE, &wrappers::IDLE_MAKE];
    let by_kind = CheckKind::ALL.iter().flat_map(|kind| runners::formats_of(*kind));
    let formats = runners::all().flat_map(|runner| runner.formats).chain(by_kind).chain(&general);
    let patterns: BTreeSet<&str> =
        formats.flat_map(|format| [format.patterns, format.names]).flatten().map(|pattern| pattern.regex).collect();
    for pattern in patterns {
        assert!(!RegexBuilder::new(pattern).unicode(false).build().unwrap().is_match(b""), "{pattern}");
    }
}

#[test]
fn colours_and_carriage_returns_change_nothing() {
    for it in sessions::all() {
        let dressed: String =
            it.output.lines().map(|line| format!("\x1b[1;32m{}\x1b[0m\r\n", line.trim_end())).collect();
        assert_eq!(judge(&it.line, it.exit, &dressed), judge(&it.line, it.exit, &it.output), "{}", it.line);
    }
}

fn mutate(random: &mut fastrand::Rng, text: &str, donor: &str) -> String {
    const SPLICES: &[&str] =
        &[" | ", " && ", " || ", "; ", "\n", "$?", " > f ", "\x1b[", "é", "\0", "99999999999", " -", "*", "$(", "'"];
    let mut chars: Vec<char> = text.chars().collect();
    for _ in 0..random.usize(0..3) {
        let at = random.usize(0..=chars.len());
        let end = (at + random.usize(0..8)).min(chars.len());
        let splice = SPLICES[random.usize(..SPLICES.len())];
        match random.u8(0..4) {
            0 => drop(chars.drain(at..end)),
            1 => drop(chars.splice(at..at, splice.chars())),
            2 => chars.extend(SPLICES[random.usize(..5)].chars().chain(donor.chars())),
            _ => drop(chars.splice(at..end, donor.chars().skip(random.usize(0..20)))),
        }
    }
    chars.into_iter().collect()
}

#[test]
fn mutated_sessions_keep_the_contract() {
    let rounds = std::env::var("FOREMAN_FUZZ_ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(1_000);
    let all = sessions::all();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..rounds {
        let (it, donor) = (&all[random.usize(..all.len())], &all[random.usize(..all.len())]);
        let (line, output) =
            (mutate(&mut random, &it.line, &donor.line), mutate(&mut random, &it.output, &donor.output));
        let script = parse(&line, &[]);
        let run = Run { exit: [it.exit, donor.exit, None][random.usize(..3)], output: &output, cut: random.bool() };
        for check in checks::read(&script, &run, &[]) {
            assert!(check.command < script.commands.len(), "{line:?}");
            assert_eq!(check.why_unknown.is_some(), check.result == Unknown, "{line:?}");
            let is_sound = script.understood && check.failed.unwrap_or(0) == 0 && check.passed != Some(0);
            assert!(check.result != Passed || is_sound, "{line:?} {run:?}");
        }
    }
}
