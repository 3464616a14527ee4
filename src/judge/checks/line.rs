//! Judges the checks of one line together: how one ended tells whether the next ran, and which failed the line.

use super::attribution::CheckOutput;
use super::candidate::{Basis, Candidate};
use super::commands::{is_harmless, is_part_of_a_task, is_within};
use super::matching;
use super::status::{Exit, Statuses};
use super::task_ending;
use super::task_header::is_recipe;
use super::verdict::{KIND_UNTOLD, Reading, Verdict};
use crate::model::CheckKind;
use crate::runners::wrappers::TASK;
use crate::shell::Script;

pub fn verdicts(readings: &[&Reading]) -> Vec<Verdict> {
    let Some(&&Reading { script, line_exit, recorded, .. }) = readings.first() else { return Vec::new() };
    let mut statuses = Statuses::reported(script, line_exit, recorded);
    let failed_tasks = infer(readings, &mut statuses);
    let mut verdicts = Vec::new();
    for reading in readings {
        let verdict = match verdict_of(reading, readings, &statuses) {
            Verdict::Passed | Verdict::Failed if !reading.is_check() => Verdict::Unknown(KIND_UNTOLD),
            verdict => verdict,
        };
        let is_alone =
            readings.iter().filter(|other| other.candidate.command == reading.candidate.command).count() == 1;
        if verdict == Verdict::Failed && !reading.candidate.lenient && is_alone {
            statuses.learn(reading.candidate.command, Exit::Failed(None));
        }
        verdicts.push(verdict);
    }
    for task in failed_tasks {
        doubt_passes(script, task, readings, &mut verdicts);
    }
    verdicts
}

/// Infers exit statuses: a check that printed its report ran, and a failed line or task has a failed command in it.
/// Returns the tasks that failed, or may have, because of something inside them.
fn infer(readings: &[&Reading], statuses: &mut Statuses) -> Vec<usize> {
    let Reading { script, line_exit, recorded, .. } = *readings[0];
    for reading in readings {
        let is_fresh = reading.output.filters().is_some_and(|filters| !filters.through_file);
        let mut own = reading.output.of_own_kind(reading.candidate);
        let reported = is_fresh && own.any(|matched| !matched.shared && (matched.ends_run() || matched.fails));
        if reported || recorded.lines().any(|(_, line)| is_recipe(script, reading.candidate.command, line)) {
            statuses.ran(reading.candidate.command);
        }
    }
    let is_task = |at: &usize| script.commands[*at].task.is_some() && !is_part_of_a_task(script, *at);
    for task in (0..script.commands.len()).filter(is_task) {
        if statuses.of(task).is_none() && statuses.surely_ran(task) && task_ending::succeeded(task, readings) {
            statuses.learn_success(task);
        }
    }
    let passing: Vec<usize> = readings
        .iter()
        .filter(|reading| reading.verdict(statuses, None) == Verdict::Passed)
        .map(|reading| reading.candidate.command)
        .collect();
    let seems_to_pass = |at: usize| passing.contains(&at);
    let is_whole = |at: usize| readings.iter().any(|reading| reading.candidate.command == at);
    let line_suspects =
        if line_exit.is_some_and(|exit| exit != 0) { statuses.line_suspects(is_whole) } else { Vec::new() };
    statuses.blame(line_suspects.iter().copied(), line_exit, seems_to_pass);

    let complained = !matching::find(&TASK, recorded).is_empty();
    let open_tasks: Vec<usize> =
        (0..script.commands.len()).filter(is_task).filter(|at| statuses.of(*at) != Some(Exit::Succeeded)).collect();
    if complained {
        let suspects: Vec<usize> = open_tasks.iter().flat_map(|task| statuses.workers(Some(*task), is_whole)).collect();
        statuses.blame(suspects.into_iter(), None, seems_to_pass);
    }
    let mut failed = Vec::new();
    for outer in (0..script.commands.len()).filter(|at| script.commands[*at].expanded) {
        let inside = statuses.workers(Some(outer), is_whole);
        if let Some(Exit::Failed(code)) = statuses.of(outer) {
            statuses.blame(inside.iter().copied(), code, seems_to_pass);
        }
        let is_failed = |at: usize| matches!(statuses.of(at), Some(Exit::Failed(_)));
        let holds_suspect = inside.iter().any(|at| {
            line_suspects.contains(at)
                && statuses.of(*at) != Some(Exit::Succeeded)
                && !seems_to_pass(*at)
                && !is_harmless(&script.commands[*at])
        });
        if open_tasks.contains(&outer) && (is_failed(outer) || complained || holds_suspect) {
            failed.push(outer);
        }
    }
    failed
}

fn verdict_of(reading: &Reading, readings: &[&Reading], statuses: &Statuses) -> Verdict {
    let command = reading.candidate.command;
    if let (Some(exit), true) = (statuses.of_emptiness_test(command), reading.candidate.silent) {
        let candidate = Candidate { lenient: false, ..reading.candidate.clone() };
        return Reading { candidate: &candidate, ..*reading }.verdict(statuses, Some(exit));
    }
    // A build that make skipped as up to date is built.
    let is_made = reading.candidate.kind == CheckKind::Build && is_up_to_date(reading, statuses);
    let exit = statuses.of(command).or(is_made.then_some(Exit::Succeeded));
    let shows_failure = |reading: &Reading| reading.output.of_own_kind(reading.candidate).any(|matched| matched.fails);
    let mut siblings = readings
        .iter()
        .filter(|other| other.candidate.command == command && other.candidate.kind != reading.candidate.kind);
    // Where one command is several checks, its failure is that of the check which shows one.
    let is_anothers = siblings.any(|other| shows_failure(other) || reading.candidate.basis == Basis::Summary);
    let is_its_own = !is_anothers || shows_failure(reading) || reading.candidate.basis == Basis::Runner;
    if is_its_own || exit == Some(Exit::Succeeded) {
        return reading.verdict(statuses, exit);
    }
    let matches = reading.output.of_own_kind(reading.candidate).copied().collect();
    let output = CheckOutput { matches, ..reading.output.clone() };
    Reading { output: &output, ..*reading }.verdict(statuses, None)
}

fn is_up_to_date(reading: &Reading, statuses: &Statuses) -> bool {
    let command = &reading.script.commands[reading.candidate.command];
    let make = command.parent.filter(|parent| reading.script.commands[*parent].program == "make");
    reading.line_exit == Some(0)
        && command.fails_line
        && make.is_some_and(|make| statuses.of(make) == Some(Exit::Succeeded))
}

/// A task that failed where we saw no check fail may hold one that we do not know.
fn doubt_passes(script: &Script, task: usize, readings: &[&Reading], verdicts: &mut [Verdict]) {
    let inside: Vec<usize> =
        (0..readings.len()).filter(|at| is_within(script, readings[*at].candidate.command, task)).collect();
    if inside.iter().all(|at| verdicts[*at] != Verdict::Failed) {
        for at in inside {
            if verdicts[at] == Verdict::Passed {
                verdicts[at] = Verdict::Unknown("the task that ran it failed");
            }
        }
    }
}
