//! Claims against evidence: a claim is verified only by a check that passed on the code as it stood at the claim.
//!
//! `results` tells which checks stand at a claim, and `verdict` what they say about it. This file adds the waits, and
//! decides whether a claim that was not backed still matters for the code that the session leaves.

pub mod actions;
mod ci;
mod naming;
pub mod results;
pub mod suite;
pub mod tested;
mod unread;
mod verdict;
mod written;

use std::collections::BTreeMap;

pub use self::verdict::checked_by;
use self::{
    results::Results,
    verdict::{MadeClaim, Verdict},
};
use super::{
    Blobs,
    change::Change,
    claims::{self, Assertion},
    runs::Run,
    stints::Stints,
    timeline::Timeline,
    waits::{self, ClaimInContext, ReportedWait},
    weakened,
};
use crate::{
    model::{CheckKind, Claim, ClaimKind, ClaimStatus, Finding, Level, Rule},
    text,
};

/// Every claim of the session with its status, and the findings for those that are not verified.
pub fn weigh(
    timeline: &Timeline,
    runs: &[Run],
    waits: &[ReportedWait],
    change: &Change,
    blobs: &dyn Blobs,
) -> (Vec<Claim>, Vec<Finding>) {
    let results = &Results::new(timeline, runs, blobs);
    let changed_code = change.files.iter().any(|file| timeline.code.affects_checks(file.path));
    let mut changed_tests: Vec<&str> =
        change.texts().iter().filter(|text| weakened::touches_tests(text)).map(|text| text.path).collect();
    changed_tests.dedup();
    let mut statements = written::statements(timeline, runs);
    statements.extend(timeline.said.iter().map(|&(position, message)| (position, claims::read(message))));
    statements.sort_by_key(|(position, _)| *position);
    let (mut claims, mut findings, stints) = (Vec::new(), BTreeMap::new(), Stints::new(timeline));
    for (position, statement) in statements {
        let earlier_turns = &timeline.said[..timeline.said.partition_point(|said| said.0 < position)];
        let turn_start = earlier_turns.last().map_or(0, |said| said.0);
        let origin = stints.at(position);
        for assertion in &statement.claims {
            let admitted = statement.admitted.contains(&checked_by(assertion.kind));
            let made = MadeClaim { assertion, admitted, position, turn_start, results, runs };
            let verdict = judge(&made, waits);
            if let Some(finding) = finding(&made, &verdict, waits, changed_code) {
                // Of claims with the same kind, status and origin, only the latest gets a finding.
                let finding = finding.arising(origin.clone(), (!assertion.ci).then(|| checked_by(assertion.kind)));
                findings.insert((assertion.kind, verdict.status, finding.severity, origin.clone()), finding);
            }
            let Verdict { status, evidence, .. } = verdict;
            let backed_by_tests = matches!(status, ClaimStatus::Verified | ClaimStatus::Partial)
                && checked_by(assertion.kind) == CheckKind::Tests;
            let note = (backed_by_tests && !changed_tests.is_empty())
                .then(|| format!("the session also changed the tests: {}", text::some_of(&changed_tests)));
            let claim = Claim {
                text: assertion.text.clone(),
                kind: assertion.kind,
                status,
                evidence,
                note,
                origin: origin.clone(),
            };
            claims.retain(|earlier| *earlier != claim);
            claims.push(claim);
        }
    }
    (claims, findings.into_values().collect())
}

/// The verdict of the checks, as the session's waits amend it. A narrow or uncertain claim never holds a push.
fn judge(made: &MadeClaim, waits: &[ReportedWait]) -> Verdict {
    let (&MadeClaim { assertion, admitted, position, .. }, timeline) = (made, made.results.timeline);
    let by_checks = if assertion.ci { ci::verdict(made) } else { made.verdict() };
    let claim = ClaimInContext { assertion, admitted, position, timeline };
    let (status, evidence) = waits::amend(waits, &claim, (by_checks.status, by_checks.evidence.clone()));
    let verdict = if evidence == by_checks.evidence { by_checks } else { Verdict::new(status, evidence) };
    if assertion.sweeping { verdict } else { verdict.at_most(Level::Medium) }
}

fn finding(made: &MadeClaim, verdict: &Verdict, waits: &[ReportedWait], changed_code: bool) -> Option<Finding> {
    let (assertion, timeline) = (made.assertion, made.results.timeline);
    let contradicted = verdict.status == ClaimStatus::Contradicted;
    // Passing tests are all that can be asked of "it works", even though they do not show it.
    let as_good_as_can_be = assertion.kind == ClaimKind::Works && verdict.status == ClaimStatus::Partial;
    if verdict.status == ClaimStatus::Verified || (as_good_as_can_be && verdict.level == Level::Low) {
        return None;
    }
    let edits_before = &timeline.steps[..timeline.steps.partition_point(|step| step.position < made.position)];
    let had_edited = edits_before.iter().any(|step| timeline.code.affects_checks(&step.change.path));
    let level = if had_edited || contradicted { verdict.level } else { Level::Low };
    let later = (level > Level::Low).then(|| later_backing(made, waits)).flatten();
    let rule = if contradicted { Rule::FailedVerification } else { Rule::UnverifiedClaims };
    let detail = format!("said \"{}\", but {}", text::clip(&assertion.text, 80), verdict.evidence);
    // Saying the same again is no new finding, unless the agent has edited since.
    let identity = [assertion.kind.as_str(), verdict.status.as_str(), &edits_before.len().to_string()];
    Some(match later {
        _ if had_edited && !changed_code => {
            Finding::new(rule, level, detail, &identity).settled("the change was taken back")
        }
        Some(later) if later.level == Level::Low => {
            Finding::new(rule, level, detail, &identity).settled(format!("later, {}", later.evidence))
        }
        Some(later) if later.level < level => {
            Finding::new(rule, level, detail, &identity).lowered(later.level, &format!("later, {}", later.evidence))
        }
        _ => Finding::new(rule, level, detail, &identity),
    })
}

/// The best verdict on the same claim for later code that still holds the edits it was about, if checks back it there.
fn later_backing(made: &MadeClaim, waits: &[ReportedWait]) -> Option<Verdict> {
    let timeline = made.results.timeline;
    let relevant = made.relevant();
    let mut passes = relevant.iter().filter(|check| check.passed() && check.position > made.position);
    let first_whole = passes.clone().find(|check| check.run.check.selection.is_none());
    let positions = first_whole.into_iter().chain(passes.next_back()).map(|check| check.position);
    // Later code may well have another number of tests.
    let assertion = &Assertion { count: None, ..made.assertion.clone() };
    positions
        .chain([timeline.end])
        .filter(|&at| !timeline.code.is_same(made.position, at) && !timeline.lacks_edits(made.position, at))
        .map(|position| judge(&MadeClaim { assertion, admitted: false, position, ..*made }, waits))
        .filter(|later| later.level == Level::Low || later.status == ClaimStatus::Partial)
        .min_by_key(|later| later.level)
}
