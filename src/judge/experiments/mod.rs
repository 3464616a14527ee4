//! What the runs of `prove` mean. [`sides`] tells tests from code, so that they can be run against each other.
//!
//! `summary` words each experiment, `old_tests` judges the tests that no longer pass as they were, and `claims` weighs
//! "fixed" and "pre-existing".

mod claims;
mod old_tests;
pub mod reading;
pub mod sides;
mod summary;

use super::session::Session;
use crate::model::{BranchProof, Claim, Event, Finding, Passage, Proofs, Trials, id_of};

/// Adds the findings of a session's proofs, and verifies the claims that they bear out.
pub(super) fn weigh(session: &Session, claims: &mut [Claim], findings: &mut Vec<Finding>) -> Proofs {
    let proofs = session.journal.entries.iter().filter_map(|(_, entry)| match &entry.event {
        Event::Proved(trials) => Some((entry.at, &**trials)),
        _ => None,
    });
    let timeline = session.timeline;
    let is_current = |trials: &Trials| trials.tested.is_some_and(|at| timeline.code.is_same(at, timeline.end));
    // A later proof that tries less, or another command, takes back nothing that an earlier one found. Only a change
    // of the test's file does, or of the code if that is then proved.
    let compares =
        |trials: &Trials| trials.old_tests_on_new_code.as_ref().is_some_and(|it| it.is_pass() || it.is_failure());
    let latest = proofs.clone().rfind(|(_, trials)| compares(trials)).map(|(_, trials)| trials.tests.tree);
    for (_, trials) in proofs.clone().filter(|(_, trials)| is_current(trials) || Some(trials.tests.tree) == latest) {
        let stands = |finding: &Finding| is_current(trials) || is_as_left(session, trials, finding);
        findings.extend(old_tests::findings(session, trials).into_iter().filter(stands));
    }
    for (_, trials) in proofs.clone().filter(|(_, trials)| is_current(trials)) {
        claims::weigh(session, trials, claims, findings);
    }

    let branch = proofs.clone().rfind(|(_, trials)| trials.of_branch).map(|(at, trials)| BranchProof {
        tree: trials.tests.tree,
        at,
        experiments: summary::experiments(trials),
        unnoticed: unnoticed(trials).collect(),
    });
    let Some((_, last)) = proofs.clone().rfind(|(_, trials)| trials.tested.is_some()) else {
        return Proofs { branch, ..Proofs::default() };
    };
    let mut experiments = summary::experiments(last);
    if !is_current(last) {
        experiments.iter_mut().for_each(summary::outdate);
    }
    Proofs { experiments, unnoticed: unnoticed(last).filter(|_| is_current(last)).collect(), branch }
}

/// Whether the proof had the file of a finding as this session left it.
fn is_as_left(session: &Session, trials: &Trials, finding: &Finding) -> bool {
    let proved = trials.changes.iter().find(|change| Some(&change.path) == finding.path.as_ref());
    proved.is_some_and(|proved| {
        let last = session.timeline.steps.iter().rfind(|step| step.change.path == proved.path);
        last.is_some_and(|step| id_of(step.change.after) == id_of(proved.after))
    })
}

fn unnoticed(trials: &Trials) -> impl Iterator<Item = Passage> {
    trials.hunks.iter().filter(|(_, trial)| trial.is_pass()).map(|(hunk, _)| hunk.clone())
}
