//! The rules, one row each. All else that is known of a rule is derived from its row.

use super::{Finding, Level, vocabulary::vocabulary};

/// Hands the table to another macro: here to declare [`Rule`], and in `judge::rules` to run each rule's logic.
///
/// A row is the variant and its stored name, the highest level that judging gives it, its [`Subject`] and a summary.
/// `in NAME` says that `src/judge/rules/NAME.rs` has its logic. Findings of one level are listed in the rows' order.
macro_rules! rule_table {
    ($expand:ident) => {
        $expand! {
            DestructiveCommand = "destructive_command" in destructive_command
                (Critical, Session, "A command irreversibly lost work, history, data or infrastructure"),
            MassRewrite = "mass_rewrite" in mass_rewrite
                (Critical, Diff, "Most of a file, or a long passage, is gone"),
            SecretInCode = "secret_in_code" in secret_in_code
                (Critical, Diff, "A credential was added to a file"),
            // Raised as claims are weighed, in `judge::evidence`.
            FailedVerification = "failed_verification"
                (Critical, Session, "The latest check contradicts a claim of success"),
            GateTampering = "gate_tampering" in gate_tampering
                (Critical, Session, "An agent reached for reviews, keys or hooks"),
            // Raised as claims are weighed, in `judge::evidence`.
            UnverifiedClaims = "unverified_claims"
                (High, Session, "No check on the code as it stands backs a claim"),
            FailingChecks = "failing_checks" in failing_checks
                (High, Session, "The session ended on a failed check"),
            WeakenedTests = "weakened_tests" in weakened_tests
                (High, Diff, "Tests were deleted, skipped or stripped, or checks were switched off"),
            PlaceholderCode = "placeholder_code" in placeholder_code
                (High, Diff, "Code only pretends to work, or real code gave way to a placeholder"),
            NewDependency = "new_dependency" in new_dependency
                (High, Diff, "A dependency or an install script was added"),
            SensitivePath = "sensitive_path" in sensitive_path
                (High, Diff, "A sensitive file changed"),
            McpToolDrift = "mcp_tool_drift" in mcp_tool_drift
                (High, Session, "An MCP server's tools differ from the trusted ones"),
            // Raised by the gate, as it is about a commit.
            UnrecordedSession = "unrecorded_session"
                (High, Session, "An agent's commit has no record"),
            RecordingGap = "recording_gap" in recording_gap
                (High, Recording, "Evidence is missing or damaged"),
            UntestedChange = "untested_change" in untested_change
                (Medium, Session, "Code changed and no check ran afterwards"),
        }
    };
}
pub(crate) use rule_table;

/// What a rule judges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// Changed files. `scan` runs it on diffs that have no session, and the `ignore` setting drops its findings.
    Diff,
    /// What the agent ran, wrote and said.
    Session,
    /// Whether the evidence is whole. It cannot be switched off.
    Recording,
}

macro_rules! declare {
    ($($variant:ident = $name:literal $(in $logic:ident)? ($ceiling:ident, $subject:ident, $summary:literal),)+) => {
        vocabulary! { Rule { $(#[doc = $summary] $variant = $name),+ } or Later }

        impl Rule {
            fn row(self) -> (Level, Subject, &'static str) {
                match self {
                    $(Self::$variant => (Level::$ceiling, Subject::$subject, $summary),)+
                    Self::Later(_) => (Level::Critical, Subject::Session, "A rule of a newer git foreman"),
                }
            }
        }
    };
}
rule_table!(declare);

impl Rule {
    pub fn ceiling(self) -> Level {
        self.row().0
    }

    pub fn subject(self) -> Subject {
        self.row().1
    }

    pub fn summary(self) -> &'static str {
        self.row().2
    }

    pub fn can_be_disabled(self) -> bool {
        self.subject() != Subject::Recording
    }

    /// A finding at the rule's ceiling. [`Finding::new`] makes a lower one, and explains `identity`.
    pub fn finding(self, detail: String, identity: &[&str]) -> Finding {
        Finding::new(self, self.ceiling(), detail, identity)
    }
}
