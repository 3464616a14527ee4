//! Reads the reports of pre-commit, prek, lefthook and lint-staged hook by hook, whether the line ran them or git did.
//!
//! A hook whose name tells what it checks is a check of its own. So a hook that guards the branch's name fails no
//! test, and a linter that passed is not blamed for its neighbour.

use super::candidate::Basis;
use super::matching::{self, MatchedLine};
use super::pipeline::{self, Filters};
use super::verdict::{STATUS_HIDDEN, STOPPED, Verdict};
use super::{Check, Line, git_hooks, names, search, task_header};
use crate::model::{CheckKind, CheckResult};
use crate::runners::Says;
use crate::runners::hook_managers::{LINT_STAGED, MANAGERS};
use crate::words::any_case;

/// Hooks that judge the commit rather than the code.
const GUARDS: &str =
    "*branch* *commit*message* *commit*msg* *commitlint* *commitizen* *conventional* *sign-off* *signoff*";
/// What a manager prints when it sets unstaged changes aside, so that its hooks see other code than the work tree's.
const STASHING: [&str; 3] = ["Unstaged files detected", "Unstaged changes detected", "Non-staged changes detected"];
/// No more hooks than this are read from one report.
const MAX_HOOKS: usize = 200;

/// A command that runs hooks and shows what they print.
struct Carrier {
    command: usize,
    filters: Filters,
    is_git: bool,
}

/// One hook's line in a report.
struct Hook<'a> {
    name: &'a str,
    matched: MatchedLine,
}

/// Adds the checks that hooks ran. A manager's own check gives way to those of its hooks.
pub fn add(line: &Line, checks: &mut Vec<Check>) {
    let carriers = carriers(line);
    let window = |carrier: &Carrier| line.recorded.window(carrier.filters.shown_by);
    for sharing in carriers.chunk_by(|a, b| window(a) == window(b)) {
        let mut hooks = hooks(line);
        hooks.retain(|hook| window(&sharing[0]).contains(&hook.matched.line));
        for (carrier, report) in sharing.iter().zip(reports(&hooks, sharing.len())) {
            add_report(line, carrier, report, checks);
        }
        // A manager's report holds what its hooks printed. Only lint-staged is often one of several steps.
        let is_told = hooks.iter().any(|hook| hook.matched.fails || *hook.matched.format != LINT_STAGED);
        if let Some(git) = sharing.iter().find(|carrier| carrier.is_git && !is_told) {
            checks.extend(git_hooks::checks(line, git.command, &git.filters));
        }
    }
}

fn carriers(line: &Line) -> Vec<Carrier> {
    let is_manager = |at: usize| {
        let mut own = line.candidates.iter().filter(|it| it.command == at && it.basis == Basis::Runner);
        own.any(|candidate| MANAGERS.contains(&candidate.formats[0]))
    };
    let carrier = |at: usize| {
        let command = &line.script.commands[at];
        let is_git = git_hooks::runs_hooks(command) && !command.dead;
        // Git sends all that a hook prints to stderr.
        let stream = if is_git { &command.stderr } else { Some(&command.stdout).filter(|_| is_manager(at))? };
        Some(Carrier { command: at, filters: pipeline::follow(line.script, at, stream)?, is_git })
    };
    (0..line.script.commands.len()).filter_map(carrier).collect()
}

/// The hooks that the output names, in order.
fn hooks<'a>(line: &'a Line) -> Vec<Hook<'a>> {
    let mut hooks = Vec::new();
    for &format in MANAGERS {
        let found = matching::find(format, &line.recorded);
        // Where other programs print similar lines, the format also knows one that only this manager prints.
        let needs_mark = format.patterns.iter().any(|pattern| pattern.says == Says::Ran);
        if !needs_mark || found.iter().any(|matched| matched.says(Says::Ran)) {
            hooks.extend(
                found.into_iter().filter_map(|matched| Some(Hook { name: matched.name(&line.recorded)?, matched })),
            );
        }
    }
    hooks.sort_by_key(|hook| hook.matched.line);
    hooks.dedup_by(|a, b| a.name == b.name && a.matched.says(b.matched.pattern.says));
    hooks
}

/// Splits the hooks into at most `most` reports. A new one begins where a name comes again.
fn reports<'a, 'b>(mut hooks: &'a [Hook<'b>], most: usize) -> Vec<&'a [Hook<'b>]> {
    let mut reports = Vec::new();
    while !hooks.is_empty() {
        let repeats = |at: &usize| hooks[..*at].iter().any(|earlier| earlier.name == hooks[*at].name);
        let end = (0..hooks.len().min(MAX_HOOKS)).find(repeats).filter(|_| reports.len() + 1 < most);
        let (report, rest) = hooks.split_at(end.unwrap_or(hooks.len()));
        reports.push(report);
        hooks = rest;
    }
    reports
}

fn add_report(line: &Line, carrier: &Carrier, report: &[Hook], checks: &mut Vec<Check>) {
    let own = checks.iter().position(|check| check.command == carrier.command).map(|at| checks.remove(at));
    let own_result = own.as_ref().map(|check| check.result);
    let is_guard = |hook: &&Hook| any_case::fits_any(GUARDS, hook.name);
    let ran = report.iter().filter(|hook| !hook.matched.says(Says::Empty) && !is_guard(hook)).take(MAX_HOOKS);
    let (mut known, mut others) = (Vec::new(), Vec::new());
    for hook in ran {
        match check_of(hook, carrier.command) {
            Some(check) => known.push(check),
            None => others.push(hook),
        }
    }
    let has_ended = line.exit.is_some_and(|code| !STOPPED.contains(&code));
    let failure_is_unseen = own_result == Some(CheckResult::Failed) && !report.iter().any(|hook| hook.matched.fails);
    let is_complete = report.len() <= MAX_HOOKS
        && (own_result == Some(CheckResult::Passed)
            || has_ended && carrier.filters.shows_all(&line.recorded) && !failure_is_unseen
            || carrier.is_git && git_hooks::let_through(line, carrier.command));
    let others_fail = failure_is_unseen || others.iter().any(|hook| hook.matched.fails);
    let on_staged =
        *report[0].matched.format == LINT_STAGED || STASHING.iter().any(|it| line.recorded.text().contains(it));
    let selection =
        own.as_ref().and_then(|own| own.selection.clone()).or(on_staged.then(|| "the staged files".to_owned()));

    // A hook stands for its whole kind only if no other hook can have failed unnoticed. A failure is named too, so that
    // any later pass of that hook answers it.
    let stands_for_all = |check: &Check| is_complete && !others_fail && check.result == CheckResult::Passed;
    for check in &mut known {
        let alone = check.hook.clone().filter(|_| !stands_for_all(check));
        check.selection = selection.clone().or(check.selection.take()).or(alone);
    }
    // The manager's own check is left to stand for the hooks that we do not know.
    let rest = own.and_then(|own| {
        let with = |verdict| Check::new(own.command, &own.runner, own.kind, verdict);
        match () {
            () if others_fail => Some(Check { selection: own.selection.clone(), ..with(Verdict::Failed) }),
            () if is_complete && !others.is_empty() => Some(Check { selection, ..with(Verdict::Passed) }),
            () if !known.is_empty() => None,
            () if own.result == CheckResult::Failed => Some(with(Verdict::Unknown(STATUS_HIDDEN))),
            () => Some(own),
        }
    });
    checks.extend(known.into_iter().chain(rest));
}

/// The check that a hook is, going by its name, which for lint-staged is its command.
fn check_of(hook: &Hook, command: usize) -> Option<Check> {
    let verdict = if hook.matched.fails { Verdict::Failed } else { Verdict::Passed };
    let new = |runner: &str, kind: CheckKind| Check {
        hook: Some(hook.name.to_owned()),
        ..Check::new(command, runner, kind, verdict)
    };
    let candidates = search::find(&task_header::parse(hook.name), &[]);
    let is_command = *hook.matched.format == LINT_STAGED;
    match candidates.iter().find(|it| it.basis == Basis::Runner || it.basis == Basis::Name && is_command) {
        Some(candidate) => Some(Check { compiles: candidate.compiles, ..new(&candidate.runner, candidate.kind) }),
        None if is_command => None,
        None => {
            let (runner, promise) = names::of_hook(hook.name)?;
            Some(Check { selection: (!promise.plain).then(|| hook.name.to_owned()), ..new(runner, promise.kind?) })
        }
    }
}
