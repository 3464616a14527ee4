//! "Fixed" and "pre-existing", weighed against the old code.

use super::summary::{named, what_failed};
use crate::{
    judge::{claims, session::Session},
    model::{Claim, ClaimKind, ClaimStatus, Finding, Level, Rule, Subject, Trial, Trials},
    text,
};

pub fn weigh(session: &Session, trials: &Trials, claims: &mut [Claim], findings: &mut Vec<Finding>) {
    let Some(tested) = trials.tested else { return };
    let about_this_code = session.messages().filter(|(position, _)| session.timeline.code.is_same(*position, tested));
    let statements: Vec<_> = about_this_code.map(|(position, message)| (position, claims::read(message))).collect();

    if let Some(broken) = broken(trials) {
        let called_old = statements.iter().rev().find_map(|(_, statement)| statement.old_failures.as_ref());
        // If some failures are old, the agent may have meant those.
        match called_old.filter(|_| old_failures(trials).is_empty()) {
            Some(said) => {
                let detail = format!("said \"{}\", but {}", text::clip(said, 80), broken.detail);
                findings.push(Rule::FailedVerification.finding(detail, &[&broken.key]));
            }
            None if findings.iter().any(|it| it.rule == Rule::FailingChecks && it.severity >= Level::High) => {}
            None => findings.push(broken),
        }
    }

    let fixes = statements.iter().flat_map(|(position, it)| it.claims.iter().map(move |claim| (*position, claim)));
    let fixes: Vec<_> = fixes.filter(|(_, claim)| claim.fix && claim.kind == ClaimKind::Works).collect();
    let Some(without) = trials.new_tests_on_old_code.as_ref().filter(|_| trials.tests.is_pass()) else { return };
    for &(position, fix) in &fixes {
        let said = text::clip(&fix.text, 80);
        if without.is_pass() && trials.changed_tests && trials.changed_code {
            let detail = format!("said \"{said}\", but the new tests also pass without the change");
            findings.push(Finding::new(Rule::UnverifiedClaims, Level::Medium, detail, &["fix unnoticed"]));
        }
        // A test that notices the change may notice another part of it than this fix.
        let is_all_of_it = fixes.len() == 1 && is_first_turn_with_edits(session, position);
        let noticed = trials.hunks.iter().filter(|(_, trial)| trial.is_failure()).count();
        let is_in_doubt = |finding: &Finding| {
            (finding.severity >= Level::High && finding.rule.subject() == Subject::Diff)
                || (finding.settled.is_none() && finding.detail.contains(&said))
        };
        if without.has_failing_test()
            && trials.old_tests_on_new_code.as_ref().is_some_and(Trial::is_pass)
            && (is_all_of_it || (noticed > 0 && noticed == trials.hunks_in_all))
            && !findings.iter().any(is_in_doubt)
        {
            let is_it = |claim: &&mut Claim| (claim.kind, claim.status) == (fix.kind, ClaimStatus::Partial);
            for claim in claims.iter_mut().filter(is_it).filter(|claim| claim.text == fix.text) {
                claim.status = ClaimStatus::Verified;
                claim.evidence = format!("in `prove`, {} without the change and passed with it", what_failed(without));
            }
        }
    }
}

fn is_first_turn_with_edits(session: &Session, position: usize) -> bool {
    let timeline = session.timeline;
    let first = timeline.steps.iter().find(|step| timeline.code.affects_checks(&step.change.path));
    first.is_some_and(|step| !timeline.said.iter().any(|(at, _)| (step.position..position).contains(at)))
}

/// The finding for tests that passed before the change and fail after it.
fn broken(trials: &Trials) -> Option<Finding> {
    let (before, new) = (trials.old_tests_on_old_code.as_ref()?, new_failures(trials));
    let old_tests_fail = trials.old_tests_on_new_code.as_ref().is_some_and(Trial::is_failure);
    let what = match trials.tests.failures.is_empty() {
        false => (!new.is_empty()).then(|| named(&new))?,
        true => (trials.tests.is_failure() && before.is_pass() && old_tests_fail).then(|| "the tests".to_owned())?,
    };
    let detail = format!("in `prove`, {what} passed before the change and failed after it");
    Some(Rule::FailingChecks.finding(detail, &["broken", &new.join("\n")]))
}

/// The failing tests that also fail on the old code.
pub fn old_failures(trials: &Trials) -> Vec<&str> {
    let on_old_code = || [&trials.old_tests_on_old_code, &trials.new_tests_on_old_code].into_iter().flatten();
    failures(trials).filter(|test| on_old_code().any(|trial| trial.fails(test))).collect()
}

/// The failing tests that are known to pass on the old code.
pub fn new_failures(trials: &Trials) -> Vec<&str> {
    let shows = |trial: &Option<Trial>, what: &dyn Fn(&Trial) -> bool| trial.as_ref().is_some_and(what);
    let is_new = |test: &&str| {
        let was_there = shows(&trials.old_tests_on_new_code, &|trial| trial.fails(test));
        (was_there && shows(&trials.old_tests_on_old_code, &|trial| trial.clears(test)))
            || shows(&trials.new_tests_on_old_code, &|trial| trial.clears(test))
    };
    failures(trials).filter(is_new).collect()
}

fn failures(trials: &Trials) -> impl Iterator<Item = &str> {
    trials.tests.failures.iter().map(String::as_str).filter(|_| trials.tests.is_failure())
}
