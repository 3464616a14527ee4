//! Checks in a git hook that print nothing when they pass, such as `tsc`. Only the hook's script tells of them.
//!
//! The recorder finds them before the commit or push, and journals their commands. They passed if git went on.

use std::collections::BTreeMap;

use super::candidate::Basis;
use super::commands::is_harmless;
use super::verdict::Verdict;
use super::{Check, Line, Run, git_hooks, search, task_header};
use crate::judge::push::redirects_hooks;
use crate::shell::{Command, Git, Host, Output, Place, Script};
use crate::words::listed;

/// The commands of the silent checks in each hook, by the hook's name.
pub type SilentChecks = BTreeMap<String, Vec<String>>;

/// The line's commands that surely run a hook of this work tree as it is now, each with the hook's name.
pub fn hooks_run(script: &Script) -> Vec<(usize, &'static str)> {
    let leaves_hooks_alone = |command: &Command| match Git::of(command) {
        Some(git) => listed("add commit push status log diff show rev-parse", git.subcommand),
        None => is_harmless(command) && !matches!(command.stdout, Output::File { .. }),
    };
    let hook = |(at, command): (usize, &Command)| {
        let git = Git::of(command).filter(|git| !redirects_hooks(command, git) && git.globals.options.is_empty())?;
        let name = if git.subcommand == "commit" { "pre-commit" } else { "pre-push" };
        (git_hooks::runs_hooks(command) && is_at_root(command)).then_some((at, name))
    };
    let unchanged = script.commands.iter().take_while(|command| leaves_hooks_alone(command));
    unchanged.enumerate().filter_map(hook).collect()
}

fn is_at_root(command: &Command) -> bool {
    command.host == Host::Local && command.dir == Place::Repo(String::new())
}

/// The commands of the silent checks without which a hook's script cannot succeed.
pub fn silent_checks(hook: &Script) -> Vec<String> {
    let candidates = search::find(hook, &[]);
    let silent = candidates.iter().filter(|it| it.basis == Basis::Runner && it.silent && !it.lenient && !it.watches);
    let commands = silent.map(|candidate| &hook.commands[candidate.command]);
    commands.filter(|it| hook.understood && it.proven_by_success && is_at_root(it)).map(Command::text).collect()
}

/// Adds the silent checks of each hook that let git go on, unless its output has told of them already.
pub fn add(script: &Script, run: &Run, silent: &SilentChecks, checks: &mut Vec<Check>) {
    if silent.is_empty() {
        return;
    }
    let line = Line::new(script, run, &[]);
    for (at, name) in hooks_run(script).into_iter().filter(|(at, _)| git_hooks::let_through(&line, *at)) {
        for text in silent.get(name).into_iter().flatten() {
            for candidate in search::find(&task_header::parse(text), &[]) {
                if !checks.iter().any(|told| told.command == at && told.runner == candidate.runner) {
                    checks.push(Check {
                        command: at,
                        hook: Some(text.clone()),
                        ..Check::of(&candidate, Verdict::Passed)
                    });
                }
            }
        }
    }
}
