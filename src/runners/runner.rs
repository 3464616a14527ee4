//! The row that defines one runner.

use super::output::Format;
use crate::model::CheckKind;
use crate::words::{entries, fits, listed};
pub(super) use Operands::{Names, Other, Patterns};

/// A [word list](crate::words) whose entries may hold `*`. An option listed without `=` matches with any value.
type Words = &'static str;

/// Files at a project's root, a text that one of them must hold, and the command that then runs all of its tests.
pub type Convention = (Words, &'static str, &'static str);

/// What the arguments that are not options stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    /// Files and directories. A whole source or test directory does not narrow the run.
    Paths,
    /// Names of tests or packages. Any one narrows the run.
    Names,
    /// Go or Bazel patterns, where only the root's `...` means everything.
    Patterns,
    Other,
}

/// A test runner, builder or linter. A program that does several of these has a row for each.
#[derive(Clone, Copy)]
pub struct Runner {
    pub name: &'static str,
    pub kind: CheckKind,
    /// The program and its subcommands, each with alternatives between `|`. By default, its name.
    pub spelling: &'static str,
    /// Whether a command so spelled is a check.
    pub is_check: bool,
    /// For runners that take several goals in any order: one of these must be among the operands.
    pub goals: Words,
    /// It checks only when given one of these words.
    pub only_with: Words,
    /// It checks nothing when given one of these words.
    pub not_with: Words,
    /// Options that take the next word as their value, beside those in `narrowed_by`.
    pub valued: Words,
    /// Options that narrow the run. Those that take a value end in `:`.
    pub narrowed_by: Words,
    /// Words with which it exits 0 whatever it finds.
    pub lenient_with: Words,
    /// Words with which it runs no test.
    pub skips_with: Words,
    pub watches_with: Words,
    /// Options with which it rewrites files.
    pub fixes_with: Words,
    /// Options that keep it from rewriting files. If it has these and no `fixes_with`, it rewrites by default.
    pub fixes_unless: Words,
    pub operands: Operands,
    /// How it reports, most particular first.
    pub formats: &'static [&'static Format],
    /// A pass shows that the project compiles.
    pub compiles: bool,
    pub checks_types: bool,
    /// It prints nothing if all is well, and something if not.
    pub silent: bool,
    /// Every failure prints the word "error", so its silence shows even among other commands' lines.
    pub says_error: bool,
    /// It may run tests on the way, and then shows their summary.
    pub may_test: bool,
    /// The single words by which messages and task names refer to it. By default, its name if that is one word.
    pub called: Words,
    /// Those of its names that are also everyday words, so that a message must mark them as code.
    pub everyday: Words,
    /// The names of its settings files, in lower case.
    pub settings: Words,
    /// The projects whose tests it runs by convention.
    pub default_for: &'static [Convention],
    /// The same, for files that also turn up in projects of other ecosystems. These are tried last.
    pub fallback_for: &'static [Convention],
}

const fn runner(name: &'static str, kind: CheckKind, formats: &'static [&'static Format]) -> Runner {
    let blank = Runner {
        name: "",
        kind,
        spelling: "",
        is_check: true,
        goals: "",
        only_with: "",
        not_with: "",
        valued: "",
        narrowed_by: "",
        lenient_with: "",
        skips_with: "",
        watches_with: "",
        fixes_with: "",
        fixes_unless: "",
        operands: Operands::Paths,
        formats,
        compiles: matches!(kind, CheckKind::Build),
        checks_types: false,
        silent: false,
        says_error: false,
        may_test: false,
        called: "",
        everyday: "",
        settings: "",
        default_for: &[],
        fallback_for: &[],
    };
    blank.named(name)
}

pub(super) const fn tests(name: &'static str, formats: &'static [&'static Format]) -> Runner {
    runner(name, CheckKind::Tests, formats)
}

pub(super) const fn build(name: &'static str, formats: &'static [&'static Format]) -> Runner {
    runner(name, CheckKind::Build, formats)
}

pub(super) const fn lint(name: &'static str, formats: &'static [&'static Format]) -> Runner {
    runner(name, CheckKind::Lint, formats)
}

/// A command that rewrites files and checks nothing.
pub(super) const fn fixer(spelling: &'static str) -> Runner {
    Runner { spelling, is_check: false, ..lint("", &[]) }
}

setters! {
    Runner;
    spelling: Words, goals: Words, only_with: Words, not_with: Words, valued: Words, narrowed_by: Words,
    lenient_with: Words, skips_with: Words, watches_with: Words, fixes_with: Words, fixes_unless: Words,
    operands: Operands, called: Words, everyday: Words, settings: Words, default_for: &'static [Convention],
    fallback_for: &'static [Convention];
    compiles, checks_types, silent, says_error, may_test
}

impl Runner {
    /// A runner like this one, under another name.
    pub(super) const fn named(self, name: &'static str) -> Self {
        let mut at = 0;
        while at < name.len() && name.as_bytes()[at] != b' ' {
            at += 1;
        }
        Self { name, spelling: name, called: if at == name.len() { name } else { "" }, ..self }
    }

    /// Makes the row's name a list of libraries or programs that messages name, but whose commands we do not read.
    pub(super) const fn name_only(self) -> Self {
        Self { spelling: "", is_check: false, called: self.name, ..self }
    }

    /// The programs that start it.
    pub fn programs(&self) -> impl Iterator<Item = &'static str> + use<> {
        entries(self.spelling).take(1).flat_map(|programs| programs.split('|'))
    }

    pub fn has_program(&self, program: &str) -> bool {
        self.programs().any(|name| fits(name, program))
    }

    /// A test for each subcommand that must follow the program, in order.
    pub fn subcommands(&self) -> impl Iterator<Item = impl Fn(&str) -> bool + use<>> + use<> {
        entries(self.spelling).skip(1).map(|names| move |word: &str| names.split('|').any(|name| name == word))
    }

    /// Whether this word alone, in a script or in a task's name, stands for running it. Test runners with a
    /// subcommand, formatters and builders are left out, as their programs also do other things.
    pub fn is_run_by_name(&self, word: &str) -> bool {
        let only_checks = match self.kind {
            CheckKind::Tests => self.subcommands().next().is_none(),
            CheckKind::Build => self.checks_types,
            CheckKind::Lint => self.only_with.is_empty(),
        };
        listed(self.called, word) && self.is_check && only_checks
    }
}
