//! How to describe a runner's output: the lines that matter, and what each one says.
//!
//! Patterns are matched against one trimmed line at a time, without colours or a workspace runner's prefix.

use crate::model::CheckKind;
pub(super) use FailureAt::{Anywhere, End, NearEnd};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Says {
    /// The run is over. It passed unless the line counts failures.
    Total,
    /// The same for one package, with nothing to show whether others follow.
    Part,
    /// The run is over, and failed.
    Failed,
    /// The run fails, whatever its exit status.
    Failure,
    /// Something went wrong. Passing runs can log such a line too, so an exit status or a later total outweighs it.
    Error,
    /// Only numbers.
    Count,
    /// Some test was executed.
    Ran,
    /// More work began, so an earlier total was not the last.
    Started,
    /// This part of the run had nothing to check.
    Empty,
    NotStarted,
    /// The run was killed, or is waiting for changes.
    Unfinished,
    /// Some process died.
    Crashed,
}

/// Where a failure would show, which decides how much of the output is needed to trust a pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailureAt {
    /// In the line that would otherwise report the pass.
    SameLine,
    /// In a line of its own, at the end.
    End,
    /// In a line of its own, a little before the end.
    NearEnd,
    Anywhere,
}

/// One kind of line in a runner's output.
pub struct LinePattern {
    pub says: Says,
    /// Texts between `|`, one of which every such line holds. `regex` is compiled only once a line holds one.
    pub hints: &'static str,
    /// Groups named `passed`, `failed`, `skipped` and `total` give counts; an empty one counts one. A group named
    /// `tally` holds counts as in "3 passed, 1 failed", and one named `table` as in "Passed: 3, Failed: 1".
    /// The line reports a failure if group `done` differs from group `due`.
    pub regex: &'static str,
    /// It is printed after the line that ends its run.
    pub trails: bool,
    /// Any program might print it, so from a runner that we cannot see it counts only beside numbers.
    pub common: bool,
    /// It leaves out files that failed to load, which only the line before it counts.
    pub partial: bool,
}

/// The way that a runner, or a family of them, reports.
pub struct Format {
    /// The kinds of check that it can show to have passed. Empty if it only lists errors.
    pub kinds: &'static [CheckKind],
    /// The kinds of task on whose output it is tried when their runner is unseen. Leave out those where another
    /// program's output could be mistaken for it.
    pub guessed_for: &'static [CheckKind],
    pub failure_at: FailureAt,
    /// A sample of a failure's own line, if it has one, to tell whether a `grep` would let it through.
    pub failure: &'static str,
    /// Its totals include the earlier ones.
    pub cumulative: bool,
    /// The first that matches a line decides.
    pub patterns: &'static [LinePattern],
    /// Lines whose group `name` is one test, which passed if they say `Ran` and failed if they say `Failure`. They have
    /// no part in the run's result.
    pub names: &'static [LinePattern],
}

pub(super) const TESTS: &[CheckKind] = &[CheckKind::Tests];
pub(super) const LINT: &[CheckKind] = &[CheckKind::Lint];
pub(super) const STATIC: &[CheckKind] = &[CheckKind::Build, CheckKind::Lint];
pub(super) const ANY: &[CheckKind] = CheckKind::ALL;

pub(super) const fn format(kinds: &'static [CheckKind], patterns: &'static [LinePattern]) -> Format {
    Format {
        kinds,
        guessed_for: ANY,
        failure_at: FailureAt::SameLine,
        failure: "",
        cumulative: false,
        patterns,
        names: &[],
    }
}

pub(super) const fn test_output(patterns: &'static [LinePattern]) -> Format {
    format(TESTS, patterns)
}

pub(super) const fn build_output(patterns: &'static [LinePattern]) -> Format {
    format(&[CheckKind::Build], patterns)
}

pub(super) const fn lint_output(patterns: &'static [LinePattern]) -> Format {
    format(LINT, patterns)
}

/// Lines that can show that something went wrong, but never a pass.
pub(super) const fn diagnostics(patterns: &'static [LinePattern]) -> Format {
    format(&[], patterns)
}

impl Format {
    pub(super) const fn fails_at(self, failure_at: FailureAt, failure: &'static str) -> Self {
        Self { failure_at, failure, ..self }
    }

    /// Whether only checks of this kind print it.
    pub fn is_only_for(&self, kind: CheckKind) -> bool {
        self.kinds == [kind]
    }
}

/// Each format is a `static`, so its address is its identity.
impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

setters!(Format; guessed_for: &'static [CheckKind], names: &'static [LinePattern]; cumulative);
setters!(LinePattern; ; trails, partial, common);

/// Defines a constructor of `LinePattern` for each thing that a line can say.
macro_rules! line_patterns {
    ($($name:ident: $says:ident),+) => {
        $(pub(super) const fn $name(hints: &'static str, regex: &'static str) -> LinePattern {
            LinePattern { says: Says::$says, hints, regex, trails: false, common: false, partial: false }
        })+
    };
}

line_patterns! {
    total: Total, part: Part, failed: Failed, failure: Failure, error: Error, count: Count, ran: Ran, started: Started,
    empty: Empty, not_started: NotStarted, unfinished: Unfinished, crashed: Crashed
}
