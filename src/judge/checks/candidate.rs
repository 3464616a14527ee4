//! A command that is a check, or may turn out to be one, as it looks before any output is read.

use super::invocation::Invocation;
use crate::model::CheckKind;
use crate::runners::{self, Format};

pub const NO_TEST_RAN: &str = "no test ran";
pub const RUNS_NO_CHECK: &str = "the task runs no check";

/// What makes a command a check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// It is a known runner.
    Runner,
    /// Its name says so, or the project declares it. What it runs is unseen.
    Name,
    /// Nothing yet: it is one if it prints a summary of its kind.
    Summary,
    /// Its name says that it checks, and only its output can say what.
    Vague,
}

#[derive(Clone)]
pub struct Candidate {
    pub command: usize,
    pub runner: String,
    pub kind: CheckKind,
    pub basis: Basis,
    pub formats: &'static [&'static Format],
    pub selection: Vec<String>,
    /// See [`Check::suite`](super::Check::suite).
    pub suite: Vec<String>,
    /// It stands for a plain task such as `test`, so whatever it selects is the project's whole check.
    pub whole: bool,
    pub compiles: bool,
    pub silent: bool,
    pub says_error: bool,
    /// Exiting 0 proves nothing.
    pub lenient: bool,
    pub watches: bool,
    /// It goes through several packages and may end on a pass after a failure.
    pub carries_on: bool,
    /// Why it cannot have checked anything.
    pub no_evidence: Option<&'static str>,
}

impl Candidate {
    pub fn new(command: usize, runner: &str, kind: CheckKind, basis: Basis, invocation: &Invocation) -> Self {
        let row = invocation.runner;
        Self {
            command,
            runner: runner.to_owned(),
            kind,
            basis,
            formats: if row.formats.is_empty() { runners::formats_of(kind) } else { row.formats },
            selection: invocation.selection(kind),
            suite: invocation.suite(),
            whole: false,
            compiles: row.compiles || kind == CheckKind::Build,
            silent: row.silent,
            says_error: row.says_error,
            lenient: invocation.has(row.lenient_with),
            watches: invocation.watches(),
            carries_on: false,
            no_evidence: invocation.has(row.skips_with).then_some(NO_TEST_RAN),
        }
    }

    /// Whether we do not know which runner does the work, and so what it prints.
    pub fn is_unseen(&self) -> bool {
        self.basis != Basis::Runner
    }
}
