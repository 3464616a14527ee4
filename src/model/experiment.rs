//! Proof by experiment: what `prove` observed, and what a card says of it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Change, Oid, is_default, vocabulary::vocabulary};

vocabulary! {
    ExperimentName {
        /// Whether the final code passes.
        Tests = "tests",
        /// What behaviour changed, however the tests were edited.
        OldTestsOnNewCode = "old_tests_on_new_code",
        /// Whether the tests would notice the change being missing.
        NewTestsOnOldCode = "new_tests_on_old_code",
        /// Whether the failures were there before.
        FailuresOnOldCode = "failures_on_old_code",
        /// Which hunks no test notices when each is taken out alone.
        Hunks = "hunks",
    } or Later
}

vocabulary! {
    /// How the tests ended in an experiment. `hunks` fails if some hunk goes unnoticed.
    ExperimentResult { Passed = "passed", Failed = "failed", Unknown = "unknown", Skipped = "skipped" } or Later
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Experiment {
    pub name: ExperimentName,
    pub result: ExperimentResult,
    pub detail: String,
}

/// What an assessment says of the latest proofs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proofs {
    pub experiments: Vec<Experiment>,
    /// The hunks that no test notices.
    #[serde(skip_serializing_if = "is_default")]
    pub unnoticed: Vec<Passage>,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<BranchProof>,
}

impl Proofs {
    pub fn details(&mut self) -> impl Iterator<Item = &mut String> {
        let of_branch = self.branch.iter_mut().flat_map(|branch| &mut branch.experiments);
        self.experiments.iter_mut().chain(of_branch).map(|experiment| &mut experiment.detail)
    }
}

/// The experiments on the tip of a branch that the session worked on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchProof {
    /// The tree of the tip.
    pub tree: Oid,
    pub at: jiff::Timestamp,
    pub experiments: Vec<Experiment>,
    pub unnoticed: Vec<Passage>,
}

/// Changed lines in one version of a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passage {
    pub path: String,
    /// The file's new content. `None` if it was deleted.
    pub version: Option<Oid>,
    /// From 0. If the range is empty, lines were removed there.
    pub lines: Range<usize>,
}

/// Why a run in `prove`'s copy says nothing about the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    LeavesCopy,
    Installs,
    NoPackages,
    NeverStarted,
    LacksIgnored,
    Flaky,
    OutOfTime,
    Cancelled,
    Unreadable,
}

impl Doubt {
    pub fn why(self) -> &'static str {
        match self {
            Self::LeavesCopy => "it reaches outside the copy, so it may test or change other code",
            Self::Installs => "it installs packages outside the copy",
            Self::NoPackages => "the installed packages could not be copied",
            Self::NeverStarted => "the tests could not start here",
            Self::LacksIgnored => "it may need ignored files, which the copy lacks",
            Self::Flaky => "it failed once and passed once, so a test is flaky",
            Self::OutOfTime => "it ran out of time",
            Self::Cancelled => "it was cancelled",
            Self::Unreadable => "it is no known check, or its output shows no result",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialResult {
    Passed,
    Failed,
    Unknown(Doubt),
}

/// One run of the command, on one tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub tree: Oid,
    pub result: TrialResult,
    #[serde(default, skip_serializing_if = "is_default")]
    pub passed: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed: Option<u32>,
    /// The tests that ran and failed, as the runner spells them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures: Vec<String>,
    /// Some tests did not compile or could not be imported.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unloaded: bool,
    /// It may have stopped at a failure, before the last test.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stopped: bool,
    /// Its output tells of a function, field or argument that does not exist.
    #[serde(default, skip_serializing_if = "is_default")]
    pub misses_a_name: bool,
    /// It failed twice, and `failures` has the tests that did so both times.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeated: bool,
}

impl Trial {
    pub fn new(tree: Oid, result: TrialResult) -> Self {
        let (passed, failed, failures, unloaded, stopped, misses_a_name, repeated) = Default::default();
        Self { tree, result, passed, failed, failures, unloaded, stopped, misses_a_name, repeated }
    }

    pub fn is_pass(&self) -> bool {
        self.result == TrialResult::Passed
    }

    pub fn is_failure(&self) -> bool {
        self.result == TrialResult::Failed
    }

    /// Whether some test ran and failed, which is more than failing to build or load.
    pub fn has_failing_test(&self) -> bool {
        self.is_failure() && (!self.failures.is_empty() || (self.failed > Some(0) && !self.unloaded))
    }

    pub fn fails(&self, test: &str) -> bool {
        self.is_failure() && self.failures.iter().any(|failure| failure == test)
    }

    /// Whether the run shows that a test, if it has that test, does not fail.
    pub fn clears(&self, test: &str) -> bool {
        let names_all = self.is_failure() && !self.failures.is_empty() && !self.unloaded && !self.stopped;
        self.is_pass() || (names_all && !self.fails(test))
    }
}

/// What one `prove` observed. A trial that is `None` was not run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trials {
    pub command: String,
    /// The position of the snapshot with the session's code. `None` if the change is a branch's, and not just the session's.
    pub tested: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub of_branch: bool,
    /// The tree before the change.
    pub base: Oid,
    /// The files of the change that can alter a result.
    pub changes: Vec<Change>,
    pub changed_tests: bool,
    pub changed_code: bool,
    pub tests: Trial,
    /// How long that run took, which sets the time for the others.
    #[serde(default)]
    pub took: std::time::Duration,
    pub old_tests_on_new_code: Option<Trial>,
    pub new_tests_on_old_code: Option<Trial>,
    pub old_tests_on_old_code: Option<Trial>,
    /// Each hunk that was taken out alone, and how the tests then ended.
    pub hunks: Vec<(Passage, Trial)>,
    pub hunks_in_all: usize,
    /// The experiments that the user left out.
    pub left_out: Vec<ExperimentName>,
    /// Why it ended before all was tried.
    pub interrupted: Option<Doubt>,
}

impl Trials {
    pub fn all(&self) -> impl Iterator<Item = &Trial> {
        let others = [&self.old_tests_on_new_code, &self.new_tests_on_old_code, &self.old_tests_on_old_code];
        let hunks = self.hunks.iter().map(|(_, trial)| trial);
        [&self.tests].into_iter().chain(others.into_iter().flatten()).chain(hunks)
    }
}
