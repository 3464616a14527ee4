//! The lines of a flow's journal.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    revision::Revision,
    script::Cli,
    state::RunState,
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
    /// The latest run has another attempt. All that follows is about that.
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
    /// An agent finds a session again only from where it began.
    pub root: PathBuf,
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
