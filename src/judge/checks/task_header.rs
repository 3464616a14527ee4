//! The header in which a task runner prints a command before running it. It shows that the command ran, and can
//! reveal the definition of a task that we could not read.

use super::candidate::{Basis, Candidate, RUNS_NO_CHECK};
use super::commands::is_chore;
use super::recorded::RecordedOutput;
use super::requests::asserts;
use super::search;
use crate::shell::{self, Command, Context, Script};
use crate::words::fits_any;

/// Corrects unresolved package scripts by what their headers show.
pub fn apply(script: &Script, candidates: &mut [Candidate], recorded: &RecordedOutput) {
    for candidate in candidates.iter_mut().filter(|it| it.is_unseen() && it.no_evidence.is_none()) {
        let command = &script.commands[candidate.command];
        let name = command.task.as_ref().and_then(|task| task.names.first());
        let Some(text) = name.and_then(|name| definition(script, command, name, recorded)) else { continue };
        let defined = parse(text);
        if !defined.understood {
            continue;
        }
        let inner = search::find(&defined, &[]);
        let is_known = |at: usize| {
            is_chore(&defined.commands[at]) || inner.iter().any(|it| it.command == at && it.basis == Basis::Runner)
        };
        let all_known = (0..defined.commands.len()).all(is_known);
        let of_kind: Vec<&Candidate> =
            inner.iter().filter(|it| it.kind == candidate.kind && it.basis != Basis::Summary).collect();
        let masks = |it: &&Candidate| it.lenient || !defined.commands[it.command].proven_by_success;
        candidate.lenient |= of_kind.iter().any(masks);
        candidate.watches |= of_kind.iter().any(|it| it.watches);
        candidate.silent = all_known && !of_kind.is_empty() && inner.iter().all(|it| it.silent && !masks(&it));
        match inner.first() {
            _ if candidate.basis != Basis::Name && !of_kind.is_empty() => candidate.basis = Basis::Name,
            _ if candidate.basis != Basis::Name || !of_kind.is_empty() || !all_known => {}
            // A `test` script that only lints is a linter.
            Some(other) => {
                (candidate.kind, candidate.formats, candidate.lenient) = (other.kind, other.formats, masks(&other))
            }
            None if defined.commands.iter().any(asserts) && !defined.commands.iter().any(is_placeholder) => {}
            None => candidate.no_evidence = Some(RUNS_NO_CHECK),
        }
    }
}

/// Reads a command line that was printed, and whose files are not at hand.
pub fn parse(text: &str) -> Script {
    shell::parse(text, &Context { root: "/project", cwd: "/project", home: None, read: &|_| None })
}

/// The command line that a package manager announces in this line.
pub fn announced(line: &str) -> Option<&str> {
    let names_package = |text: &&str| text.split(' ').next().is_some_and(|first| first.contains('@'));
    line.strip_prefix("$ ").or(line.strip_prefix("> ")).filter(|text| !names_package(text))
}

/// What the package script `name` runs, if one header shows it.
fn definition<'a>(script: &Script, command: &Command, name: &str, recorded: &'a RecordedOutput) -> Option<&'a str> {
    let lines: Vec<&str> = recorded.lines().map(|(_, line)| line).collect();
    let names_task = |line: &str| {
        line.starts_with("> ") && (line.split(' ').nth(2) == Some(name) && line.contains('@') || line[2..] == *name)
    };
    let named = lines.windows(2).filter(|pair| names_task(pair[0])).filter_map(|pair| pair[1].strip_prefix("> "));
    let mut headers: Vec<&str> = named.collect();
    // Yarn's and Bun's header does not name its task, so it tells only where the line has just one.
    if script.commands.iter().filter(|it| it.task.is_some()).count() == 1 {
        headers.extend(lines.iter().filter_map(|line| line.strip_prefix("$ ")));
    }
    // Several headers are from several packages, or from scripts that call others.
    headers.pop().filter(|_| headers.is_empty() && fits_any("npm pnpm yarn bun", &command.program))
}

/// Whether this line is make or just announcing that it now runs the command, and nothing but that command.
pub fn is_recipe(script: &Script, index: usize, line: &str) -> bool {
    let command = &script.commands[index];
    let words = || std::iter::once(&command.invoked).chain(&command.args).map(|word| word.text.as_str());
    command.parent.is_some_and(|parent| fits_any("make gmake just", &script.commands[parent].program))
        && !line.contains(['&', '|', ';'])
        && line.split_whitespace().rev().take(words().count()).eq(words().rev())
}

/// Whether a task runner printed this line around its task.
pub fn is_from_task_runner(line: &str) -> bool {
    let starts = ["> ", "$ ", "yarn run v", "Done in ", "Finished in ", "npm warn ", "npm notice"];
    line == "Done" || starts.iter().any(|start| line.starts_with(start))
}

/// What `npm init` writes exits 1 without having checked anything.
fn is_placeholder(command: &Command) -> bool {
    command.args.iter().any(|word| word.text.contains("no test specified"))
}
