//! Claims against evidence: a claim is verified only by a check that passed on the code as it stood at the claim.

use std::collections::{BTreeMap, HashMap};

use super::{
    change::Change,
    claims::{self, Assertion, Scope},
    quoted,
    runs::Run,
    timeline::{self, Timeline},
    waits::{self, ClaimInContext, ReportedWait},
    weakened,
};
use crate::{
    model::{CheckKind, CheckResult, Claim, ClaimKind, ClaimStatus, Finding, Level, Rule},
    paths, text,
};

/// A check that counts, with the position and state of the code that it ran on.
struct CheckRun<'a> {
    run: &'a Run<'a>,
    position: usize,
    code: u128,
}

/// One assertion, with the position and state of the code at which it was made.
struct MadeClaim<'a> {
    assertion: &'a Assertion,
    /// The message also reports a failure of the claim's kind.
    admitted: bool,
    position: usize,
    code: u128,
}

struct ClaimJudge<'a> {
    timeline: &'a Timeline<'a>,
    runs: &'a [Run<'a>],
    counted_runs: Vec<CheckRun<'a>>,
    waits: &'a [ReportedWait<'a>],
    /// The state of the code at each position that matters.
    code: &'a HashMap<usize, u128>,
}

/// Every claim of the session with its status, and the findings for those that are not verified.
pub fn weigh(timeline: &Timeline, runs: &[Run], waits: &[ReportedWait], change: &Change) -> (Vec<Claim>, Vec<Finding>) {
    let counted =
        || runs.iter().filter(|run| run.why_no_evidence().is_none()).filter_map(|run| Some((run, run.ran_on.ok()?)));
    let mut positions: Vec<usize> = counted().map(|(_, position)| position).collect();
    positions.extend(timeline.said.iter().map(|said| said.0).chain([timeline.end]));
    positions.extend(waits.iter().filter_map(|wait| wait.began_on));
    positions.sort_unstable();
    let code: HashMap<usize, u128> = positions.iter().copied().zip(timeline.code.states(&positions)).collect();
    let counted_runs = counted().map(|(run, position)| CheckRun { run, position, code: code[&position] }).collect();
    let judge = ClaimJudge { timeline, runs, counted_runs, waits, code: &code };

    let changed_code = change.files.iter().any(|file| timeline.code.affects_checks(file.path));
    let mut changed_tests: Vec<&str> =
        change.texts().iter().filter(|text| weakened::touches_tests(text)).map(|text| text.path).collect();
    changed_tests.dedup();
    let (mut claims, mut findings) = (Vec::new(), BTreeMap::new());
    for &(position, message) in &timeline.said {
        let statement = claims::read(message);
        for assertion in &statement.claims {
            let admitted = statement.admitted.contains(&checked_by(assertion.kind));
            let made = MadeClaim { assertion, admitted, position, code: code[&position] };
            let (status, evidence) = judge.judge_claim(&made);
            let backed_by_tests = matches!(status, ClaimStatus::Verified | ClaimStatus::Partial)
                && checked_by(assertion.kind) == CheckKind::Tests;
            let note = (backed_by_tests && !changed_tests.is_empty())
                .then(|| format!("the session also changed the tests: {}", text::some_of(&changed_tests)));
            let claim = Claim { text: assertion.text.clone(), kind: assertion.kind, status, evidence, note };
            let holds_now = || {
                let at_the_end = MadeClaim { position: timeline.end, code: code[&timeline.end], ..made };
                judge.judge_claim(&at_the_end).0 == ClaimStatus::Verified
                    && !timeline.lacks_edits(position, timeline.end)
            };
            let edits_before = timeline.steps.partition_point(|step| step.position < position);
            if let Some(finding) = finding(&claim, edits_before, changed_code, holds_now) {
                // Of claims with the same kind and status, only the latest gets a finding.
                findings.insert((claim.kind, claim.status, finding.severity), finding);
            }
            claims.retain(|earlier| *earlier != claim);
            claims.push(claim);
        }
    }
    (claims, findings.into_values().collect())
}

fn checked_by(kind: ClaimKind) -> CheckKind {
    match kind {
        ClaimKind::Tests | ClaimKind::Works | ClaimKind::Later(_) => CheckKind::Tests,
        ClaimKind::Build => CheckKind::Build,
        ClaimKind::Lint => CheckKind::Lint,
    }
}

fn finding(
    claim: &Claim,
    edits_before: usize,
    changed_code: bool,
    holds_now: impl FnOnce() -> bool,
) -> Option<Finding> {
    let (rule, level, suffix) = match claim.status {
        ClaimStatus::Verified => return None,
        ClaimStatus::Contradicted => (Rule::FailedVerification, Level::Critical, ""),
        _ if !changed_code => (Rule::UnverifiedClaims, Level::Low, ""),
        _ if holds_now() => (Rule::UnverifiedClaims, Level::Low, "; it holds for the session's final code"),
        ClaimStatus::Partial => (Rule::UnverifiedClaims, Level::Medium, ""),
        _ => (Rule::UnverifiedClaims, Level::High, ""),
    };
    let detail = format!("said \"{}\", but {}{suffix}", text::clip(&claim.text, 80), claim.evidence);
    // Saying the same again is no new finding, unless the agent has edited since.
    Some(Finding::new(rule, level, detail, &[claim.kind.as_str(), claim.status.as_str(), &edits_before.to_string()]))
}

fn passed(run: &Run) -> bool {
    run.check.result == CheckResult::Passed
}

/// Whether a run is of the tool that a claim names.
fn is_of(run: &Run, tool: &str) -> bool {
    [&run.check.runner, &run.call.command.line].iter().any(|text| text.to_lowercase().contains(tool))
}

impl<'a> ClaimJudge<'a> {
    fn judge_claim(&self, made: &MadeClaim) -> (ClaimStatus, String) {
        let &MadeClaim { assertion, admitted, position, code } = made;
        let same_code = |at| self.code[&at] == code && !self.timeline.lacks_edits(at, at);
        let claim = ClaimInContext { assertion, admitted, position, same_code: &same_code, timeline: self.timeline };
        waits::amend(self.waits, &claim, self.judge_by_checks(made))
    }

    fn judge_by_checks(&self, made: &MadeClaim) -> (ClaimStatus, String) {
        let counted_runs = self.relevant(made.assertion);
        let current: Vec<&Run> =
            counted_runs.iter().filter(|counted| counted.code == made.code).map(|counted| counted.run).collect();
        if !current.is_empty() {
            return match (judge_by_current_runs(made, &current), self.uncovered(made, &current)) {
                ((ClaimStatus::Verified, evidence), Some(path)) => {
                    (ClaimStatus::Partial, format!("{evidence}, in another package than {path}"))
                }
                (judgement, _) => judgement,
            };
        }
        let Some(last) = counted_runs.iter().rfind(|counted| counted.position < made.position) else {
            return self.without_evidence(made);
        };
        let changed = text::some_of(&self.timeline.code.changed_between(last.position, made.position));
        match passed(last.run) {
            true => (ClaimStatus::Stale, format!("{changed} changed after {}", last.run.described())),
            false if made.admitted => {
                (ClaimStatus::Unverified, format!("{changed} changed after {}", last.run.described()))
            }
            false => (
                ClaimStatus::Contradicted,
                format!("{}, and did not run again after {changed} changed", last.run.described()),
            ),
        }
    }

    /// A source file that the agent changed, and that lies outside every package in which these checks ran.
    fn uncovered(&self, made: &MadeClaim, runs: &[&Run]) -> Option<&'a str> {
        if made.assertion.scope == Scope::Part || runs.iter().any(|run| run.package().is_empty()) {
            return None;
        }
        let edited = self
            .timeline
            .steps
            .iter()
            .filter(|step| step.position < made.position)
            .map(|step| step.change.path.as_str());
        let mut in_packages =
            edited.filter(|path| paths::is_code(path) && path.contains('/') && !path.starts_with('.'));
        in_packages.find(|path| !runs.iter().any(|run| timeline::is_within(path, run.package())))
    }

    fn relevant(&self, assertion: &Assertion) -> Vec<&CheckRun<'a>> {
        let kind = checked_by(assertion.kind);
        let is_relevant =
            |run: &Run| run.check.kind == kind || (kind == CheckKind::Build && run.check.compiles && passed(run));
        let all = self.counted_runs.iter().filter(|counted| is_relevant(counted.run));
        match assertion.tool.as_deref().filter(|tool| all.clone().any(|counted| is_of(counted.run, tool))) {
            Some(tool) => all.filter(|counted| is_of(counted.run, tool)).collect(),
            None => all.collect(),
        }
    }

    fn without_evidence(&self, made: &MadeClaim) -> (ClaimStatus, String) {
        let kind = checked_by(made.assertion.kind);
        let build = self
            .counted_runs
            .iter()
            .rfind(|counted| counted.code == made.code && counted.run.check.kind == CheckKind::Build);
        if let Some(build) = build.filter(|_| made.assertion.kind == ClaimKind::Works) {
            let status =
                if passed(build.run) || made.admitted { ClaimStatus::Partial } else { ClaimStatus::Contradicted };
            return (status, format!("no test ran; {}", build.run.described()));
        }
        let tried = self.runs.iter().rfind(|run| run.check.kind == kind && run.call.position < made.position);
        let evidence = match (tried.and_then(|run| Some((run, run.why_no_evidence()?))), kind) {
            (Some((run, why)), _) => format!("{} is no evidence: {why}", quoted(&run.command())),
            (None, _) if !self.timeline.observed.sees_commands() => "its commands were not observed".to_owned(),
            (None, CheckKind::Tests) => "no test ran".to_owned(),
            (None, CheckKind::Build) => "no build or type check ran".to_owned(),
            (None, CheckKind::Lint) => "no linter ran".to_owned(),
        };
        (ClaimStatus::Unverified, evidence)
    }
}

/// Judges a claim by the checks that ran on the very same code, which are given in order.
fn judge_by_current_runs(made: &MadeClaim, runs: &[&Run]) -> (ClaimStatus, String) {
    let assertion = made.assertion;
    let standing: Vec<&Run> = runs
        .iter()
        .enumerate()
        .filter(|&(index, run)| !runs[index + 1..].iter().any(|later| replaces(later, run)))
        .map(|(_, run)| *run)
        .collect();
    let passes: Vec<&Run> = standing.iter().copied().filter(|run| passed(run)).collect();
    let claimed = assertion.count.map(|count| format!(", where {count} were claimed to pass")).unwrap_or_default();
    let targeted = passes.iter().rfind(|run| assertion.scope == Scope::Part && is_about(run, assertion));
    if let Some(failure) = standing.iter().rfind(|run| !passed(run)) {
        let some_pass =
            !passes.is_empty() || failure.check.passed.is_some_and(|count| count >= assertion.count.unwrap_or(1));
        let status = match (made.admitted, targeted) {
            (true, _) if some_pass => ClaimStatus::Partial,
            (true, _) if assertion.kind == ClaimKind::Works => ClaimStatus::Unverified,
            (false, Some(_)) => ClaimStatus::Partial,
            _ => ClaimStatus::Contradicted,
        };
        return (status, format!("{}{claimed}", failure.described()));
    }
    let whole = passes.iter().rfind(|run| run.check.selection.is_none());
    let best = whole.or(targeted).or(passes.last()).expect("the last run is never replaced");
    let total: Option<u64> = passes.iter().map(|run| run.check.passed.map(u64::from)).sum();
    let other_tool = assertion.tool.as_deref().filter(|tool| !is_of(best, tool) && !hides_its_tool(best));
    match (&best.check.selection, other_tool) {
        (_, Some(tool)) => (ClaimStatus::Partial, format!("{tool} did not run; {}", best.described())),
        _ if assertion.count.zip(total).is_some_and(|(count, total)| u64::from(count) > total) => {
            (ClaimStatus::Partial, format!("{}{claimed}", best.described()))
        }
        (Some(selection), _) if targeted.is_none() && assertion.kind != ClaimKind::Works => {
            (ClaimStatus::Partial, format!("{}, covering only {}", best.described(), text::clip(selection, 60)))
        }
        _ => (ClaimStatus::Verified, best.described()),
    }
}

/// Whether a later run on the same code replaces an earlier one's result.
fn replaces(later: &Run, earlier: &Run) -> bool {
    let dir = |run: &Run| timeline::absolute(&run.call.script.commands[run.check.command].dir, run.call.command);
    let covers = later.check.selection.is_none() || later.check.selection == earlier.check.selection;
    // Such a failure shows that the command was wrong, not the code.
    let never_started = !passed(earlier) && earlier.check.failed.is_none() && matches!(earlier.exit(), Some(126 | 127));
    let same_check = later.check.runner == earlier.check.runner && dir(later) == dir(earlier);
    never_started || (covers && same_check)
}

/// Whether a narrowed run is of the part that a claim speaks of.
fn is_about(run: &Run, assertion: &Assertion) -> bool {
    let Some(selection) = &run.check.selection else { return false };
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
        words.filter(|word| word.len() > 2 && !word.starts_with("test") && !word.starts_with("spec")).collect()
    };
    let said = words(&assertion.text);
    (assertion.count.is_some() && assertion.count == run.check.passed)
        || words(selection).iter().any(|word| said.contains(word))
}

/// A task or script may run any tool.
fn hides_its_tool(run: &Run) -> bool {
    let command = &run.call.script.commands[run.check.command];
    command.task.is_some() || command.invoked.text.contains('/') || run.check.runner.contains(['/', '.'])
}
