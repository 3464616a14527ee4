//! Recognises the checks that a message names by their program, their command line or a test's name.

use std::sync::LazyLock;

use crate::model::CheckKind::{self, Build, Lint, Tests};
use crate::runners::{self, Runner};
use crate::words::{any_case, entries, listed};

/// Package managers, interpreters and task runners, which run a task named by a later word.
const TASK_RUNNERS: &str = "npm pnpm yarn npx bunx node make just mise task rake mvnw gradlew uv poetry pdm python3 php \
    composer bundle turbo nx vite hugo truffle buck2 bazelisk tofu jekyll docusaurus podman pipenv rye pixi lerna rush \
    moon manage.py fastlane tuist xmake";
const TASKS: &[(CheckKind, &str)] = &[
    (Tests, "test tests spec e2e"),
    (Build, "build compile typecheck type-check check-types types assemble assembledebug package"),
    (Lint, "lint fmt format analyze validate"),
];

/// A check named in code.
#[derive(Clone, Copy)]
pub struct Named {
    /// `None` for a task such as `make check`, which may run anything.
    pub kind: Option<CheckKind>,
    pub tool: Option<&'static str>,
    /// Whether it picks some files or tests.
    pub narrowed: bool,
}

/// The programs that count as a check in running text.
pub fn in_prose() -> impl Iterator<Item = (&'static str, CheckKind)> {
    runners::all().flat_map(|runner| {
        entries(runner.called).filter(|name| !listed(runner.everyday, name)).map(|name| (name, runner.kind))
    })
}

/// Whether this is the name of a runner, and also an everyday word.
pub fn is_ambiguous(name: &str) -> bool {
    runners::all().any(|runner| any_case::listed(runner.everyday, name) && any_case::listed(runner.called, name))
}

/// Linters are too many to list, but most say what they are: "hlint", "kube-linter".
pub fn sounds_like_linter(name: &str) -> bool {
    name.strip_suffix("lint")
        .or_else(|| name.strip_suffix("linter"))
        .is_some_and(|stem| !["", "f", "g", "sp"].contains(&stem))
}

/// The programs whose check is named by a later word: the task runners, and the `cargo` of `cargo test`.
pub fn launchers() -> impl Iterator<Item = &'static str> {
    static LAUNCHERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let program = |runner: &Runner| {
            let (program, _) = runner.name.split_once(' ')?;
            (runner.is_check && runner.only_with.is_empty() && !listed(runner.everyday, program)).then_some(program)
        };
        let mut programs: Vec<&str> = runners::all().filter_map(program).collect();
        let names: Vec<&str> = runners::all().flat_map(|runner| entries(runner.called)).collect();
        programs.dedup();
        programs.retain(|program| !names.contains(program));
        programs.extend(entries(TASK_RUNNERS));
        programs
    });
    LAUNCHERS.iter().copied()
}

/// The runner's name that this word is, with its kind.
fn runner_called(word: &str) -> Option<(&'static str, CheckKind)> {
    runners::all().find_map(|runner| Some((entries(runner.called).find(|name| *name == word)?, runner.kind)))
}

/// Reads the text of inline code as a command that runs a check, or as the name of a test.
pub fn named(code: &str) -> Option<Named> {
    let lower = code.to_lowercase();
    let words: Vec<&str> = lower.split_whitespace().skip_while(|word| word.contains('=')).collect();
    let program = words.first()?.rsplit('/').next()?;
    let launcher = launchers().find(|name| *name == program);
    let reach = if launcher.is_some() { 6 } else { 1 };
    for (at, word) in words.iter().enumerate().take(reach) {
        let word = if at == 0 { program } else { word };
        let narrowed = word.contains(':') || words[at + 1..].iter().any(|argument| narrows(argument));
        if let Some((tool, kind)) = runner_called(word).filter(|(name, _)| Some(*name) != launcher) {
            return Some(Named { kind: Some(kind), tool: Some(tool), narrowed });
        }
        let task = tasks().find(|(name, _)| word.split(':').any(|part| part == *name));
        if let Some((_, kind)) = task.filter(|_| launcher.is_some() || words == [word]) {
            return Some(Named { kind: Some(kind), tool: launcher, narrowed });
        }
        if at > 0 && matches!(word, "check" | "ci" | "verify") {
            let takes_word = |runner: &&Runner| {
                listed(runner.goals, word) || runner.subcommands().next().is_some_and(|accepts| accepts(word))
            };
            let kind = runners::of_program(program).find(takes_word).map(|runner| runner.kind);
            return Some(Named { kind, tool: launcher, narrowed });
        }
    }
    match words[..] {
        ["make"] => Some(Named { kind: Some(Build), tool: launcher, narrowed: false }),
        _ if sounds_like_linter(program) => Some(Named { kind: Some(Lint), tool: None, narrowed: false }),
        [_] if program.ends_with(".sh") && !names_test(code) => {
            let (_, kind) = tasks().find(|(name, _)| program.split(['_', '-', '.']).any(|part| part == *name))?;
            Some(Named { kind: Some(kind), tool: None, narrowed: false })
        }
        [_] if names_test(code) => Some(Named { kind: Some(Tests), tool: None, narrowed: true }),
        _ => None,
    }
}

fn tasks() -> impl Iterator<Item = (&'static str, CheckKind)> {
    TASKS.iter().flat_map(|(kind, names)| entries(names).map(|name| (name, *kind)))
}

fn narrows(argument: &str) -> bool {
    let whole = ["./...", "./", "src/", "test/", "tests/", "spec/"].contains(&argument);
    let selects =
        ["-k", "-t", "-p", "-run", "--test", "--tests", "--filter", "--grep", "--package"].contains(&argument);
    let file = argument.rsplit_once('.').is_some_and(|(stem, ending)| !stem.is_empty() && !ending.is_empty());
    selects || !whole && !argument.starts_with('-') && (file || argument.contains(['/', ':', '_']))
}

fn names_test(name: &str) -> bool {
    let camel_case = name.strip_prefix("Test").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    camel_case
        || name.ends_with("Test")
        || name.ends_with("Tests")
        || ["test_", "tests/", "_test.", "_spec.", ".test.", ".spec."].iter().any(|mark| name.contains(mark))
}
