//! The test runners, builders and linters that we know. Each is one [`Runner`] row in its ecosystem's file.
//!
//! The rest is derived from the rows: which commands are checks and how their output is read, how a claim or a task
//! names one, which scripts and settings can weaken one, which commands rewrite files, and a project's test command.
//! The rows are constants, so they cost nothing at start-up.

/// Defines a `const fn` for each field, named after it. Those of the second list take no value and set it to true.
macro_rules! setters {
    ($owner:ty; $($field:ident: $type:ty),*; $($switch:ident),+) => {
        impl $owner {
            $(pub(super) const fn $field(self, $field: $type) -> Self { Self { $field, ..self } })*
            $(pub(super) const fn $switch(self) -> Self { Self { $switch: true, ..self } })+
        }
    };
}

mod beam;
mod c;
mod common;
mod compiled;
mod dart;
mod dotnet;
mod functional;
mod go;
pub mod hook_managers;
mod infrastructure;
mod javascript;
mod javascript_tests;
mod jvm;
mod output;
mod php;
mod python;
mod ruby;
mod runner;
mod rust;
mod scripting;
mod swift;
pub mod wrappers;

use std::sync::OnceLock;

pub use output::{FailureAt, Format, LinePattern, Says};
pub use runner::{Convention, Operands, Runner};

use crate::model::CheckKind;

const JAVASCRIPT: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro";

/// Each ecosystem's rows, and the extensions of its source files where its rows share them. Where a project follows
/// the conventions of several ecosystems, the earlier one gives its test command.
static ECOSYSTEMS: &[(&[Runner], &str)] = &[
    (rust::RUNNERS, "rs"),
    (go::RUNNERS, "go"),
    (infrastructure::RUNNERS, ""),
    (hook_managers::RUNNERS, ""),
    (jvm::RUNNERS, "java kt kts scala groovy clj cljc"),
    (dotnet::RUNNERS, "cs fs vb razor cshtml"),
    (ruby::RUNNERS, "rb erb rake"),
    (php::RUNNERS, "php"),
    (beam::RUNNERS, "ex exs heex erl hrl gleam"),
    (swift::RUNNERS, "swift m mm h"),
    (dart::RUNNERS, "dart"),
    (functional::RUNNERS, ""),
    (compiled::RUNNERS, ""),
    (javascript_tests::RUNNERS, JAVASCRIPT),
    (javascript::RUNNERS, JAVASCRIPT),
    (python::RUNNERS, "py pyi"),
    (c::RUNNERS, "c cc cpp cxx h hpp hxx m mm cu"),
    (scripting::RUNNERS, ""),
];
/// Runners that check code in other languages than their own.
const FOR_ANY_LANGUAGE: &str = "playwright cypress wdio cucumber detox prettier markdownlint stylelint ctest";

/// What arguments commonly mean to a runner that we cannot see: one behind a task, or one the project declared.
pub static UNSEEN: Runner = runner::tests("", &[])
    .not_with("--listTests --collect-only --co --list")
    .valued(
        "--reporter --config -c --maxWorkers --timeout --testTimeout -n --tb --pool --workers --format -f --outputFile \
         --max-warnings --mode -j --jobs --ext",
    )
    .narrowed_by(
        "-t: -k: -g: -m: -p: -run: --grep: --filter: --testNamePattern: --testPathPattern: --testPathPatterns: \
         --test-name-pattern: --project: --shard: --spec: --include: --changed --onlyChanged --lf",
    )
    .lenient_with("--passWithNoTests --exit-zero")
    .watches_with("--ui");

/// Options with which any runner only prints information.
pub const INFORMATIVE: &str = "--help -help -h --version -version --dry-run --dryRun --dry --init --show-config \
    --showConfig --print-config --explain --list-rules --list-tests";
/// Options with which any runner keeps running.
pub const WATCHING: &str = "--watch --watchAll --watch-all --watch-mode --continuous";

pub fn all() -> impl Iterator<Item = &'static Runner> {
    ECOSYSTEMS.iter().flat_map(|(runners, _)| *runners)
}

/// Whether a row has this name, which a task whose definition is unseen does not.
pub fn is_known(name: &str) -> bool {
    all().any(|runner| runner.name == name)
}

/// The extensions of the source files that the runner of this name checks, as a word list. `None` if it may be any.
pub fn sources(name: &str) -> Option<&'static str> {
    let (_, extensions) = ECOSYSTEMS.iter().find(|(runners, _)| runners.iter().any(|runner| runner.name == name))?;
    Some(*extensions).filter(|extensions| !extensions.is_empty() && !crate::words::listed(FOR_ANY_LANGUAGE, name))
}

/// The checks that this program can be, depending on its arguments.
pub fn of_program(program: &str) -> impl Iterator<Item = &'static Runner> {
    all().filter(move |runner| runner.is_check && runner.has_program(program))
}

/// Whether the program is one of JavaScript's runners.
pub fn is_javascript(program: &str) -> bool {
    javascript_tests::RUNNERS.iter().chain(javascript::RUNNERS).any(|runner| runner.has_program(program))
}

/// The runners that read their settings from a file with this lower-case name.
pub fn configured_by(file_name: &str) -> impl Iterator<Item = &'static Runner> {
    all().filter(move |runner| crate::words::fits_any(runner.settings, file_name))
}

/// The formats worth trying on the output of a check whose runner we cannot see.
pub fn formats_of(kind: CheckKind) -> &'static [&'static Format] {
    static BY_KIND: [OnceLock<Vec<&Format>>; CheckKind::ALL.len()] = [const { OnceLock::new() }; _];
    BY_KIND[kind as usize].get_or_init(|| {
        // A `lint` task often checks types too.
        let runners = all().filter(|runner| runner.kind == kind || kind == CheckKind::Lint && runner.checks_types);
        let mut formats = Vec::new();
        for &format in runners.flat_map(|runner| runner.formats) {
            if format.guessed_for.contains(&kind) && !formats.contains(&format) {
                formats.push(format);
            }
        }
        formats.extend((kind == CheckKind::Tests).then_some(&common::HOME_MADE));
        formats
    })
}
