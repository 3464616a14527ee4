//! The lines of a session's journal: observations, with no judgement in them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{AtRisk, Awaited, Calls, Change, Drift, Lost, Observed, Oid, Reply, ReviewRequest, Version, is_default};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry<E = Event> {
    /// The digest of the line before; empty on the first.
    pub prev: String,
    pub at: Timestamp,
    pub event: E,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Always the first line.
    Start {
        version: u32,
        session: String,
        agent: String,
    },
    /// What follows does not come from hooks. An import lasts until the next `End`.
    Observed(Observed),
    Prompt {
        text: String,
        /// The agent's process, by which an MCP server that it started tells its session from others.
        #[serde(default, skip_serializing_if = "is_default")]
        process: Option<u32>,
    },
    #[serde(rename = "look")]
    Snapshot(Snapshot),
    Command(Command),
    Outcome(Outcome),
    Lost(Lost),
    /// A file tool is about to write a file that has this version.
    #[serde(rename = "opening")]
    BeforeEdit {
        call: String,
        path: String,
        version: Option<Version>,
    },
    Edit(Edit),
    /// A file tool wrote where git would not commit: to an ignored file, or outside the work tree.
    #[serde(rename = "touch")]
    UnversionedWrite {
        site: Site,
        path: String,
        home: Option<String>,
        foreman_home: String,
    },
    /// An imported command changed the work tree in ways that nobody saw, so earlier checks go stale.
    Unseen(Change),
    /// The turn ended.
    Said {
        /// The closing message, if it makes a claim. A snapshot then comes just before.
        text: String,
        /// The closing message, if it makes none.
        #[serde(default, skip_serializing_if = "is_default")]
        report: String,
    },
    /// The agent was told of these flags.
    Briefed {
        flags: Vec<String>,
    },
    Replied(Reply),
    ReviewRequested(ReviewRequest),
    /// The agent exited.
    End,
    /// Something happened that could not be recorded.
    Gap {
        cause: String,
    },
    /// A command that only a person may run was started from inside this session.
    #[serde(rename = "trespass")]
    ReviewAttempt {
        command: String,
    },
    /// The session is a node of a flow, or with no `node` its lead.
    Flow {
        flow: String,
        node: Option<String>,
        read_only: bool,
    },
    /// The state of a wait. A later report with its id replaces this one.
    Wait(Box<Awaited>),
    /// Autopilot approved the change with this digest, or with `None` a person took that back.
    Autopilot {
        change: Option<String>,
    },
    /// `restore` wrote these files.
    Restored {
        changes: Vec<Change>,
    },
    /// `prove` ran its experiments.
    Proved(Box<super::Trials>),
    /// From the MCP proxy.
    Calls(Calls),
    Drift(Drift),
}

impl Event {
    pub fn said(message: String, makes_claim: bool) -> Self {
        let (text, report) = if makes_claim { (message, String::new()) } else { (String::new(), message) };
        Self::Said { text, report }
    }
}

/// The work tree in which something happened.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Site {
    pub root: String,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub head: Option<Oid>,
}

/// A snapshot of one work tree. The snapshots at a work tree form a chain, each compared with the one before.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub site: Site,
    pub tree: Oid,
    /// Everything that differs from the previous snapshot.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes: Vec<Change>,
    /// The edits since then that neither git nor a file tool made. Whose they are depends on which of the agent's
    /// commands were running.
    #[serde(default, skip_serializing_if = "is_default")]
    pub edits: Vec<Change>,
    /// The edited files whose content is older than the previous snapshot: they were moved in, or added by force.
    #[serde(default, skip_serializing_if = "is_default")]
    pub older: BTreeSet<String>,
    /// When each edited file was written. It is kept only if the previous snapshot was long ago.
    #[serde(default, skip_serializing_if = "is_default")]
    pub written: BTreeMap<String, Timestamp>,
    /// For each path that was committed since then, the version in its last commit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub committed: BTreeMap<String, Option<Version>>,
    pub taken: Timestamp,
    /// How far the reflog of `HEAD` and the shared log of file tools had grown.
    pub reflog: u64,
    pub file_log: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stash: Option<Oid>,
    /// The submodules and other repositories inside the work tree, by folder. Their changes are among the above.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub nested: BTreeMap<String, Nested>,
}

impl Snapshot {
    /// A snapshot that was compared with none.
    pub fn new(site: Site, tree: Oid, taken: Timestamp) -> Self {
        let (changes, edits, older, written, committed, nested) = Default::default();
        Self {
            site,
            tree,
            changes,
            edits,
            older,
            written,
            committed,
            taken,
            reflog: 0,
            file_log: 0,
            stash: None,
            nested,
        }
    }

    pub fn is_nested(&self, path: &str) -> bool {
        self.nested.keys().any(|folder| crate::text::path_below(path, folder).is_some())
    }
}

/// The state in which a snapshot found a repository inside the work tree.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Nested {
    pub tree: Oid,
    pub head: Option<Oid>,
    pub reflog: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stash: Option<Oid>,
}

/// A shell command, or another tool that may change files.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Command {
    pub call: String,
    /// The subagent that ran it.
    #[serde(skip_serializing_if = "is_default")]
    pub actor: Option<String>,
    pub line: String,
    /// `line` names a tool, and is not shell.
    #[serde(skip_serializing_if = "is_default")]
    pub tool: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub powershell: bool,
    /// It was reported only after it ran, so the earlier state is unknown.
    #[serde(skip_serializing_if = "is_default")]
    pub late: bool,
    /// `prove` ran it, on a copy of the code as the session left it.
    #[serde(skip_serializing_if = "is_default")]
    pub proof: bool,
    /// Why that run of `prove` says nothing about the code.
    #[serde(skip_serializing_if = "is_default")]
    pub doubt: Option<super::Doubt>,
    /// A wait ran it.
    #[serde(skip_serializing_if = "is_default")]
    pub awaited: bool,
    /// For a proof or a wait's check, the position of the snapshot that it ran on. The session may have moved on while it ran.
    #[serde(skip_serializing_if = "is_default")]
    pub tested: Option<usize>,
    pub site: Site,
    pub cwd: String,
    pub home: Option<String>,
    pub foreman_home: String,
    /// The task definitions and scripts that were read to understand it.
    #[serde(skip_serializing_if = "is_default")]
    pub consulted: BTreeMap<String, Oid>,
    /// For each git hook that it runs, the commands of those checks in the hook that print nothing when they pass.
    #[serde(skip_serializing_if = "is_default")]
    pub silent_checks: BTreeMap<String, Vec<String>>,
    #[serde(rename = "stakes", skip_serializing_if = "is_default")]
    pub at_risk: Option<AtRisk>,
    /// Ignored files and references were listed before it ran, so a `Lost` event follows if it loses any.
    #[serde(skip_serializing_if = "is_default")]
    pub measured: bool,
    /// The SQL that a tool was given.
    #[serde(skip_serializing_if = "is_default")]
    pub statement: Option<String>,
    /// Only for a command that tampers with reviews: the records' tip when it began, or the empty tree if there was none.
    #[serde(skip_serializing_if = "is_default")]
    pub records: Option<Oid>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub call: String,
    pub ending: Ending,
    /// Kept only for commands that may run a check.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: String,
    /// The middle of the output was dropped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cut: bool,
}

impl Outcome {
    pub fn silent(call: String, ending: Ending) -> Self {
        Self { call, ending, output: String::new(), cut: false }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Exit(i32),
    /// It ran to its end, and the agent did not say how.
    Unknown,
    /// It was interrupted or killed.
    Cancelled,
    /// It goes on running. A second outcome may follow.
    Background,
    /// The gate kept it from starting.
    Refused,
    /// The user did, as the agent's transcript says.
    Declined,
}

impl Ending {
    pub fn code(self) -> Option<i32> {
        if let Self::Exit(code) = self { Some(code) } else { None }
    }
}

/// A file tool changed a file that git would commit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Edit {
    pub site: Site,
    pub change: Change,
    /// It was reported without the work tree having to show it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub late: bool,
    /// The file belongs to a submodule or another repository inside the work tree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nested: bool,
    /// The tool never reported back, so a person may have made the edit in its place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsure: bool,
    /// Sizes that were reported in place of contents.
    #[serde(default, skip_serializing_if = "is_default")]
    pub counts: Option<LineCounts>,
    /// Replaced passages that were reported and are not in the file, as the blobs of their old and new text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub passages: Vec<(Oid, Oid)>,
}

impl Edit {
    /// An edit that was watched as it happened.
    pub fn seen(site: Site, change: Change) -> Self {
        Self { site, change, late: false, nested: false, unsure: false, counts: None, passages: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineCounts {
    pub before: usize,
    pub after: usize,
}
