//! What the forge's reports say about a claim. CI tests what was pushed, so a local run says nothing about it.

use super::verdict::{MadeClaim, Verdict};
use crate::{
    judge::{runs::Run, timeline::Call},
    model::{CheckResult, ClaimStatus, Level},
    paths,
    shell::{Command, Git},
    text,
};

/// The verdict on a claim about CI. Only a failure that nothing can have replaced holds a push, as the agent can also
/// learn of CI from the user or from a page.
pub fn verdict(made: &MadeClaim) -> Verdict {
    let unsure = |status, evidence| Verdict::new(status, evidence).at_most(Level::Medium);
    let reports = latest_reports(made);
    let Some(&report) = reports.iter().find(|run| run.check.result != CheckResult::Passed).or(reports.first()) else {
        return unsure(ClaimStatus::Unverified, "no result of CI was seen".to_owned());
    };
    let asks_or_pushes = |command: &Command| command.program == "gh" || pushes(command);
    let mut later_calls = calls_before(made, made.position).iter().filter(|call| call.position > report.call.position);
    match report.check.result {
        CheckResult::Failed
            if !made.admitted && !later_calls.any(|call| call.script.commands.iter().any(asks_or_pushes)) =>
        {
            Verdict::new(ClaimStatus::Contradicted, report.described())
        }
        CheckResult::Passed => match (untested(made, report).as_slice(), &report.check.selection) {
            ([], None) => Verdict::new(ClaimStatus::Verified, report.described()),
            ([], Some(part)) => unsure(ClaimStatus::Partial, format!("{}, covering only {part}", report.described())),
            (paths, _) => unsure(
                ClaimStatus::Stale,
                format!("{} without the last change to {}", report.described(), text::some_of(paths)),
            ),
        },
        _ => unsure(ClaimStatus::Unverified, format!("the last that was seen of CI: {}", report.described())),
    }
}

/// The report that shows CI to have passed on the code at the claim, if one does.
pub fn pass<'a>(made: &MadeClaim<'a, '_>) -> Option<&'a Run<'a>> {
    let reports = latest_reports(made);
    let all_pass = reports.iter().all(|run| run.check.result == CheckResult::Passed);
    reports.first().copied().filter(|report| all_pass && untested(made, report).is_empty())
}

/// The last report before the claim on each workflow, back to the last that shows all of them. The latest is first.
fn latest_reports<'a>(made: &MadeClaim<'a, '_>) -> Vec<&'a Run<'a>> {
    let mut latest: Vec<&Run> = Vec::new();
    for run in made.runs.iter().rev().filter(|run| run.is_ci() && run.call.end < made.position) {
        if !latest.iter().any(|later| later.check.selection.is_none() || later.check.selection == run.check.selection) {
            latest.push(run);
        }
    }
    latest
}

fn pushes(command: &Command) -> bool {
    Git::of(command).is_some_and(|git| git.subcommand == "push")
}

fn calls_before<'a>(made: &MadeClaim<'a, '_>, position: usize) -> &'a [Call<'a>] {
    let calls = &made.results.timeline.calls;
    &calls[..calls.partition_point(|call| call.position <= position)]
}

/// The files at the claim that the reported run cannot have had: changed since the push before it, or never committed.
fn untested<'a>(made: &MadeClaim<'a, '_>, report: &Run) -> Vec<&'a str> {
    let timeline = made.results.timeline;
    let push = calls_before(made, report.call.position).iter().rfind(|call| call.script.commands.iter().any(pushes));
    let mut paths = timeline.code.changed_between(push.map_or(0, |push| push.end), made.position);
    let edited =
        timeline.steps.iter().filter(|step| step.position < made.position).map(|step| step.change.path.as_str());
    let is_left_out = |path: &&str| {
        let exists = timeline
            .steps
            .iter()
            .rfind(|step| step.change.path == *path)
            .is_some_and(|step| step.change.after.is_some());
        paths::is_code(path) && exists && !timeline.committed.contains_key(path)
    };
    paths.extend(edited.collect::<std::collections::BTreeSet<_>>().into_iter().filter(is_left_out));
    paths.sort_unstable();
    paths.dedup();
    paths
}
