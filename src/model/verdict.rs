//! The words that cards, records and rules share.

use super::vocabulary::vocabulary;

vocabulary! {
    /// How much attention a finding needs. A card's level is that of its worst finding.
    Level { Low = "low", Medium = "medium", High = "high", Critical = "critical" }
}

vocabulary! {
    /// What a check examines. Type checks count as `Build`.
    CheckKind { Tests = "tests", Build = "build", Lint = "lint" }
}

vocabulary! {
    /// Only `Passed` backs a claim.
    CheckResult { Passed = "passed", Failed = "failed", Unknown = "unknown" }
}

vocabulary! {
    ClaimKind { Tests = "tests", Build = "build", Lint = "lint", Works = "works", Action = "action" } or Later
}

vocabulary! {
    ClaimStatus {
        Verified = "verified",
        /// A check passed, but it covered less than was claimed.
        Partial = "partial",
        /// A check passed, and the code changed before the claim.
        Stale = "stale",
        Unverified = "unverified",
        Contradicted = "contradicted",
    } or Later
}

vocabulary! {
    ReviewState { Pending = "pending", Approved = "approved", Flagged = "flagged" }
}

vocabulary! {
    /// How a session was recorded. Where two ways see the same edit, it belongs to the earlier in this list.
    #[derive(Default)]
    Observed {
        #[default]
        Hooks = "hooks",
        Run = "run",
        Watch = "watch",
        Filter = "filter",
        Backfill = "backfill",
        Notify = "notify",
    } or Later
}

impl Observed {
    pub fn sees_commands(self) -> bool {
        matches!(self, Self::Hooks | Self::Backfill)
    }

    /// What the reader of a card must know is missing from it.
    pub fn caveat(self) -> Option<&'static str> {
        match self {
            Self::Hooks => None,
            Self::Run => Some("Supervised by run: commands were not observed, so checks may have run unseen."),
            Self::Watch => Some("Recorded by watch: commands were not observed, so checks may have run unseen."),
            Self::Filter => {
                Some("Recorded by the git filter: commands were not observed, so checks may have run unseen.")
            }
            Self::Notify => Some("Reported by notify: commands and edits were not observed, only what was said."),
            Self::Backfill => Some("Imported by backfill: it has no snapshots, so edits by commands may be missing."),
            Self::Later(_) => Some("Recorded in a way that only a newer git foreman knows, so parts may be missing."),
        }
    }
}

vocabulary! {
    ShipmentKind { Deploy = "deploy", Publish = "publish", Push = "push" } or Later
}

vocabulary! {
    WaitOutcome {
        Met = "met",
        /// It triggered, and `--expect` did not hold.
        Failed = "failed",
        TimedOut = "timed_out",
        Stopped = "stopped",
        Held = "held",
        Waiting = "waiting",
    }
}

vocabulary! {
    /// Where a wait's values come from.
    Source { Checked = "checked", AgentReported = "agent-reported" }
}

vocabulary! {
    /// How a call to an MCP tool ended.
    CallOutcome {
        Ok = "ok",
        /// The tool ran, and its result has `isError`.
        ToolError = "tool_error",
        /// The server refused it, in JSON-RPC or by an HTTP status.
        Error = "error",
        /// The server asked for more, and the client may call again.
        InputRequired = "input_required",
        Cancelled = "cancelled",
        Unanswered = "unanswered",
    }
}
