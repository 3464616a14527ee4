//! Each experiment in words, also those that were not tried.

use super::claims::{new_failures, old_failures};
use crate::{
    judge::quoted,
    model::{Doubt, Experiment, ExperimentName as Name, ExperimentResult as Outcome, Trial, TrialResult, Trials},
    text,
};

type Told = (Outcome, String);

pub fn experiments(trials: &Trials) -> Vec<Experiment> {
    let tell = |&name: &Name| {
        let told = match name {
            Name::Tests => Some(tests(trials)),
            _ if trials.left_out.contains(&name) => Some(skipped("it was left out")),
            Name::OldTestsOnNewCode => old_tests(trials),
            Name::NewTestsOnOldCode => new_tests(trials),
            Name::FailuresOnOldCode => failures(trials),
            Name::Hunks | Name::Later(_) => hunks(trials),
        };
        let (result, detail) = told.unwrap_or_else(|| skipped(why_not(trials)));
        Experiment { name, result, detail }
    };
    Name::ALL.iter().map(tell).collect()
}

/// Marks an experiment as being about earlier code.
pub fn outdate(experiment: &mut Experiment) {
    if experiment.result != Outcome::Skipped {
        experiment.result = Outcome::Unknown;
        experiment.detail = format!("the code has changed since; then, {}", experiment.detail);
    }
}

fn skipped(why: &str) -> Told {
    (Outcome::Skipped, format!("not tried: {why}"))
}

fn why_not(trials: &Trials) -> &'static str {
    match (trials.interrupted, trials.tests.result) {
        (Some(Doubt::OutOfTime), _) => "the time budget was spent",
        (Some(doubt), _) => doubt.why(),
        (None, TrialResult::Unknown(_)) => "the tests gave no result",
        (None, TrialResult::Failed) => "the tests fail as they are",
        (None, TrialResult::Passed) => "the command runs no tests",
    }
}

/// The words for a pass or a failure, unless the trial was neither.
fn told(trial: &Trial, pass: &str, failure: impl FnOnce() -> String) -> Told {
    match trial.result {
        TrialResult::Passed => (Outcome::Passed, pass.to_owned()),
        TrialResult::Failed => (Outcome::Failed, failure()),
        TrialResult::Unknown(doubt) => (Outcome::Unknown, doubt.why().to_owned()),
    }
}

/// "test_a, test_b failed".
pub fn what_failed(trial: &Trial) -> String {
    match trial.failed {
        _ if !trial.failures.is_empty() => format!("{} failed", named(&trial.failures)),
        _ if trial.unloaded => "they did not build or load".to_owned(),
        Some(failed @ 1..) => format!("{} failed", text::count(failed as usize, "test")),
        _ => "they failed".to_owned(),
    }
}

pub fn named(tests: &[impl AsRef<str>]) -> String {
    text::some_of(&tests.iter().map(|test| text::clip(test.as_ref(), 100)).collect::<Vec<_>>())
}

fn tests(trials: &Trials) -> Told {
    let trial = &trials.tests;
    let pass = trial.passed.map_or("it passed".to_owned(), |passed| format!("{passed} passed"));
    let (result, detail) = told(trial, &pass, || what_failed(trial));
    (result, format!("{}: {detail}", quoted(&trials.command)))
}

fn old_tests(trials: &Trials) -> Option<Told> {
    let trial = trials.old_tests_on_new_code.as_ref()?;
    let pass = if trials.changed_tests { "the tests as they were still pass" } else { "the tests were not changed" };
    Some(told(trial, pass, || format!("with the tests as they were, {}", what_failed(trial))))
}

fn new_tests(trials: &Trials) -> Option<Told> {
    let trial = trials.new_tests_on_old_code.as_ref()?;
    let pass = if trials.changed_code { "no test notices the change being missing" } else { "only tests were changed" };
    Some(told(trial, pass, || format!("without the change, {}", what_failed(trial))))
}

fn failures(trials: &Trials) -> Option<Told> {
    if trials.tests.is_pass() {
        return Some(skipped("no test fails"));
    }
    let base = trials.old_tests_on_old_code.as_ref().filter(|_| trials.tests.is_failure())?;
    Some(told(base, "the tests passed before the change", || {
        let parts =
            [(old_failures(trials), "failed before the change too"), (new_failures(trials), "passed before it")];
        let parts = parts.iter().filter(|(tests, _)| !tests.is_empty());
        let parts: Vec<String> = parts.map(|(tests, what)| format!("{} {what}", named(tests))).collect();
        if parts.is_empty() { format!("before the change, {}", what_failed(base)) } else { parts.join("; ") }
    }))
}

fn hunks(trials: &Trials) -> Option<Told> {
    if trials.hunks.is_empty() {
        let has_none = trials.hunks_in_all == 0 && trials.tests.is_pass() && trials.new_tests_on_old_code.is_some();
        return has_none.then(|| skipped("no source changed outside the tests"));
    }
    let place = |hunk: crate::model::Passage| format!("{}:{}", hunk.path, hunk.lines.start + 1);
    let unnoticed: Vec<String> = super::unnoticed(trials).map(place).collect();
    let noticed = trials.hunks.iter().filter(|(_, trial)| trial.is_failure()).count();
    let open = trials.hunks_in_all.saturating_sub(noticed + unnoticed.len());
    let mut detail = format!("the tests notice {noticed} of {}", text::count(trials.hunks_in_all, "hunk"));
    if !unnoticed.is_empty() {
        detail += &format!(", and miss {}", text::some_of(&unnoticed));
    }
    if open > 0 {
        detail += &format!("; {open} not tried to the end");
    }
    let result = match (unnoticed.len(), open) {
        (1.., _) => Outcome::Failed,
        (_, 1..) => Outcome::Unknown,
        _ => Outcome::Passed,
    };
    Some((result, detail))
}
