//! The session ends on a failed check, whatever it says.

use std::cell::LazyCell;

use super::{Finding, Level, Rule, Session};
use crate::{
    judge::{
        evidence::{
            self,
            results::{Changed, CheckRun, Results, Seen},
            suite::Cover,
        },
        runs::Run,
        stints::Stints,
    },
    model::{CheckKind, CheckResult},
    paths, text,
};

/// At most one finding for each kind of check: its worst failure, and of those the latest.
pub fn findings(session: &Session) -> Vec<Finding> {
    let (results, end) = (&Results::new(session.timeline, session.runs, session.blobs), session.timeline.end);
    let standing = results.standing(&results.checks.iter().collect::<Vec<_>>(), end);
    let failures = standing.iter().filter(|seen| !seen.check.passed());
    let failures = failures.filter(|seen| seen.still_applies() || !seen.is_perhaps_superseded(&standing));
    let on_claims =
        LazyCell::new(|| evidence::weigh(session.timeline, session.runs, &[], session.change, session.blobs).1);
    let contradicts_a_claim = |failure: &Seen| {
        let quotes_it = |found: &Finding| {
            found.severity == Level::Critical && found.detail.contains(&failure.check.run.described())
        };
        session.settings.is_on(Rule::FailedVerification) && on_claims.iter().any(quotes_it)
    };
    let worst = |kind: &CheckKind| {
        let of_kind = failures.clone().filter(|seen| seen.check.kind() == *kind);
        let found = of_kind.map(|failure| (failure, finding(session, results, failure, &standing)));
        // A medium finding would only repeat what `failed_verification` says.
        let news = found.filter(|(failure, found)| found.severity > Level::Medium || !contradicts_a_claim(failure));
        let worst = news.map(|(_, found)| found).max_by_key(|found| found.severity)?;
        // It stands for every failure of its kind, so it has an origin only if they share one.
        let failed = results.checks.iter().filter(|check| check.kind() == *kind && !check.passed());
        let origin = Stints::new(session.timeline).of_all(failed.map(|check| check.run.call.position));
        Some(worst.arising(origin, Some(*kind)))
    };
    CheckKind::ALL.iter().filter_map(worst).collect()
}

fn finding<'a>(session: &Session, results: &Results<'a>, failure: &Seen<'a, '_>, standing: &[Seen]) -> Finding {
    let run = failure.check.run;
    let is_sure = failure.still_applies() && !failure.is_perhaps_superseded(standing);
    let (level, detail) = match is_sure.then(|| broken_by(results, failure.check)).flatten() {
        Some(paths) => {
            (Level::High, format!("{}, and had passed before {} changed", run.described(), text::some_of(&paths)))
        }
        None if is_sure && passes_without_the_edits(session, run) => {
            (Level::High, format!("{}, and passed with the session's edits put aside", run.described()))
        }
        None if failure.still_applies() => (Level::Medium, format!("{} on the final code", run.described())),
        None => (Level::Medium, format!("{}, and no pass of it followed", run.described())),
    };
    // A review of one failure does not cover a greater one.
    let failed = run.check.failed.unwrap_or_default().to_string();
    Finding::new(Rule::FailingChecks, level, detail, &[run.check.kind.as_str(), &run.check.runner, &failed])
}

/// The code that the agent changed since these tests last passed. `None` if nothing shows that they ever did: they
/// may be new, as in the red phase of test-first work, or have failed from the start.
fn broken_by<'a>(results: &Results<'a>, failure: &CheckRun<'a>) -> Option<Vec<&'a str>> {
    let earlier = results.checks.iter().take_while(|check| check.run.call.end < failure.run.call.end);
    let passed_by_name = |check: &CheckRun| {
        failure.run.check.failed_tests.iter().any(|test| check.run.check.passed_tests.contains(test))
    };
    let pass = earlier.filter(|check| passed_by_name(check) || check.passed() && had_run(check, failure)).last()?;
    let since = results.seen_from(pass, failure.position);
    if failure.kind() != CheckKind::Tests || since.changed != Changed::Logic {
        return None;
    }
    let (tests, mut code): (Vec<&str>, Vec<&str>) = since.paths.iter().partition(|path| paths::is_test(path));
    let edits = results.timeline.steps.iter().filter(|step| step.position > pass.position);
    code.retain(|path| edits.clone().any(|step| step.change.path == *path));
    let same_tests = failure.suite.covers(&pass.suite) == Cover::Whole;
    let passes = pass.run.check.passed.zip(failure.run.check.passed).filter(|_| same_tests);
    ((old_tests_fail(passes, !tests.is_empty()) || passed_by_name(pass)) && !code.is_empty()).then_some(code)
}

/// Whether the same tests passed on the code without the session's edits. If the session also changed tests, only a
/// fall in the number of passes shows that old ones fail.
fn passes_without_the_edits(session: &Session, failure: &Run) -> bool {
    let failed = &failure.check;
    let (tests, code): (Vec<&str>, Vec<&str>) =
        session.files().map(|file| file.path).partition(|path| paths::is_test(path));
    let dir = |run: &Run| run.call.script.commands[run.check.command].dir.clone();
    let is_the_same = |run: &&Run| {
        let check = &run.check;
        (&check.runner, &check.selection, &check.suite, dir(run))
            == (&failed.runner, &failed.selection, &failed.suite, dir(failure))
    };
    let baseline = session.runs.iter().filter(is_the_same).rfind(|run| run.is_baseline());
    let shows_a_break = |pass: &Run| old_tests_fail(pass.check.passed.zip(failed.passed), !tests.is_empty());
    failed.kind == CheckKind::Tests
        && code.iter().any(|path| paths::is_code(path))
        && baseline.is_some_and(|run| run.check.result == CheckResult::Passed && shows_a_break(run))
}

/// Whether a failure is one of tests that used to pass, given how many passed before and now. If none passes, a new
/// test that cannot be loaded may have stopped the run.
fn old_tests_fail(passes: Option<(u32, u32)>, tests_changed: bool) -> bool {
    match passes {
        Some((before, now)) => now < before && (now > 0 || !tests_changed),
        None => !tests_changed,
    }
}

/// Whether a run that passed had all of the tests of a run that failed.
fn had_run(pass: &CheckRun, failure: &CheckRun) -> bool {
    pass.suite.covers(&failure.suite) == Cover::Whole && !matches!(failure.run.exit(), Some(126 | 127))
}
