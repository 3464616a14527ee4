//! Tells from the end of a task's output that it succeeded, where a pipe hides its exit status.
//!
//! Most task runners close a failed task with a complaint. So a task that got going, and whose end is shown without
//! one, succeeded. npm, Bun and Yarn 2 can fail without a word, and are left out.

use super::commands::{given, is_within, may_be_killed, may_repeat};
use super::matching;
use super::pipeline::{self, Filters};
use super::task_header::is_from_task_runner;
use super::verdict::Reading;
use crate::runners::wrappers::{SHELL, TASK};
use crate::shell::Command;
use crate::words::listed;

/// Programs, and a sample of the line with which they report a failed task.
const COMPLAINTS: &[(&str, &str)] = &[
    ("pnpm", "ELIFECYCLE  Command failed with exit code 1."),
    ("yarn", "error Command failed with exit code 1."),
    ("make gmake", "make: *** [all] Error 1"),
    ("mise", "ERROR task failed"),
    ("just", "error: Recipe `all` failed with exit code 1"),
    ("task go-task", "task: Failed to run task"),
];
/// Options that may hide the complaint, or the failure.
const QUIETING: &str = "-s --silent -q --quiet --reporter --loglevel --no-bail -i --ignore-errors";
/// A complaint stands within this many lines of the end.
const CLOSING_LINES: usize = 3;

/// Whether `task`, which surely ran, is shown to have succeeded. There is at least one reading.
pub fn succeeded(task: usize, readings: &[&Reading]) -> bool {
    let Reading { script, recorded, line_exit, .. } = *readings[0];
    let command = &script.commands[task];
    let Some((_, complaint)) = COMPLAINTS.iter().find(|(programs, _)| listed(programs, &command.program)) else {
        return false;
    };
    let shows_complaint = |filters: &Filters| {
        filters.reaches_end(recorded)
            && filters.tail.is_none_or(|limit| limit >= CLOSING_LINES)
            && !filters.rewritten
            && filters.would_show(script, complaint)
    };
    let follow = |stream| pipeline::follow(script, task, stream).filter(shows_complaint);
    let (Some(stdout), Some(_)) = (follow(&command.stdout), follow(&command.stderr)) else { return false };
    let lines: Vec<&str> = recorded.lines_of(stdout.shown_by).map(|(_, line)| line).collect();
    let got_going = if command.program == "yarn" {
        // Yarn 1 closes each command that succeeds with this line, and so does `pnpm install`.
        let closes = |it: &&Command| it.parent.is_none() && listed("yarn pnpm", &it.program);
        let closed = recorded.lines().filter(|(_, line)| line.starts_with("Done in ")).count();
        closed >= script.commands.iter().filter(closes).count().max(1)
    } else {
        let mut inside = readings.iter().filter(|it| is_within(script, it.candidate.command, task));
        lines.last().is_some_and(|line| is_from_task_runner(line)) || inside.any(|it| it.last_pass().is_some())
    };
    got_going
        && !lines.iter().rev().take(CLOSING_LINES).any(|line| line.contains("rror") || line.contains("ERR"))
        && [&TASK, &SHELL].into_iter().all(|format| matching::find(format, recorded).is_empty())
        && given(QUIETING, &command.args).is_none()
        && !(recorded.cut || command.background || may_repeat(script, task) || may_be_killed(script, task, line_exit))
}
