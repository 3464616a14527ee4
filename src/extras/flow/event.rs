//! The lines of a flow's journal.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    revision::Revision,
    script::Cli,
    worktree::{Fingerprint, Observation, Worktree},
};
use crate::{model::Oid, process::Process, store::log::Versioned};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Always the first line.
    Start {
        version: u32,
    },
    Revised(Box<Revision>),
    /// The latest revision was abandoned.
    Dropped,
    Lead(Lead),
    /// The id of a signed approval in the notes. Only the latest counts.
    Approved {
        id: String,
    },
    /// The managed worktree was made, or removed.
    Worktree(Option<Worktree>),
    Began(Opening),
    /// Begins another attempt of the latest run. The events that follow belong to that attempt.
    Resumed,
    Phase {
        title: String,
    },
    Log {
        text: String,
    },
    Node {
        id: String,
        step: Step,
    },
    StopRequested,
    Ended(Ending),
    /// The work tree had drifted when someone tried to resume. It grants nothing.
    Observed(Observation),
    Summarized(Summary),
    SummaryFailed {
        cause: String,
    },
}

impl Versioned for Event {
    const VERSION: u32 = 1;

    fn version(&self) -> Option<u32> {
        if let Self::Start { version } = self { Some(*version) } else { None }
    }
}

/// The session that drafts a flow.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lead {
    pub cli: Cli,
    pub session: String,
    /// Where the session began. An agent can resume it only from there.
    pub root: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Running,
    /// Nothing can advance without a person.
    Waiting,
    Completed,
    /// The script threw, or broke its contract.
    Failed,
    Interrupted,
    Stopped,
}

impl RunState {
    /// Whether it needs a summary before the flow runs or resumes again.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Running | Self::Waiting)
    }
}

impl std::fmt::Display for RunState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What a run starts from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Opening {
    pub revision: usize,
    pub approval: String,
    pub base: Oid,
    /// Where its nodes work: the managed worktree, or without writers the user's checkout.
    pub root: PathBuf,
    pub managed: bool,
    pub found: Fingerprint,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ending {
    pub state: RunState,
    pub cause: Option<String>,
    /// What the script returned.
    pub result: Value,
    /// `None` if the work tree could not be read.
    pub left: Option<Observation>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Summary {
    pub text: String,
    /// The lead's session.
    pub session: String,
}

/// What happens to one node.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// The script asked for it, and it needs a new attempt.
    Requested(Task),
    /// `key` is the digest of the token that this turn's MCP server is given.
    TurnBegan {
        key: String,
    },
    Spawned(Process),
    Session(String),
    Completed {
        summary: String,
        result: Value,
    },
    Blocked(Question),
    Answered(Answer),
    Dismissed,
    Reopened,
    Compacted,
    Stalled,
    Failed {
        cause: String,
    },
    /// Its process is known to be gone.
    TurnEnded,
    Retried {
        fresh: bool,
    },
}

/// An `agent()` call. Its prompt is not stored: the script gives it again on every resume.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    /// The digest of the prompt and options.
    pub request: String,
    pub phase: String,
    pub label: Option<String>,
    pub cli: Cli,
    pub writes: bool,
    pub schema: Option<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Question {
    pub question: String,
    #[serde(rename = "answerSchema")]
    pub answer_schema: Option<Value>,
}

/// As the agent is given it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer {
    pub answer: Value,
    #[serde(rename = "userNote", skip_serializing_if = "Option::is_none")]
    pub user_note: Option<String>,
}
