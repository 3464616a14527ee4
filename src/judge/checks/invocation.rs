//! Reads one command against the runners' rows: which check it is, and what its arguments change.

use super::commands::{base_name, given};
use crate::model::CheckKind;
use crate::paths;
use crate::runners::{self, INFORMATIVE, Operands, Runner, WATCHING};
use crate::shell::{Args, Command, Word};
use crate::words::{entries, fits_any, listed};

const INTERPRETERS: &str = "python python2* python3* py pypy* node tsx ts-node bun deno ruby php perl lua luajit rscript \
    julia elixir bash sh zsh dash pwsh powershell";
/// Directories that hold all of a project's tests.
const TEST_ROOTS: &str = ". test tests spec specs __tests__ t src lib app packages";
const TEST_FILE_WORDS: &str = "test tests spec py";
/// Options that choose one of a project's suites.
const SUITE_OPTIONS: &str = "-c --config --config-file --project --manifest-path -tags --features -F --rootdir --rootDir \
    --root --settings --ds -scheme -project -workspace --start-directory --pattern";
/// Options that do so if their value is a path, and otherwise mean something else.
const SUITE_PATH_OPTIONS: &str = "-p -f --file";
/// Settings files and folders that a runner takes anyway.
const USUAL_SUITES: &str = ". test tests tsconfig.json pyproject.toml pytest.ini setup.cfg Cargo.toml pom.xml \
    jest.config.js jest.config.ts vitest.config.js vitest.config.ts playwright.config.js playwright.config.ts";
const SOURCE_FILES: &str = "py pyi js jsx mjs cjs ts tsx mts cts vue svelte rb php go rs c cc cpp h hpp java kt swift dart \
    ex exs erl hs ml zig lua r jl pl pm t sh bats feature css scss md json yml yaml tf sql";

/// A runner with the words it was given.
pub struct Invocation<'a> {
    pub runner: &'static Runner,
    pub args: &'a [Word],
}

/// The checks that this command is, at most one of each kind.
pub fn of(command: &Command) -> Vec<Invocation<'_>> {
    let direct = named(&command.program, &command.args);
    match interpreted(command).filter(|_| direct.is_empty()) {
        // As in `python manage.py test` and `node node_modules/jest/bin/jest.js`.
        Some((file, args)) => named(base_name(&file.text).trim_end_matches(".js"), args),
        None => direct,
    }
}

/// The file that an interpreter is asked to run, and that file's arguments.
pub fn interpreted(command: &Command) -> Option<(&Word, &[Word])> {
    if !fits_any(INTERPRETERS, &command.program) {
        return None;
    }
    let (options, rest) =
        Args::leading(&command.args, "-W -X -I -r -d -o --require --import --loader -File -ExecutionPolicy");
    let is_shell = command.program.ends_with("sh");
    let inline = options.has(if is_shell { "-c -n -Command" } else { "-c -e -p --eval" });
    let rest = if rest.first().is_some_and(|word| word.text == "run") { &rest[1..] } else { rest };
    rest.split_first().filter(|_| !inline)
}

/// Whether the program is a known runner, whatever this use of it does.
pub fn is_runner_program(program: &str) -> bool {
    !fits_any(INTERPRETERS, program) && runners::of_program(program).next().is_some()
}

fn named<'a>(program: &str, args: &'a [Word]) -> Vec<Invocation<'a>> {
    let mut found: Vec<Invocation> = Vec::new();
    for runner in runners::of_program(program) {
        let invocation = Invocation { runner, args };
        // Only a runner that takes several goals can be several checks.
        let is_new = found.iter().all(|other| other.runner.kind != runner.kind && !runner.goals.is_empty());
        if is_new && invocation.is_check() {
            found.push(invocation);
        }
    }
    found
}

impl<'a> Invocation<'a> {
    /// Arguments for a runner that we cannot see.
    pub fn unseen(args: &'a [Word]) -> Self {
        Self { runner: &runners::UNSEEN, args }
    }

    pub fn is_check(&self) -> bool {
        let runner = self.runner;
        let operands = self.operands();
        let mut words = operands.iter();
        runner.subcommands().all(|accepts| words.next().is_some_and(|word| accepts(&word.text)))
            && (runner.goals.is_empty() || operands.iter().any(|word| self.is_goal(word)))
            && (runner.only_with.is_empty() || self.has(runner.only_with))
            && !self.has(runner.not_with)
            && given(INFORMATIVE, self.args).is_none_or(|word| fits_any(runner.only_with, word))
    }

    pub fn has(&self, list: &str) -> bool {
        list == "*" || given(list, self.args).is_some()
    }

    pub fn watches(&self) -> bool {
        self.has(WATCHING) || self.has(self.runner.watches_with)
    }

    /// The words that narrow the run.
    pub fn selection(&self, kind: CheckKind) -> Vec<String> {
        let mut words = Vec::new();
        let parsed = self.parsed();
        for entry in entries(self.runner.narrowed_by) {
            match entry.strip_suffix(':') {
                Some(name) => {
                    let values = parsed.iter().flat_map(|args| args.values(name));
                    words.extend(values.map(|value| format!("{name} {}", Word::literal(value).quoted())));
                }
                None => words.extend(given(entry, self.args).map(str::to_owned)),
            }
        }
        if self.runner.name == "unittest" {
            // A pattern that only says how test files are named leaves none of them out.
            let picks = |pattern: &&str| paths::words(pattern).iter().any(|word| !listed(TEST_FILE_WORDS, word));
            let patterns = parsed.iter().flat_map(|args| args.values("-p --pattern")).filter(picks);
            words.extend(patterns.map(|pattern| format!("-p {}", Word::literal(pattern).quoted())));
        }
        let operands = self.operands().into_iter().skip(self.runner.subcommands().count());
        words.extend(operands.filter(|word| self.narrows(word, kind)).map(Word::quoted));
        words
    }

    /// The options that choose another suite than the runner's usual one, each as `name=value`.
    pub fn suite(&self) -> Vec<String> {
        let parsed = self.parsed();
        let given = |names: &'static str| {
            let values = |name| parsed.iter().flat_map(move |args| args.values(name)).map(move |value| (name, value));
            let narrows = |name: &&str| entries(self.runner.narrowed_by).any(|it| it.trim_end_matches(':') == *name);
            entries(names).filter(|name| !narrows(name)).flat_map(values).collect::<Vec<_>>()
        };
        let mut options = given(SUITE_OPTIONS);
        options.extend(given(SUITE_PATH_OPTIONS).into_iter().filter(|(_, value)| value.contains(['.', '/'])));
        options.extend(given("-s").into_iter().filter(|_| self.runner.name == "unittest"));
        let part = |(name, value): (&str, &str)| {
            let value = value.trim_start_matches("./").trim_end_matches('/');
            // The short and long names of an option are one.
            let name = if fits_any("-tags --features -F", name) { name } else { "--config" };
            (!value.is_empty() && !fits_any(USUAL_SUITES, value)).then(|| format!("{name}={value}"))
        };
        options.into_iter().filter_map(part).collect()
    }

    /// A Gradle goal may name its project, as in `:app:test`.
    fn is_goal(&self, word: &Word) -> bool {
        let in_project = self.runner.spelling.starts_with("gradle").then(|| word.text.rsplit(':').next()).flatten();
        fits_any(self.runner.goals, in_project.unwrap_or(&word.text))
    }

    fn narrows(&self, word: &Word, kind: CheckKind) -> bool {
        let text = word.text.as_str();
        match self.runner.operands {
            // The value of an option that the row lacks.
            _ if text.parse::<f64>().is_ok() || fits_any("true false auto", text) => false,
            Operands::Paths => narrows_as_path(word, kind),
            Operands::Names => true,
            Operands::Patterns => !fits_any("./... ... //... //...:all .", text),
            Operands::Other => self.is_goal(word) && !fits_any(self.runner.goals, text),
        }
    }

    /// Options after `--` go to a test harness, and are options all the same.
    fn parsed(&self) -> Vec<Args<'a>> {
        let narrowing = entries(self.runner.narrowed_by).filter_map(|entry| entry.strip_suffix(':'));
        let valued = narrowing.chain([self.runner.valued]).collect::<Vec<_>>().join(" ");
        self.args.split(|word| word.text == "--").map(|words| Args::parse(words, &valued)).collect()
    }

    fn operands(&self) -> Vec<&'a Word> {
        // `+nightly` picks a toolchain.
        self.parsed().into_iter().flat_map(|args| args.operands).filter(|word| !word.text.starts_with('+')).collect()
    }
}

fn narrows_as_path(word: &Word, kind: CheckKind) -> bool {
    // A glob is as wide as the directory it starts from.
    let fixed =
        word.text.find('*').map_or(&*word.text, |star| word.text[..star].rsplit_once('/').map_or("", |(dir, _)| dir));
    let path = fixed.trim_start_matches("./").trim_end_matches('/');
    let is_file = path.rsplit_once('.').is_some_and(|(_, extension)| fits_any(SOURCE_FILES, extension));
    match kind {
        _ if !word.known => true,
        _ if path.is_empty() => false,
        CheckKind::Tests => !fits_any(TEST_ROOTS, path),
        _ => is_file && !path.contains("tsconfig") || path.contains('/'),
    }
}
