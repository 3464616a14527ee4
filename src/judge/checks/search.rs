//! Finds the candidates among the commands of a line.

use super::candidate::{Basis, Candidate};
use super::commands::{ancestors, given, is_harmless, is_part_of_a_task, lineage};
use super::invocation;
use super::requests::{Declared, declared_args, of_declared, request};
use crate::model::CheckKind;
use crate::runners;
use crate::shell::{Command, Output, Script};
use crate::words::fits_any;

/// With these, a runner goes on to the next package or target after a failure, and may end on a pass.
const CARRIES_ON: &str = "--workspaces -ws --no-bail --keep-going --ignore-errors foreach";

/// Whether `find` can come up with anything because of this command.
pub fn is_of_interest(command: &Command, declared: &[Declared]) -> bool {
    declared.iter().any(|entry| declared_args(command, entry).is_some())
        || !is_harmless(command) && (request(command).is_some() || !invocation::of(command).is_empty())
}

pub fn find(script: &Script, declared: &[Declared]) -> Vec<Candidate> {
    let mut found: Vec<Candidate> = Vec::new();
    // Innermost first, so that a task knows what its definition holds.
    for (index, command) in script.commands.iter().enumerate().rev() {
        let only_printed = |at: usize| script.commands[at].task.as_ref().is_some_and(|task| task.dry_run);
        if lineage(script, index).any(only_printed) {
            continue;
        }
        let known = of_runners(script, index);
        let declaration = declared.iter().find_map(|entry| Some((entry, declared_args(command, entry)?)));
        match declaration {
            Some((entry, _)) if known.iter().any(|it| it.kind == entry.kind) => found.extend(known),
            Some((entry, args)) => of_declared(script, index, entry, args, &mut found),
            None if !known.is_empty() => found.extend(known),
            None => request(command).into_iter().for_each(|request| request.add(script, index, &mut found)),
        }
    }
    if !found.iter().all(|candidate| is_input_of_a_task(script, candidate)) {
        found.retain(|candidate| !is_input_of_a_task(script, candidate));
    }
    found.sort_by_key(|candidate| candidate.command);
    for candidate in &mut found {
        let command = &script.commands[candidate.command];
        let repeats = |at: usize| fits_any("xargs find parallel", &script.commands[at].program);
        let goes_on = |at: usize| carries_on(&script.commands[at]);
        candidate.carries_on =
            carries_on(command) || ancestors(script, candidate.command).any(|at| repeats(at) || goes_on(at));
    }
    tell_apart(script, &mut found);
    found
}

/// Whether a task only collects what a linter lists, as in `files=$(gofmt -l .)`. Its status says nothing and its
/// output is not shown, so beside the task's other checks it is none of its own.
fn is_input_of_a_task(script: &Script, candidate: &Candidate) -> bool {
    let tests_it = |it: &Command| {
        it.args.iter().any(|word| word.fed_by == Some(candidate.command)) && given("-z", &it.args).is_some()
    };
    candidate.kind == CheckKind::Lint
        && candidate.lenient
        && script.commands[candidate.command].stdout == Output::Hidden
        && is_part_of_a_task(script, candidate.command)
        && !script.commands.iter().any(tests_it)
}

/// Makes separate suites of the runs that one task makes of one runner with different arguments, as each may stand
/// for the whole task.
fn tell_apart(script: &Script, found: &mut [Candidate]) {
    let outermost = |at: usize| ancestors(script, at).filter(|outer| script.commands[*outer].task.is_some()).last();
    let runs: Vec<_> = found.iter().map(|it| (outermost(it.command), it.runner.clone(), it.command)).collect();
    for (candidate, (task, runner, at)) in found.iter_mut().zip(&runs).filter(|(it, _)| it.whole) {
        let command = &script.commands[*at];
        let differs = |other: usize| script.commands[other].args != command.args;
        if task.is_some() && runs.iter().any(|other| (&other.0, &other.1) == (task, runner) && differs(other.2)) {
            candidate.suite.push(command.text());
        }
    }
}

fn carries_on(command: &Command) -> bool {
    let has = |list| given(list, &command.args).is_some();
    // Cargo names the targets that failed at the end, but on stderr.
    has(CARRIES_ON)
        || command.program == "make" && has("-k -i")
        || has("--no-fail-fast") && command.stderr == Output::Hidden
}

fn of_runners(script: &Script, index: usize) -> Vec<Candidate> {
    let invocations = invocation::of(&script.commands[index]);
    let mut found: Vec<_> =
        invocations.iter().map(|it| Candidate::new(index, it.runner.name, it.runner.kind, Basis::Runner, it)).collect();
    let tests_asked = found.iter().any(|candidate| candidate.kind == CheckKind::Tests);
    if let Some(builder) = invocations.iter().find(|it| it.runner.may_test && !tests_asked) {
        let on_the_way = Candidate::new(index, builder.runner.name, CheckKind::Tests, Basis::Summary, builder);
        found.push(Candidate { formats: runners::formats_of(CheckKind::Tests), ..on_the_way });
    }
    found
}
