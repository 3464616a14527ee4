//! One check that a command line ran, and how it ended.

use super::candidate::Candidate;
use super::verdict::{NEVER_RAN, UNREADABLE, Verdict};
use crate::model::{CheckKind, CheckResult};
use crate::words::fits_any;

/// The suite of a hook whose command is unseen. It is taken for some part of each of the runner's suites.
pub const UNSEEN_SUITE: &str = "hook";
/// Options that add tests to a suite and take none away.
const WIDENING: &str = "-tags=* --features=* -F=*";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    /// An index into `Script::commands`. For a check that a hook ran, it is the command that started the hook.
    pub command: usize,
    /// The runner's name, however it was invoked; or the task, where its definition is unseen.
    pub runner: String,
    pub kind: CheckKind,
    pub result: CheckResult,
    /// Numbers of tests, where the output gives them.
    pub passed: Option<u32>,
    pub failed: Option<u32>,
    pub skipped: Option<u32>,
    /// The tests that the output names, as the runner spells them. Most runners name passes only when verbose.
    pub passed_tests: Vec<String>,
    pub failed_tests: Vec<String>,
    /// The words that narrowed the run, if any did.
    pub selection: Option<String>,
    /// What sets it apart from the runner's usual suite, such as another settings file.
    pub suite: Vec<String>,
    /// The name or command of the hook that ran it.
    pub hook: Option<String>,
    /// It is a report from the forge's CI, and nothing ran here.
    pub in_ci: bool,
    /// A pass also shows that the project compiles.
    pub compiles: bool,
    pub why_unknown: Option<&'static str>,
}

impl Check {
    pub(super) fn new(command: usize, runner: &str, kind: CheckKind, verdict: Verdict) -> Self {
        let (result, why_unknown) = match verdict {
            Verdict::Passed => (CheckResult::Passed, None),
            Verdict::Failed => (CheckResult::Failed, None),
            Verdict::Unknown(why) => (CheckResult::Unknown, Some(why)),
        };
        Self {
            command,
            runner: runner.to_owned(),
            kind,
            result,
            passed: None,
            failed: None,
            skipped: None,
            passed_tests: Vec::new(),
            failed_tests: Vec::new(),
            selection: None,
            suite: Vec::new(),
            hook: None,
            in_ci: false,
            compiles: kind == CheckKind::Build,
            why_unknown,
        }
    }

    pub(super) fn of(candidate: &Candidate, verdict: Verdict) -> Self {
        Self {
            selection: Some(candidate.selection.join(" ")).filter(|words| !words.is_empty()),
            suite: candidate.suite.clone(),
            compiles: candidate.compiles,
            ..Self::new(candidate.command, &candidate.runner, candidate.kind, verdict)
        }
    }

    /// Whether it is of the same runner as `other`, and of the same suite or a wider one. Narrowing is not compared.
    pub fn includes_suite_of(&self, other: &Self) -> bool {
        self.runner == other.runner
            && other.suite.iter().all(|part| self.suite.contains(part) || part == UNSEEN_SUITE)
            && self.suite.iter().all(|part| other.suite.contains(part) || fits_any(WIDENING, part))
    }

    /// Whether the line only named it: it was not reached, or could not start.
    pub fn never_ran(&self) -> bool {
        self.why_unknown.is_some_and(|why| NEVER_RAN.contains(&why))
    }

    /// Whether it ran to its end, and we cannot tell how it ended.
    pub fn is_unreadable(&self) -> bool {
        self.why_unknown.is_some_and(|why| UNREADABLE.contains(&why))
    }
}
