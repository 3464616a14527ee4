//! Which checks a command line ran, and how each ended.

mod details;
mod identity;
mod project;
mod properties;
mod sessions;

use git_foreman::judge::checks::{self, Check, Declared, Run};
use git_foreman::shell::{self, Context, Script};

type Files<'a> = &'a [(&'a str, &'a str)];

fn reader(files: Files<'_>) -> impl Fn(&str) -> Option<String> + '_ {
    |path| files.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string())
}

fn parse(line: &str, files: Files) -> Script {
    shell::parse(line, &Context { root: "/repo", cwd: "/repo", home: Some("/home/dev"), read: &reader(files) })
}

fn read_in(files: Files, declared: &[Declared], line: &str, exit: Option<i32>, output: &str) -> Vec<Check> {
    checks::read(&parse(line, files), &Run { exit, output, cut: false }, declared)
}

fn read(line: &str, exit: i32, output: &str) -> Vec<Check> {
    read_in(&[], &[], line, Some(exit), output)
}

/// As in "lint passed, tests failed", or "none".
fn outline(checks: &[Check]) -> String {
    let parts: Vec<String> = checks.iter().map(|check| format!("{} {}", check.kind, check.result)).collect();
    if parts.is_empty() { "none".to_owned() } else { parts.join(", ") }
}
