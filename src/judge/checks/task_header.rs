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
        let Some(text) = name
            .filter(|_| fits_any("npm pnpm yarn bun", &command.program))
            .and_then(|name| definition(name, recorded))
        else {
            continue;
        };
        let defined = shell::parse(text, &Context { root: "/project", cwd: "/project", home: None, read: &|_| None });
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

fn definition<'a>(name: &str, recorded: &'a RecordedOutput) -> Option<&'a str> {
    let lines: Vec<&str> = recorded.lines().map(|(_, line)| line).collect();
    let announces = |line: &str| {
        line.starts_with("> ") && (line.split(' ').nth(2) == Some(name) && line.contains('@') || line[2..] == *name)
    };
    let mut from_npm = lines.windows(2).filter(|pair| announces(pair[0])).filter_map(|pair| pair[1].strip_prefix("> "));
    let mut from_yarn = lines.iter().filter_map(|line| line.strip_prefix("$ "));
    // Several headers are from several packages, or from scripts that call others.
    let first = from_npm.next().or_else(|| from_yarn.next());
    first.filter(|_| from_npm.next().is_none() && from_yarn.next().is_none())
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
    ["> ", "$ ", "yarn run v", "Done in ", "npm warn ", "npm notice"].iter().any(|start| line.starts_with(start))
}

/// What `npm init` writes exits 1 without having checked anything.
fn is_placeholder(command: &Command) -> bool {
    command.args.iter().any(|word| word.text.contains("no test specified"))
}
