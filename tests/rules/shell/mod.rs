//! Shell understanding, through `git_foreman::shell`.

mod against_bash;
mod effects;
mod launching;
mod options;
mod reading;
mod robustness;
mod statuses;
mod syntax;
mod tasks;

use git_foreman::shell::{self, Command, Context, Place, Script};
use git_foreman::words::listed;

type Files<'a> = &'a [(&'a str, &'a str)];

fn parse_in(files: Files, line: &str) -> Script {
    let read = |path: &str| files.iter().find(|(name, _)| *name == path).map(|(_, text)| (*text).to_owned());
    shell::parse(line, &Context { root: "/home/dev/app", cwd: "/home/dev/app", home: Some("/home/dev"), read: &read })
}

fn parse(line: &str) -> Script {
    parse_in(&[], line)
}

/// The commands, each after one `>` for every command above it.
fn outline(script: &Script) -> String {
    let depth = |command: &Command| std::iter::successors(command.parent, |at| script.commands[*at].parent).count();
    let lines = script.commands.iter().map(|command| ">".repeat(depth(command)) + &command.text());
    lines.collect::<Vec<_>>().join(" ; ")
}

/// The programs that `keep` accepts, leaving out built-ins that only steer.
fn programs(script: &Script, keep: impl Fn(&Command) -> bool) -> String {
    let steers =
        |command: &Command| listed("set exit return true false echo [ [[ (( test trap break", &command.program);
    let kept = script.commands.iter().filter(|command| keep(command) && !steers(command));
    kept.map(|command| command.program.as_str()).collect::<Vec<_>>().join(" ")
}

fn shown(place: &Place) -> String {
    match place {
        Place::Repo(path) => format!("repo:{path}"),
        Place::Temp(path) => format!("temp:{path}"),
        Place::Outside(path) => path.clone(),
        Place::Unknown => "?".to_owned(),
    }
}

/// Checks every row, and reports all that differ at once.
#[track_caller]
fn check(rows: &[(&str, &str)], actual: impl Fn(&str) -> String) {
    let differs = |(line, expected): &(&str, &str)| {
        let actual = actual(line);
        (actual != *expected).then(|| format!("{line}\n  expected: {expected}\n  actual:   {actual}"))
    };
    let wrong: Vec<String> = rows.iter().filter_map(differs).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
