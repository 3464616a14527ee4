//! The assessment of a session: what judging its journal found. Once signed, it is the session's record.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Awaited, Change, CheckResult, ClaimKind, ClaimStatus, FinalResult, Hunk, Level, McpUse, Observed, Oid, Origin,
    Reply, ReviewRequest, Rule, ShipmentKind, StintEdit, Version, is_default,
};
use crate::text;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    pub session: String,
    pub agent: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed: Observed,
    /// It is no session, but stands for the commits of a flagged branch that no session made.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unrecorded: bool,
    /// The first line of its task, if its owner shares that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: Option<String>,
    /// Who ran the agent.
    pub owner: String,
    pub branches: Vec<String>,
    /// The commit that was checked out when the session began.
    pub head: Option<Oid>,
    pub started: Timestamp,
    pub updated: Timestamp,
    /// How many lines of the journal this covers, and the digest of the last.
    pub position: usize,
    pub journal: String,
    /// The digest of the rules and settings that judged it.
    pub judged_by: String,
    /// Rises when the journal was replaced or is judged anew.
    pub revision: u32,
    /// The digest of the session's change: what an approval signs.
    pub change: String,
    pub findings: Vec<Finding>,
    pub claims: Vec<Claim>,
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub results: Vec<FinalResult>,
    pub files: Vec<FileChange>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub shipped: Vec<Shipment>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub mcp: McpUse,
    #[serde(default, skip_serializing_if = "is_default")]
    pub waits: Vec<Awaited>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub proofs: super::Proofs,
    #[serde(default, skip_serializing_if = "is_default")]
    pub replies: Vec<Reply>,
    /// The agent's latest request for a review.
    #[serde(default, skip_serializing_if = "is_default")]
    pub request: Option<ReviewRequest>,
    /// The digest of the change that autopilot approved.
    #[serde(default, skip_serializing_if = "is_default")]
    pub autopilot: Option<String>,
    /// For each approval that seems not to cover this assessment, by the digest of the journal that it saw.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restated: BTreeMap<String, Restated>,
}

/// What the present rules make of the journal that a reviewer approved. The approval covers this too, so that a change
/// of rules alone reopens nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Restated {
    /// The digest of the change. `None` if the journal no longer has those lines.
    pub change: Option<String>,
    /// The keys of the findings that the approval does not name itself.
    pub findings: Vec<String>,
}

impl Assessment {
    /// Orders the assessments of one session: the later one has the greater value.
    pub fn age(&self) -> (u32, usize) {
        (self.revision, self.position)
    }

    /// The files as people count them: a renamed file once, under its new name.
    pub fn listed_files(&self) -> Vec<&FileChange> {
        let origins: BTreeSet<&String> = self.files.iter().filter_map(|file| file.from.as_ref()).collect();
        self.files.iter().filter(|file| !origins.contains(&file.path)).collect()
    }

    /// The lines added and removed.
    pub fn size(&self) -> (usize, usize) {
        self.files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Level,
    pub detail: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<usize>,
    /// Stays the same when the session is judged again, so that a review can tell this finding from a new one.
    pub key: String,
    /// It is no longer true of the session's final state, and is kept as history.
    #[serde(default, skip_serializing_if = "is_default")]
    pub settled: Option<Settled>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
    /// The kind of check whose later pass would settle it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub check: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settled {
    /// What settled it, such as "the tests passed later".
    pub why: String,
    /// The level that it would have if it stood.
    pub was: Level,
}

impl Finding {
    /// `identity` holds what makes this finding a different one from others of its rule.
    pub fn new(rule: Rule, severity: Level, detail: String, identity: &[&str]) -> Self {
        let key = text::short_digest([rule.as_str(), severity.as_str()].iter().chain(identity));
        Self { rule, severity, detail, path: None, line: None, key, settled: None, origin: None, check: None }
    }

    pub fn at(self, path: &str, line: Option<usize>) -> Self {
        Self { path: Some(path.to_owned()), line, ..self }
    }

    /// The same finding with its origin, and the kind of check whose later pass would settle it.
    pub fn arising(self, origin: Option<Origin>, check: Option<super::CheckKind>) -> Self {
        Self { origin, check: check.map(|kind| kind.to_string()), ..self }
    }

    /// The same finding about one state of its subject, so that a review of it does not cover later states.
    pub fn as_of(self, state: &str) -> Self {
        Self { key: text::short_digest([&self.key, state]), ..self }
    }

    /// The same finding as history: low, with the reason why it no longer stands.
    pub fn settled(self, why: impl Into<String>) -> Self {
        Self { settled: Some(Settled { why: why.into(), was: self.peak() }), severity: Level::Low, ..self }
    }

    /// The same finding at a lower level, with the reason. It still stands. Call this last, as it marks the key.
    pub fn lowered(self, severity: Level, why: &str) -> Self {
        Self { severity, detail: format!("{}; {why}", self.detail), key: format!("{}-{severity}", self.key), ..self }
    }

    /// Its level, or if it is settled, the level that it had.
    pub fn peak(&self) -> Level {
        self.settled.as_ref().map_or(self.severity, |settled| settled.was)
    }

    /// Its detail, and what settled it.
    pub fn described(&self) -> String {
        match &self.settled {
            Some(Settled { why, was }) => format!("{} (was {was}; {why})", self.detail),
            None => self.detail.clone(),
        }
    }

    /// Whether a review that names this key covers it. A review of a finding also covers its [lowered](Self::lowered)
    /// forms, but not the other way round.
    pub fn is_covered_by(&self, key: &str) -> bool {
        self.key.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }

    pub fn gap(detail: String) -> Self {
        Rule::RecordingGap.finding(detail.clone(), &[&detail])
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub text: String,
    pub kind: ClaimKind,
    pub status: ClaimStatus,
    /// The check that backs or contradicts it, or the edit that made it stale.
    pub evidence: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub command: String,
    /// The name of a [`CheckKind`](super::CheckKind), which may be one that only a later version knows.
    pub kind: String,
    #[serde(deserialize_with = "result_or_unknown")]
    pub result: CheckResult,
    #[serde(default, skip_serializing_if = "is_default")]
    pub passed: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed: Option<u32>,
    /// Why it counts for less than it seems to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// `prove` ran it, not the agent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub proof: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
}

/// A result that only a later version knows is unknown to this one.
fn result_or_unknown<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<CheckResult, D::Error> {
    Ok(String::deserialize(stored)?.parse().unwrap_or(CheckResult::Unknown))
}

impl Check {
    /// "35 passed, 7 failed".
    pub fn counts(&self) -> Option<String> {
        let counts = [(self.passed, "passed"), (self.failed.filter(|&failed| failed > 0), "failed")];
        let counts: Vec<_> = counts.iter().filter_map(|(count, word)| Some(format!("{} {word}", (*count)?))).collect();
        (!counts.is_empty()).then(|| counts.join(", "))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    /// The path that it was renamed from. That has an entry too, as a deleted file, but this one counts the lines.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: Option<String>,
    pub added: usize,
    pub removed: usize,
    /// One for each unbroken run of the agent's edits. None if only sizes were reported.
    pub segments: Vec<Segment>,
    /// The change up to the version that was last committed, if the agent has edited on since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub committed: Option<Segment>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stints: Vec<StintEdit>,
    /// A person took it back with `restore`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restored: bool,
    /// It belongs to a repository inside the work tree, so no commit of this one holds it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nested: bool,
    /// Some of it may be a person's work, or another agent's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsure: bool,
}

impl FileChange {
    /// The segments that a commit may hold: those of the work tree, and the one that was committed.
    pub fn forms(&self) -> impl Iterator<Item = &Segment> + Clone {
        self.segments.iter().chain(&self.committed)
    }

    /// The net change. If the agent undid all of it without committing that, the change that it did commit.
    pub fn changes(&self) -> impl Iterator<Item = Change> {
        let shown = self.forms().take(self.segments.len().max(1));
        shown.map(|segment| Change { path: self.path.clone(), before: segment.before, after: segment.after })
    }

    /// Whether it can be recognised in a commit.
    pub fn is_traceable(&self) -> bool {
        !self.nested && self.forms().next().is_some()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// The latest versions in between, abbreviated. One of them may be what was committed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub via: Vec<String>,
    /// The number of lines before and after.
    pub lines: (usize, usize),
    /// When its last edit was made.
    pub at: Timestamp,
    pub hunks: Vec<Hunk>,
}

/// A command that put work in front of users.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shipment {
    pub kind: ShipmentKind,
    /// The program and its verb, without other arguments.
    pub what: String,
    pub at: Timestamp,
    /// Its exit status shows that it succeeded.
    pub confirmed: bool,
}
